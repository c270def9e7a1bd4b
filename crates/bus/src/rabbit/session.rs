//! One connection with one channel. Opening it declares the queues, so any process may be the first to start.

use std::time::Duration;

use backon::{BackoffBuilder, ExponentialBuilder};
use lapin::options::{ConfirmSelectOptions, ExchangeDeclareOptions, QueueDeclareOptions};
use lapin::tcp::OwnedTLSConfig;
use lapin::types::{AMQPValue, FieldTable, ShortString};
use lapin::{Channel, Connection, ConnectionProperties, ExchangeKind};
use tokio::time::Instant;

use super::BrokerUrl;
use crate::BoxError;

const CALL_WITHIN: Duration = Duration::from_secs(10);
const CLOSE_WITHIN: Duration = Duration::from_secs(1);
const QUEUE_SAVED_AFTER: Duration = Duration::from_secs(1);
/// A full queue refuses batches, and they wait in the journals.
const QUEUE_BYTES: i64 = 8 << 30;
/// A batch that keeps killing its consumer ends as a dead letter.
const DELIVERY_LIMIT: i64 = 50;

pub(super) struct Session {
    pub connection: Connection,
    pub channel: Channel,
    declared_at: Instant,
}

impl Session {
    /// `job` names the connection on the broker.
    pub async fn open(url: &BrokerUrl, job: &str) -> Result<Self, BoxError> {
        let read = |path: &std::path::PathBuf| {
            std::fs::read_to_string(path)
                .map_err(|error| format!("cannot read the certificates in {}: {error}", path.display()))
        };
        let (cert_chain, mut failures) = (url.ca.as_ref().map(read).transpose()?, Vec::new());
        for node in url.nodes_in_turn() {
            let tls = OwnedTLSConfig { identity: None, cert_chain: cert_chain.clone() };
            let properties =
                ConnectionProperties::default().with_connection_name(format!("firn {job}").into());
            let opening = async {
                let runtime = lapin::runtime::default_runtime()?;
                let connection =
                    Connection::connect_uri_with_config(node.clone(), properties, tls, runtime).await?;
                let channel = connection.create_channel().await?;
                channel.confirm_select(ConfirmSelectOptions::default()).await?;
                declare(&channel, url).await?;
                Ok(Self { connection, channel, declared_at: Instant::now() })
            };
            match in_time(opening).await {
                Ok(session) => return Ok(session),
                Err(error) => failures.push(error.to_string()),
            }
        }
        Err(format!("cannot use the broker at {url}: {}", failures.join("; ")).into())
    }

    /// RabbitMQ saves a new queue's name up to half a second after it has confirmed the queue. Killed before that,
    /// it loses the batches that it has confirmed. Any process may just have made the queue, so every session waits.
    pub async fn until_queues_are_saved(&self) {
        tokio::time::sleep_until(self.declared_at + QUEUE_SAVED_AFTER).await;
    }

    pub fn is_open(&self) -> bool {
        self.connection.status().connected() && self.channel.status().connected()
    }

    /// The messages that wait in a queue, not counting those that a consumer holds.
    pub async fn depth(&self, queue: ShortString) -> Result<u32, BoxError> {
        let passive = QueueDeclareOptions { passive: true, ..Default::default() };
        Ok(in_time(self.channel.queue_declare(queue, passive, FieldTable::default())).await?.message_count())
    }

    pub async fn close(self) {
        // However it ends, the broker takes back whatever was not acknowledged.
        let _ = tokio::time::timeout(CLOSE_WITHIN, self.connection.close(200, "done".into())).await;
    }
}

/// The broker refuses a declaration whose arguments differ from the queue's, so changing one needs a new queue name.
async fn declare(channel: &Channel, url: &BrokerUrl) -> lapin::Result<()> {
    let text = |text: &str| AMQPValue::LongString(text.into());
    let quorum = |delivery_limit| {
        let mut arguments = FieldTable::default();
        arguments
            .insert("x-queue-type".into(), text("quorum"))
            .insert("x-overflow".into(), text("reject-publish"))
            .insert("x-max-length-bytes".into(), AMQPValue::LongLongInt(QUEUE_BYTES))
            .insert("x-delivery-limit".into(), AMQPValue::LongLongInt(delivery_limit));
        arguments
    };
    let durable = QueueDeclareOptions { durable: true, ..Default::default() };
    // Looking at a dead letter counts as a delivery, and "no limit" is spelt differently by each version.
    channel.queue_declare(url.dead_letters(), durable, quorum(i32::MAX.into())).await?;
    let mut clicks = quorum(DELIVERY_LIMIT);
    clicks
        .insert("x-dead-letter-exchange".into(), text(""))
        .insert("x-dead-letter-routing-key".into(), text(url.dead_letters().as_str()))
        .insert("x-dead-letter-strategy".into(), text("at-least-once"));
    channel.queue_declare(url.clicks(), durable, clicks).await?;
    let durable = ExchangeDeclareOptions { durable: true, ..Default::default() };
    channel.exchange_declare(url.changes(), ExchangeKind::Fanout, durable, FieldTable::default()).await
}

pub(super) async fn in_time<T>(call: impl Future<Output = lapin::Result<T>>) -> Result<T, BoxError> {
    let answer = tokio::time::timeout(CALL_WITHIN, call).await;
    Ok(answer.map_err(|_| format!("no answer within {CALL_WITHIN:?}"))??)
}

/// Pauses between tries, which grow to a few seconds and never run out.
pub(super) struct Pauses(backon::ExponentialBackoff);

impl Pauses {
    pub fn new() -> Self {
        let growth = ExponentialBuilder::new()
            .with_min_delay(Duration::from_millis(100))
            .with_max_delay(Duration::from_secs(2))
            .without_max_times()
            .with_jitter();
        Self(growth.build())
    }

    pub async fn wait(&mut self) {
        tokio::time::sleep(self.0.next().unwrap_or_default()).await;
    }
}
