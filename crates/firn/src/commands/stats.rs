//! `firn stats`.

#[derive(clap::Args)]
pub struct Stats {}

impl Stats {
    pub async fn run(self) -> anyhow::Result<()> {
        anyhow::bail!("this command is not built yet")
    }
}
