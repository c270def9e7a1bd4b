//! `firn migrate`.

#[derive(clap::Args)]
pub struct Migrate {}

impl Migrate {
    pub async fn run(self) -> anyhow::Result<()> {
        anyhow::bail!("this command is not built yet")
    }
}
