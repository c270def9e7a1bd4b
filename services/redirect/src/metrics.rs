//! Metrics and traces. A worker counts in memory of its own, which is added up only when someone reads it.

use std::cell::Cell;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Instant;

use actix_web::HttpRequest;
use actix_web::http::StatusCode;
use opentelemetry::metrics::Histogram;
use opentelemetry::trace::TraceContextExt;
use opentelemetry::{KeyValue, global};
use parking_lot::Mutex;
use tracing::Span;
use tracing::field::Empty;
use tracing_opentelemetry::OpenTelemetrySpanExt;

use crate::journal::Journal;

/// All that the service answers with, the commonest first.
const STATUSES: [u16; 15] = [302, 301, 307, 308, 303, 200, 400, 403, 404, 405, 408, 410, 413, 429, 503];
const TIME_ONE_IN: u32 = 64;
const SECONDS: [f64; 14] =
    [5e-6, 1e-5, 2.5e-5, 1e-4, 2.5e-4, 0.001, 0.0025, 0.01, 0.025, 0.1, 0.25, 1.0, 2.5, 10.0];

pub struct Metrics {
    workers: Arc<Mutex<Vec<Arc<Counts>>>>,
    duration: Histogram<f64>,
}

/// Aligned, so that two workers never write to one cache line.
#[derive(Default)]
#[repr(align(128))]
struct Counts {
    hits: AtomicU64,
    misses: AtomicU64,
    answers: [AtomicU64; STATUSES.len()],
}

impl Metrics {
    pub fn new(journal: &Arc<Journal>) -> Self {
        let meter = global::meter("firn");
        let workers: Arc<Mutex<Vec<Arc<Counts>>>> = Arc::default();
        let all = workers.clone();
        let total = move |count: &dyn Fn(&Counts) -> &AtomicU64| {
            all.lock().iter().map(|counts| count(counts).load(Relaxed)).sum::<u64>()
        };
        let of_answers = total.clone();
        meter
            .u64_observable_counter("firn.redirect.requests")
            .with_description("Requests that the redirect service answered")
            .with_callback(move |observer| {
                for (place, status) in STATUSES.into_iter().enumerate() {
                    let status = [KeyValue::new("status", i64::from(status))];
                    observer.observe(of_answers(&|counts| &counts.answers[place]), &status);
                }
            })
            .build();
        meter
            .u64_observable_counter("firn.cache.lookups")
            .with_description("Look-ups of a path, by whether the cache could answer alone")
            .with_callback(move |observer| {
                observer.observe(total(&|counts| &counts.hits), &[KeyValue::new("result", "hit")]);
                observer.observe(total(&|counts| &counts.misses), &[KeyValue::new("result", "miss")]);
            })
            .build();
        let (of_backlog, of_dropped) = (journal.clone(), journal.clone());
        meter
            .u64_observable_gauge("firn.journal.backlog")
            .with_description("Sealed segments that wait to be shipped")
            .with_unit("By")
            .with_callback(move |observer| observer.observe(of_backlog.backlog(), &[]))
            .build();
        meter
            .u64_observable_counter("firn.clicks.dropped")
            .with_description("Redirects that were answered while the journal was full")
            .with_callback(move |observer| observer.observe(of_dropped.dropped(), &[]))
            .build();
        let duration = meter
            .f64_histogram("firn.redirect.duration")
            .with_description("How long the redirect service took to answer, for one request in 64")
            .with_unit("s")
            .with_boundaries(SECONDS.into())
            .build();
        Self { workers, duration }
    }

    /// For one worker. `traced` is the share of its requests that get a span.
    pub fn tally(&self, traced: f64) -> Tally {
        let counts = Arc::<Counts>::default();
        self.workers.lock().push(counts.clone());
        Tally {
            counts,
            duration: self.duration.clone(),
            until_timed: Cell::new(0),
            traced,
            owed: Cell::new(0.0),
        }
    }
}

pub struct Tally {
    counts: Arc<Counts>,
    duration: Histogram<f64>,
    until_timed: Cell<u32>,
    traced: f64,
    /// The part of a trace that earlier requests have added up to.
    owed: Cell<f64>,
}

impl Tally {
    pub fn looked_up(&self, was_hit: bool) {
        add_one(if was_hit { &self.counts.hits } else { &self.counts.misses });
    }

    pub fn answered(&self, status: StatusCode, began: Instant) {
        if let Some(place) = STATUSES.iter().position(|&known| known == status.as_u16()) {
            add_one(&self.counts.answers[place]);
        }
        if self.until_timed.get() == 0 {
            self.until_timed.set(TIME_ONE_IN);
            self.duration.record(began.elapsed().as_secs_f64(), &[]);
        }
        self.until_timed.set(self.until_timed.get() - 1);
    }

    /// Nothing in the request has a say, so that no visitor can have theirs traced.
    pub fn is_trace_due(&self) -> bool {
        self.owed.get() + self.traced >= 1.0
    }

    /// Says whether this request is traced.
    pub fn begin(&self) -> bool {
        let is_traced = self.is_trace_due();
        self.owed.set(self.owed.get() + self.traced - f64::from(is_traced));
        is_traced
    }
}

/// Only its worker writes a count, so this needs no locked instruction.
fn add_one(count: &AtomicU64) {
    count.store(count.load(Relaxed) + 1, Relaxed);
}

/// The root of a trace. The caller's own trace is linked rather than joined, since anyone can send one.
pub fn span(request: &HttpRequest) -> Span {
    let method = request.method().as_str();
    let method = if ["GET", "HEAD", "POST"].contains(&method) { method } else { "_OTHER" };
    let span = tracing::info_span!(
        parent: None,
        "redirect",
        otel.name = format!("{method} /{{code}}"),
        otel.kind = "server",
        otel.status_code = Empty,
        http.request.method = method,
        http.route = "/{code}",
        http.response.status_code = Empty,
    );
    if let Some(sent) = request.headers().get("traceparent").and_then(|value| value.to_str().ok()) {
        let carrier = std::collections::HashMap::from([("traceparent".to_owned(), sent.to_owned())]);
        let theirs = global::get_text_map_propagator(|propagator| propagator.extract(&carrier));
        span.add_link(theirs.span().span_context().clone());
    }
    span
}

pub fn close_span(span: &Span, status: StatusCode) {
    span.record("http.response.status_code", i64::from(status.as_u16()));
    if status.is_server_error() {
        span.record("otel.status_code", "error");
    }
}
