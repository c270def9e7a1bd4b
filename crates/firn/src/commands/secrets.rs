//! `firn secrets`.

#[derive(clap::Args)]
pub struct Secrets {}

impl Secrets {
    pub async fn run(self) -> anyhow::Result<()> {
        anyhow::bail!("this command is not built yet")
    }
}
