//! `firn health`.

#[derive(clap::Args)]
pub struct Health {}

impl Health {
    pub async fn run(self) -> anyhow::Result<()> {
        anyhow::bail!("this command is not built yet")
    }
}
