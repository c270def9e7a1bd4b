//! `firn export`.

#[derive(clap::Args)]
pub struct Export {}

impl Export {
    pub async fn run(self) -> anyhow::Result<()> {
        anyhow::bail!("this command is not built yet")
    }
}
