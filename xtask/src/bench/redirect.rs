//! Redirects, beside nginx.

#[derive(clap::Args)]
pub struct Redirect {}

impl Redirect {
    pub fn run(self) -> anyhow::Result<()> {
        anyhow::bail!("this task is not built yet")
    }
}
