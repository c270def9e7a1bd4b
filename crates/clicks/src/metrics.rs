//! The engine's gauges. Only a process that looks after the inbox reports them.

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};
use std::time::Instant;

use firn_core::stats::Shard;
use opentelemetry::KeyValue;
use parking_lot::Mutex;

use crate::manifest::Manifest;

#[derive(Default)]
pub(crate) struct Metrics(OnceLock<Readings>);

type Readings = Arc<Mutex<BTreeMap<Shard, Reading>>>;

#[derive(Default)]
struct Reading {
    inbox_depth: u64,
    rollup_runs: usize,
    raw_runs: usize,
    /// When compaction was first seen to have the work that it still has.
    due_since: Option<Instant>,
}

impl Metrics {
    pub fn observe(&self, shard: Shard, manifest: &Manifest, inbox_depth: u64, compaction_is_due: bool) {
        let mut readings = self.0.get_or_init(register).lock();
        let reading = readings.entry(shard).or_default();
        *reading = Reading {
            inbox_depth,
            rollup_runs: manifest.rollups.len(),
            raw_runs: manifest.raw_clicks.len(),
            due_since: compaction_is_due.then(|| reading.due_since.unwrap_or_else(Instant::now)),
        };
    }
}

fn register() -> Readings {
    let (meter, readings) = (opentelemetry::global::meter("firn"), Readings::default());
    let [for_inbox, for_runs, for_lag] = [(); 3].map(|()| readings.clone());
    meter
        .u64_observable_gauge("firn.clicks.inbox_depth")
        .with_description("Clicks that wait in the inboxes to be flushed. A small batch counts as 256")
        .with_callback(move |gauge| {
            gauge.observe(for_inbox.lock().values().map(|shard| shard.inbox_depth).sum(), &[]);
        })
        .build();
    meter
        .u64_observable_gauge("firn.clicks.runs")
        .with_description("Runs in the manifests")
        .with_callback(move |gauge| {
            let shards = for_runs.lock();
            let rollups: usize = shards.values().map(|shard| shard.rollup_runs).sum();
            let raw_clicks = shards.values().map(|shard| shard.raw_runs).sum();
            for (kind, runs) in [("rollups", rollups), ("raw_clicks", raw_clicks)] {
                gauge.observe(runs as u64, &[KeyValue::new("kind", kind)]);
            }
        })
        .build();
    meter
        .f64_observable_gauge("firn.clicks.compaction_lag")
        .with_description(
            "For how long compaction has had work waiting, in the shard that has waited longest",
        )
        .with_unit("s")
        .with_callback(move |gauge| {
            let earliest = for_lag.lock().values().filter_map(|shard| shard.due_since).min();
            gauge.observe(earliest.map_or(0.0, |since| since.elapsed().as_secs_f64()), &[]);
        })
        .build();
    readings
}
