//! `firn links`.

#[derive(clap::Args)]
pub struct Links {}

impl Links {
    pub async fn run(self) -> anyhow::Result<()> {
        anyhow::bail!("this command is not built yet")
    }
}
