//! The bus's spans and metrics. A trace crosses the broker in W3C headers.

use std::collections::HashMap;
use std::sync::LazyLock;

use lapin::message::Delivery;
use lapin::types::{AMQPValue, FieldTable};
use opentelemetry::metrics::{Counter, Gauge};
use opentelemetry::trace::{Status, TraceContextExt};
use opentelemetry::{Context, KeyValue, global};
use tracing::Span;
use tracing_opentelemetry::OpenTelemetrySpanExt;

struct Metrics {
    sent: Counter<u64>,
    consumed: Counter<u64>,
    connected: Gauge<u64>,
    queued: Gauge<u64>,
}

static METRICS: LazyLock<Metrics> = LazyLock::new(|| {
    let meter = global::meter("firn");
    let counter = |name, meaning| meter.u64_counter(name).with_description(meaning).build();
    let gauge = |name, meaning| meter.u64_gauge(name).with_description(meaning).build();
    Metrics {
        sent: counter("messaging.client.sent.messages", "Messages offered to the broker"),
        consumed: counter("messaging.client.consumed.messages", "Messages received from the broker"),
        connected: gauge("firn.broker.connected", "1 while this process hears changes from the broker"),
        queued: gauge("firn.broker.queued", "Batches that wait in a queue"),
    }
});

/// The span's place in its trace, which does not keep the span open.
pub(super) fn context_of(span: &Span) -> Context {
    let place = span.context().span().span_context().clone();
    // The sampler would take an empty place for a parent that was not sampled.
    if place.is_valid() { Context::new().with_remote_span_context(place) } else { Context::new() }
}

pub(super) fn sending(destination: &str, cause: Context) -> Span {
    span("send", "producer", destination, cause)
}

pub(super) fn headers(span: &Span) -> FieldTable {
    let (mut pairs, mut headers) = (HashMap::<String, String>::new(), FieldTable::default());
    global::get_text_map_propagator(|w3c| w3c.inject_context(&span.context(), &mut pairs));
    for (name, value) in pairs {
        headers.insert(name.into(), AMQPValue::LongString(value.into()));
    }
    headers
}

pub(super) fn sent(span: &Span, destination: &str, confirmed: bool) {
    let mut attributes = attributes(destination);
    if !confirmed {
        span.set_status(Status::error("unconfirmed"));
        attributes.push(KeyValue::new("error.type", "unconfirmed"));
    }
    METRICS.sent.add(1, &attributes);
}

pub(super) fn processing(destination: &str, delivery: &Delivery) -> Span {
    METRICS.consumed.add(1, &attributes(destination));
    let pairs: HashMap<_, _> = (delivery.properties.headers().iter().flatten())
        .filter_map(|(name, value)| Some((name.to_string(), value.as_long_string()?.to_string())))
        .collect();
    span("process", "consumer", destination, global::get_text_map_propagator(|w3c| w3c.extract(&pairs)))
}

pub(super) fn connected(is_connected: bool) {
    METRICS.connected.record(is_connected.into(), &[]);
}

pub(super) fn queued(queue: &'static str, batches: u32) {
    METRICS.queued.record(batches.into(), &[KeyValue::new("queue", queue)]);
}

fn span(operation: &str, kind: &str, destination: &str, parent: Context) -> Span {
    let span = tracing::info_span!(
        parent: None,
        "message",
        otel.name = format!("{operation} {destination}"),
        otel.kind = kind,
        messaging.system = "rabbitmq",
        messaging.operation.name = operation,
        messaging.destination.name = destination,
    );
    // It fails only when traces are off.
    let _ = span.set_parent(parent);
    span
}

fn attributes(destination: &str) -> Vec<KeyValue> {
    vec![
        KeyValue::new("messaging.system", "rabbitmq"),
        KeyValue::new("messaging.destination.name", destination.to_owned()),
    ]
}
