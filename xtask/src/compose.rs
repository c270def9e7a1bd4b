//! Build the image, bring the compose file up, and test it as a user would.

#[derive(clap::Args)]
pub struct Compose {}

impl Compose {
    pub fn run(self) -> anyhow::Result<()> {
        anyhow::bail!("this task is not built yet")
    }
}
