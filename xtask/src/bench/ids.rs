//! Minting, beside the layout's ceiling.

#[derive(clap::Args)]
pub struct Ids {}

impl Ids {
    pub fn run(self) -> anyhow::Result<()> {
        anyhow::bail!("this task is not built yet")
    }
}
