//! Lists, with few links and with many.

#[derive(clap::Args)]
pub struct Links {}

impl Links {
    pub fn run(self) -> anyhow::Result<()> {
        anyhow::bail!("this task is not built yet")
    }
}
