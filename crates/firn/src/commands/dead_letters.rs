//! `firn dead-letters`.

#[derive(clap::Args)]
pub struct DeadLetters {}

impl DeadLetters {
    pub async fn run(self) -> anyhow::Result<()> {
        anyhow::bail!("this command is not built yet")
    }
}
