//! What intake reports of itself.

use std::sync::Arc;
use std::sync::atomic::AtomicI64;
use std::sync::atomic::Ordering::Relaxed;

use firn_core::UnixMillis;
use opentelemetry::metrics::Counter;

pub(super) struct Metrics {
    pub expired: Counter<u64>,
    stored: Counter<u64>,
    /// The time of the newest click stored, or else of the start.
    newest: Arc<AtomicI64>,
}

impl Metrics {
    pub fn new() -> Self {
        let meter = opentelemetry::global::meter("firn");
        let counter = |name: &'static str, description: &'static str| {
            let counter = meter.u64_counter(name).with_description(description).build();
            counter.add(0, &[]);
            counter
        };
        let newest = Arc::new(AtomicI64::new(UnixMillis::now().0));
        let watched = newest.clone();
        meter
            .f64_observable_gauge("firn.clicks.newest_age")
            .with_description(
                "The age of the newest click that this process has stored, or else of the process",
            )
            .with_unit("s")
            .with_callback(move |gauge| {
                gauge.observe((UnixMillis::now().0 - watched.load(Relaxed)) as f64 / 1000.0, &[])
            })
            .build();
        Self {
            expired: counter(
                "firn.batches.expired",
                "Batches that were set aside for being older than the retention",
            ),
            stored: counter("firn.clicks.stored", "Clicks written to the store, those of bots included"),
            newest,
        }
    }

    pub fn note_stored(&self, clicks: usize, newest: Option<UnixMillis>) {
        self.stored.add(clicks as u64, &[]);
        self.newest.fetch_max(newest.unwrap_or_default().0, Relaxed);
    }
}
