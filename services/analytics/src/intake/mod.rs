//! Takes in batches. Addresses and agents end here: what goes on to the store cannot hold them.

mod enrich;
mod headers;
mod metrics;
mod salts;

use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use bytes::Bytes;
use firn_bus::{ConsumeError, Consumer};
use firn_core::UnixMillis;
use firn_core::stats::Kind;
use firn_proto::clicks::{ClickBatch, FORMAT};
use firn_runtime::geo::Places;
use firn_store::clicks::{Batch, ClickStore};
use parking_lot::Mutex;
use prost::encoding::{DecodeContext, decode_key};
use prost::{DecodeError, Message};

use self::enrich::{Agents, Enricher};
use self::metrics::Metrics;
use self::salts::Salts;
use crate::{AnalyticsSettings, DAY};

pub struct Intake {
    pub(crate) clicks: Arc<dyn ClickStore>,
    pub(crate) salts: Salts,
    pub(crate) retention: Duration,
    places: Arc<Places>,
    /// One for each batch that was ever enriched at once, which the bus bounds.
    idle_memos: Mutex<Vec<Agents>>,
    metrics: Metrics,
}

impl Intake {
    pub fn new(clicks: Arc<dyn ClickStore>, places: Arc<Places>, settings: &AnalyticsSettings) -> Self {
        Self {
            clicks,
            salts: Salts::new(settings.keep_salts),
            retention: settings.click_retention,
            places,
            idle_memos: Mutex::default(),
            metrics: Metrics::new(),
        }
    }
}

#[async_trait]
impl Consumer for Intake {
    async fn consume(&self, encoded: Bytes) -> Result<(), ConsumeError> {
        let now = UnixMillis::now();
        let enricher = Enricher {
            times: now - self.retention..=now,
            salts: self.salts.at(now, &*self.clicks).await.map_err(later)?,
            places: self.places.clone(),
        };
        let mut agents = self.idle_memos.lock().pop().unwrap_or_default();
        let enriching = tokio::task::spawn_blocking(move || {
            let enriched =
                decode(encoded).map(|(id, batch)| (id, enricher.block(&batch.clicks, &mut agents)));
            (enriched, agents)
        });
        let (enriched, agents) = enriching.await.map_err(later)?;
        self.idle_memos.lock().push(agents);
        let (id, Some(clicks)) = enriched? else {
            // Its receipt may be gone, so it could be counted twice.
            tracing::warn!("dropped a batch of clicks that is older than --click-retention");
            self.metrics.expired.add(1, &[]);
            return Ok(());
        };
        let newest = clicks.rows.iter().map(|row| row.at).max();
        let count = clicks.rows.iter().filter(|row| row.kind != Kind::Miss).count();
        let batch = Batch { id, clicks, remember_until: now + self.retention + DAY * 2 };
        if self.clicks.record(batch).await.map_err(later)? {
            self.metrics.note_stored(count, newest);
        }
        Ok(())
    }

    fn retention(&self) -> Option<Duration> {
        Some(self.retention)
    }
}

fn decode(encoded: Bytes) -> Result<(u128, ClickBatch), ConsumeError> {
    let batch = decode_by_click(encoded).map_err(|error| ConsumeError::Undecodable(error.into()))?;
    if batch.format != FORMAT {
        let cause = format!("it has format {}, and this version reads {FORMAT}", batch.format);
        return Err(ConsumeError::Undecodable(cause.into()));
    }
    let id =
        batch.id[..].try_into().map_err(|_| ConsumeError::Undecodable("its ID is not 16 bytes".into()))?;
    Ok((u128::from_be_bytes(id), batch))
}

/// What [`Message::decode`] does, but it gives way.
fn decode_by_click(mut encoded: Bytes) -> Result<ClickBatch, DecodeError> {
    let mut batch = ClickBatch::default();
    while !encoded.is_empty() {
        firn_pace::step();
        let (field, wire_type) = decode_key(&mut encoded)?;
        batch.merge_field(field, wire_type, &mut encoded, DecodeContext::default())?;
    }
    Ok(batch)
}

fn later(cause: impl Into<firn_bus::BoxError>) -> ConsumeError {
    ConsumeError::Later(cause.into())
}
