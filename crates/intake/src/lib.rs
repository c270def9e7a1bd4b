//! Takes in batches. Addresses and agents end here: what goes on to the store cannot hold them.

mod batch;
mod direct;
mod enrich;
mod headers;
mod metrics;
mod salts;
mod settings;
mod upkeep;
mod window;

use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use bytes::Bytes;
use firn_bus::{ConsumeError, Consumer};
use firn_core::UnixMillis;
use firn_core::stats::{Block, Kind};
use firn_proto::clicks::FORMAT;
use firn_runtime::Context;
use firn_runtime::geo::Places;
use firn_store::clicks::{Batch, ClickStore};
use firn_store::retention::{Reporter, Terms};
use parking_lot::Mutex;
use tokio::sync::Notify;

use self::batch::ClickBatch;
pub use self::direct::DirectIntake;
use self::enrich::{Agents, Enricher};
use self::metrics::Metrics;
use self::salts::Salts;
pub use self::settings::AnalyticsSettings;
use self::window::Window;

const DAY: Duration = Duration::from_secs(24 * 3600);

pub struct Intake {
    clicks: Arc<dyn ClickStore>,
    salts: Salts,
    retention: Duration,
    /// What the replicas last agreed on. A server has them before it takes a batch.
    terms: Mutex<Option<Terms>>,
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
            terms: Mutex::default(),
            places,
            idle_memos: Mutex::default(),
            metrics: Metrics::new(),
        }
    }

    /// Takes in the bus's batches and keeps the click store up, until the process stops.
    pub fn start(self, context: &Context) {
        let intake = Arc::new(self);
        let (bus, stop, consumer) = (context.bus.clone(), context.tasks.stop_signal(), intake.clone());
        let (reporter, agreed) = (Reporter::new(context.store.clone()), Arc::new(Notify::new()));
        let has_terms = agreed.clone();
        context.tasks.spawn("taking in clicks", async move {
            if stop.run_until_cancelled(has_terms.notified()).await.is_some() {
                bus.consume(consumer, stop).await;
            }
            Ok(())
        });
        context.tasks.spawn_until_stop("keeping up the statistics", async move {
            match upkeep::keep_up(&intake, reporter, &agreed).await {}
        });
    }

    fn window(&self, now: UnixMillis) -> Window {
        Window::at(now, self.retention, *self.terms.lock())
    }
}

#[async_trait]
impl Consumer for Intake {
    async fn consume(&self, encoded: Bytes) -> Result<(), ConsumeError> {
        let now = UnixMillis::now();
        let window = self.window(now);
        let enricher = Enricher {
            window,
            salts: self.salts.at(now, &*self.clicks).await.map_err(later)?,
            places: self.places.clone(),
        };
        let mut agents = self.idle_memos.lock().pop().unwrap_or_default();
        let enriching = firn_pace::in_background(move || (read(&encoded, &enricher, &mut agents), agents));
        let (enriched, agents) = enriching.await.map_err(later)?;
        self.idle_memos.lock().push(agents);
        let (id, Some(clicks)) = enriched? else {
            // Its receipt may be gone, so it could be counted twice.
            self.metrics.expired.add(1, &[]);
            return Err(ConsumeError::Undecodable("its clicks are older than --click-retention".into()));
        };
        let newest = clicks.rows.iter().map(|row| row.at).max();
        let count = clicks.rows.iter().filter(|row| row.kind != Kind::Miss).count();
        let batch = Batch { id, clicks, remember_until: window.remember_until };
        if self.clicks.record(batch).await.map_err(later)? {
            self.metrics.note_stored(count, newest);
        }
        Ok(())
    }

    fn retention(&self) -> Option<Duration> {
        // Counted back from this process's clock, it ends at the agreed time, however wrong that clock is.
        let now = UnixMillis::now();
        let age = now.0 - self.window(now).expired_before()?.0;
        u64::try_from(age).ok().map(Duration::from_millis)
    }
}

/// The batch's ID, and what [`Enricher::block`] makes of its clicks.
fn read(
    encoded: &[u8],
    enricher: &Enricher,
    agents: &mut Agents,
) -> Result<(u128, Option<Block>), ConsumeError> {
    let undecodable = |error: prost::DecodeError| ConsumeError::Undecodable(error.into());
    let batch = ClickBatch::decode(encoded).map_err(undecodable)?;
    if batch.format != FORMAT {
        let cause = format!("it has format {}, and this version reads {FORMAT}", batch.format);
        return Err(ConsumeError::Undecodable(cause.into()));
    }
    let id = batch.id.try_into().map_err(|_| ConsumeError::Undecodable("its ID is not 16 bytes".into()))?;
    Ok((u128::from_be_bytes(id), enricher.block(&batch, agents).map_err(undecodable)?))
}

fn later(cause: impl Into<firn_bus::BoxError>) -> ConsumeError {
    ConsumeError::Later(cause.into())
}
