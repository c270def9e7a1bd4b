//! A way into the store past the broker, for a redirect replica that has to stop while the broker is away.

use std::sync::Arc;

use async_trait::async_trait;
use bytes::Bytes;
use firn_bus::{ConsumeError, Consumer};
use firn_runtime::geo::Places;
use firn_store::Store;
use firn_store::retention::Reporter;
use tokio::sync::OnceCell;

use crate::{AnalyticsSettings, DAY, Intake, later};

/// It does nothing until its first batch.
pub struct DirectIntake {
    store: Store,
    places: Arc<Places>,
    intake: OnceCell<Intake>,
}

impl DirectIntake {
    pub fn new(store: Store, places: Arc<Places>) -> Self {
        Self { store, places, intake: OnceCell::new() }
    }

    async fn open(&self) -> Result<Intake, ConsumeError> {
        // A longer retention that the analytics replicas have agreed on still holds.
        let settings = AnalyticsSettings { click_retention: DAY * 90, keep_salts: false };
        let terms = Reporter::new(self.store.clone()).without_reporting(settings.click_retention).await;
        let terms = Some(terms.map_err(later)?).into();
        Ok(Intake { terms, ..Intake::new(self.store.clicks.clone(), self.places.clone(), &settings) })
    }
}

#[async_trait]
impl Consumer for DirectIntake {
    async fn consume(&self, batch: Bytes) -> Result<(), ConsumeError> {
        self.intake.get_or_try_init(|| self.open()).await?.consume(batch).await
    }
}
