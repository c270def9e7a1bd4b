//! A span and a duration for every call to a store.

use std::sync::LazyLock;
use std::time::Instant;

use opentelemetry::metrics::Histogram;
use opentelemetry::{KeyValue, global};
use tracing::Instrument;

use crate::Result;

static DURATION: LazyLock<Histogram<f64>> = LazyLock::new(|| {
    global::meter("firn")
        .f64_histogram("db.client.operation.duration")
        .with_description("How long a call to the store took")
        .with_unit("s")
        .with_boundaries(vec![0.001, 0.005, 0.01, 0.05, 0.1, 0.5, 1.0, 5.0, 10.0])
        .build()
});

/// `summary` reads like `INSERT links`.
pub(crate) async fn observed<T>(
    system: &'static str,
    summary: &'static str,
    call: impl Future<Output = Result<T>>,
) -> Result<T> {
    // Without a parent the call is background work or an unsampled redirect, and a trace of its own would be noise.
    let span = if tracing::Span::current().is_none() {
        tracing::Span::none()
    } else {
        tracing::info_span!(
            "store",
            otel.name = summary,
            otel.kind = "client",
            otel.status_code = tracing::field::Empty,
            db.system.name = system,
            db.query.summary = summary,
        )
    };
    let started = Instant::now();
    let outcome = call.instrument(span.clone()).await;
    let mut attributes =
        vec![KeyValue::new("db.system.name", system), KeyValue::new("db.query.summary", summary)];
    if let Err(error) = &outcome {
        span.record("otel.status_code", "error");
        attributes.push(KeyValue::new("error.type", error.kind()));
    }
    DURATION.record(started.elapsed().as_secs_f64(), &attributes);
    outcome
}
