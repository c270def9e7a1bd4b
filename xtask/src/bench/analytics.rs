//! Click intake and reports.

#[derive(clap::Args)]
pub struct Analytics {}

impl Analytics {
    pub fn run(self) -> anyhow::Result<()> {
        anyhow::bail!("this task is not built yet")
    }
}
