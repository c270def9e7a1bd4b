//! `firn restore`.

#[derive(clap::Args)]
pub struct Restore {}

impl Restore {
    pub async fn run(self) -> anyhow::Result<()> {
        anyhow::bail!("this command is not built yet")
    }
}
