//! The standard `OTEL_*` variables. The SDK reads most of them; these are the ones that it leaves to us.

use anyhow::{Context, Result, ensure};
use opentelemetry::KeyValue;
use opentelemetry_otlp::{MetricExporter, SpanExporter};
use opentelemetry_sdk::Resource;
use opentelemetry_sdk::resource::{EnvResourceDetector, TelemetryResourceDetector};

pub(super) fn resource(program: &'static str) -> Resource {
    Resource::builder_empty()
        .with_attributes([
            KeyValue::new("service.name", program),
            KeyValue::new("service.version", env!("CARGO_PKG_VERSION")),
            // Without it, the series of two replicas would overwrite each other.
            KeyValue::new("service.instance.id", hex::encode(rand::random::<[u8; 8]>())),
        ])
        .with_detectors(&[Box::new(TelemetryResourceDetector), Box::new(EnvResourceDetector::new())])
        .with_attributes(variable("OTEL_SERVICE_NAME").map(|name| KeyValue::new("service.name", name)))
        .build()
}

pub(super) fn span_exporter() -> Result<Option<SpanExporter>> {
    let exporter = is_wanted("TRACES")?.then(|| SpanExporter::builder().with_http().build());
    exporter.transpose().context("cannot export traces as the OTEL_EXPORTER_OTLP_* variables ask")
}

pub(super) fn metric_exporter() -> Result<Option<MetricExporter>> {
    let exporter = is_wanted("METRICS")?.then(|| MetricExporter::builder().with_http().build());
    exporter.transpose().context("cannot export metrics as the OTEL_EXPORTER_OTLP_* variables ask")
}

/// Nothing is sent unless an endpoint is named: Firn makes no call that it was not asked to.
fn is_wanted(signal: &str) -> Result<bool> {
    let is = |name: &str, word| variable(name).is_some_and(|value| value.eq_ignore_ascii_case(word));
    if is("OTEL_SDK_DISABLED", "true") || is(&format!("OTEL_{signal}_EXPORTER"), "none") {
        return Ok(false);
    }
    let setting = |ending| {
        let names = [format!("OTEL_EXPORTER_OTLP_{signal}_{ending}"), format!("OTEL_EXPORTER_OTLP_{ending}")];
        names.into_iter().find_map(|name| Some((variable(&name)?, name)))
    };
    let Some((endpoint, name)) = setting("ENDPOINT") else { return Ok(false) };
    let is_http = url::Url::parse(&endpoint).is_ok_and(|url| matches!(url.scheme(), "http" | "https"));
    ensure!(is_http, "{name}: expected a URL such as http://collector:4318");
    if let Some((protocol, name)) = setting("PROTOCOL") {
        ensure!(protocol == "http/protobuf", "{name}: Firn sends http/protobuf, usually to port 4318");
    }
    Ok(true)
}

fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}
