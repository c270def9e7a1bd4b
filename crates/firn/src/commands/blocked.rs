//! `firn blocked`.

#[derive(clap::Args)]
pub struct Blocked {}

impl Blocked {
    pub async fn run(self) -> anyhow::Result<()> {
        anyhow::bail!("this command is not built yet")
    }
}
