//! `firn demo`.

#[derive(clap::Args)]
pub struct Demo {}

impl Demo {
    pub fn run(self) -> anyhow::Result<()> {
        anyhow::bail!("this command is not built yet")
    }
}
