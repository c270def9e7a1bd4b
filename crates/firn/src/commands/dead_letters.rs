//! `firn dead-letters`.

use anyhow::Result;
use firn_bus::BrokerUrl;
use serde_json::json;

use crate::output::{Output, count};

#[derive(clap::Args)]
pub struct DeadLetters {
    #[arg(default_value = "count")]
    action: Action,

    /// RabbitMQ, as amqp://user:password@host:5672 or amqps://…
    #[arg(long, value_name = "URL")]
    broker: BrokerUrl,

    #[command(flatten)]
    output: Output,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Action {
    /// Say how many there are
    Count,
    /// Give them to analytics again. Those that it still cannot store come back
    Replay,
    /// Throw them away, with their clicks
    Discard,
}

impl DeadLetters {
    pub async fn run(self) -> Result<()> {
        let letters = firn_bus::DeadLetters::open(&self.broker).await.map_err(anyhow::Error::from_boxed)?;
        let (state, batches) = match self.action {
            Action::Count => ("waiting", letters.count().await),
            Action::Replay => ("replayed", letters.replay().await),
            Action::Discard => ("discarded", letters.discard().await),
        };
        letters.close().await;
        let batches = batches.map_err(anyhow::Error::from_boxed)?;
        let noun = if batches == 1 { "batch" } else { "batches" };
        self.output.show(&json!({ state: batches }), |_| format!("{} {noun} {state}", count(batches.into())))
    }
}
