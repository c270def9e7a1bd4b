//! The engine's gauges. Only a process that looks after the inbox reports them.

use std::sync::{Arc, OnceLock};
use std::time::Instant;

use opentelemetry::KeyValue;
use parking_lot::Mutex;

use crate::manifest::Manifest;

#[derive(Default)]
pub(crate) struct Metrics(OnceLock<Arc<Mutex<Reading>>>);

#[derive(Default)]
struct Reading {
    inbox_depth: u64,
    rollup_runs: usize,
    raw_runs: usize,
    /// When compaction was first seen to have the work that it still has.
    due_since: Option<Instant>,
}

impl Metrics {
    pub fn observe(&self, manifest: &Manifest, inbox_depth: u64, compaction_is_due: bool) {
        let mut reading = self.0.get_or_init(register).lock();
        *reading = Reading {
            inbox_depth,
            rollup_runs: manifest.rollups.len(),
            raw_runs: manifest.raw_clicks.len(),
            due_since: compaction_is_due.then(|| reading.due_since.unwrap_or_else(Instant::now)),
        };
    }
}

fn register() -> Arc<Mutex<Reading>> {
    let (meter, reading) = (opentelemetry::global::meter("firn"), Arc::<Mutex<Reading>>::default());
    let [for_inbox, for_runs, for_lag] = [(); 3].map(|()| reading.clone());
    meter
        .u64_observable_gauge("firn.clicks.inbox_depth")
        .with_description("Clicks that wait in the inbox to be flushed. A small batch counts as 256")
        .with_callback(move |gauge| gauge.observe(for_inbox.lock().inbox_depth, &[]))
        .build();
    meter
        .u64_observable_gauge("firn.clicks.runs")
        .with_description("Runs in the manifest")
        .with_callback(move |gauge| {
            let reading = for_runs.lock();
            for (kind, runs) in [("rollups", reading.rollup_runs), ("raw_clicks", reading.raw_runs)] {
                gauge.observe(runs as u64, &[KeyValue::new("kind", kind)]);
            }
        })
        .build();
    meter
        .f64_observable_gauge("firn.clicks.compaction_lag")
        .with_description("For how long compaction has had work waiting")
        .with_unit("s")
        .with_callback(move |gauge| {
            gauge.observe(for_lag.lock().due_since.map_or(0.0, |since| since.elapsed().as_secs_f64()), &[])
        })
        .build();
    reading
}
