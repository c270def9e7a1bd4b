//! `firn domains`.

#[derive(clap::Args)]
pub struct Domains {}

impl Domains {
    pub async fn run(self) -> anyhow::Result<()> {
        anyhow::bail!("this command is not built yet")
    }
}
