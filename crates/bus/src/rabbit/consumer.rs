//! Hands batches to a consumer, and acknowledges each once it is stored.

use std::convert::Infallible;
use std::time::{Duration, Instant};

use bytes::Bytes;
use futures_util::{StreamExt, TryStreamExt};
use lapin::message::Delivery;
use lapin::options::{BasicAckOptions, BasicConsumeOptions, BasicQosOptions, BasicRejectOptions};
use lapin::types::FieldTable;
use tokio_util::sync::CancellationToken;
use tracing::Instrument;

use super::session::{Pauses, Session, in_time};
use super::{BrokerUrl, dead_letters, telemetry};
use crate::{BoxError, ConsumeError, Consumer};

const AT_ONCE: u16 = 4;
/// While the store is down a batch is held, since each return to the queue counts towards its delivery limit. The
/// broker's own patience is 30 minutes.
const HOLD_FOR: Duration = Duration::from_secs(20 * 60);
const MEASURE_EVERY: Duration = Duration::from_secs(15);
const SWEEP_EVERY: Duration = Duration::from_secs(60 * 60);

pub(super) async fn run(url: &BrokerUrl, consumer: &dyn Consumer, stop: &CancellationToken) {
    let mut pauses = Pauses::new();
    while let Some(opened) = stop.run_until_cancelled(Session::open(url, "consumer")).await {
        let outcome = match opened {
            Ok(session) => {
                pauses = Pauses::new();
                let work = Work { url, session: &session, consumer, stop };
                let outcome = tokio::select! {
                    outcome = work.consume() => outcome,
                    Err(error) = work.watch_queues() => Err(error),
                };
                session.close().await;
                outcome
            }
            Err(error) => Err(error),
        };
        if let Err(error) = outcome {
            tracing::warn!(%error, "cannot receive clicks");
        }
        stop.run_until_cancelled(pauses.wait()).await;
    }
}

struct Work<'a> {
    url: &'a BrokerUrl,
    session: &'a Session,
    consumer: &'a dyn Consumer,
    stop: &'a CancellationToken,
}

impl Work<'_> {
    /// Ends with the connection, or on `stop` once the batches in hand are done.
    async fn consume(&self) -> Result<(), BoxError> {
        let channel = &self.session.channel;
        in_time(channel.basic_qos(AT_ONCE, BasicQosOptions::default())).await?;
        let options = BasicConsumeOptions::default();
        let deliveries =
            in_time(channel.basic_consume(self.url.clicks(), "".into(), options, FieldTable::default()))
                .await?;
        deliveries
            .take_until(self.stop.cancelled())
            .err_into()
            .try_for_each_concurrent(None, |delivery| {
                let span = telemetry::processing(self.url.clicks().as_str(), &delivery);
                self.store_and_ack(delivery).instrument(span)
            })
            .await
    }

    async fn store_and_ack(&self, Delivery { data, acker, .. }: Delivery) -> Result<(), BoxError> {
        let (batch, received, mut pauses) = (Bytes::from(data), Instant::now(), Pauses::new());
        let reject = |requeue| in_time(acker.reject(BasicRejectOptions { requeue }));
        let was_heard = loop {
            // Store first: a crash between these lines repeats the batch, and the other order would lose it.
            match self.consumer.consume(batch.clone()).await {
                Ok(()) => break in_time(acker.ack(BasicAckOptions::default())).await?,
                Err(ConsumeError::Undecodable(error)) => {
                    tracing::error!(%error, "a batch goes to the dead-letter queue");
                    break reject(false).await?;
                }
                Err(ConsumeError::Later(error)) => tracing::warn!(%error, "cannot store a batch yet"),
            }
            if self.stop.run_until_cancelled(pauses.wait()).await.is_none() {
                return Ok(());
            }
            if received.elapsed() > HOLD_FOR || !self.session.is_open() {
                break reject(true).await?;
            }
        };
        if was_heard { Ok(()) } else { Err("the channel is closed".into()) }
    }

    async fn watch_queues(&self) -> Result<Infallible, BoxError> {
        let mut next_sweep = Instant::now();
        loop {
            if let Some(retention) = self.consumer.retention().filter(|_| Instant::now() >= next_sweep) {
                dead_letters::expire(self.session, self.url, retention).await?;
                next_sweep = Instant::now() + SWEEP_EVERY;
            }
            telemetry::queued("clicks", self.session.depth(self.url.clicks()).await?);
            telemetry::queued("dead_letters", self.session.depth(self.url.dead_letters()).await?);
            tokio::time::sleep(MEASURE_EVERY).await;
        }
    }
}
