//! Run the cluster as local processes, behind nginx.

#[derive(clap::Args)]
pub struct Cluster {}

impl Cluster {
    pub fn run(self) -> anyhow::Result<()> {
        anyhow::bail!("this task is not built yet")
    }
}
