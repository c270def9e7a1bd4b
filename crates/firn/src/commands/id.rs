//! `firn id`.

#[derive(clap::Args)]
pub struct Id {}

impl Id {
    pub async fn run(self) -> anyhow::Result<()> {
        anyhow::bail!("this command is not built yet")
    }
}
