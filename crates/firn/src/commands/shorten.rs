//! `firn shorten`.

#[derive(clap::Args)]
pub struct Shorten {}

impl Shorten {
    pub async fn run(self) -> anyhow::Result<()> {
        anyhow::bail!("this command is not built yet")
    }
}
