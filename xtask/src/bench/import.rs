//! An import, beside sqlite3.

#[derive(clap::Args)]
pub struct Import {}

impl Import {
    pub fn run(self) -> anyhow::Result<()> {
        anyhow::bail!("this task is not built yet")
    }
}
