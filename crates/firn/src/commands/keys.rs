//! `firn keys`.

#[derive(clap::Args)]
pub struct Keys {}

impl Keys {
    pub async fn run(self) -> anyhow::Result<()> {
        anyhow::bail!("this command is not built yet")
    }
}
