//! Run the tests, with whichever real servers this machine can start.

#[derive(clap::Args)]
pub struct Test {}

impl Test {
    pub fn run(self) -> anyhow::Result<()> {
        anyhow::bail!("this task is not built yet")
    }
}
