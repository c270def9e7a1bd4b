//! `firn import`.

#[derive(clap::Args)]
pub struct Import {}

impl Import {
    pub async fn run(self) -> anyhow::Result<()> {
        anyhow::bail!("this command is not built yet")
    }
}
