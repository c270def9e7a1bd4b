//! `firn backup`.

#[derive(clap::Args)]
pub struct Backup {}

impl Backup {
    pub async fn run(self) -> anyhow::Result<()> {
        anyhow::bail!("this command is not built yet")
    }
}
