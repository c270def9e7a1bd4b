//! Logs, traces and metrics. Logs go to standard error, metrics to `/metrics`, and traces and metrics to wherever
//! the `OTEL_*` variables say. None of them holds a visitor's address or query.

mod logs;
mod otlp;

use actix_web::HttpResponse;
use actix_web::web::{self, ServiceConfig};
use opentelemetry::global;
use opentelemetry::trace::TracerProvider;
use opentelemetry_sdk::metrics::SdkMeterProvider;
use opentelemetry_sdk::propagation::TraceContextPropagator;
use opentelemetry_sdk::trace::SdkTracerProvider;
use prometheus::{Registry, TEXT_FORMAT, TextEncoder};
use tracing::{Level, Metadata};
use tracing_subscriber::Layer;
use tracing_subscriber::filter::{LevelFilter, filter_fn};
use tracing_subscriber::layer::SubscriberExt;
use tracing_subscriber::util::SubscriberInitExt;

pub use logs::TelemetrySettings;

#[derive(Clone)]
pub struct Telemetry {
    registry: Registry,
    meters: SdkMeterProvider,
    tracers: Option<SdkTracerProvider>,
}

impl Telemetry {
    /// Called first, before any async runtime exists.
    pub fn start(program: &'static str, settings: &TelemetrySettings) -> anyhow::Result<Self> {
        let resource = otlp::resource(program);
        let tracers = otlp::span_exporter()?.map(|exporter| {
            SdkTracerProvider::builder().with_resource(resource.clone()).with_batch_exporter(exporter).build()
        });
        let traces = tracers.as_ref().map(|tracers| {
            tracing_opentelemetry::layer()
                .with_tracer(tracers.tracer("firn"))
                .with_location(false)
                .with_threads(false)
                .with_target(false)
                .with_tracked_inactivity(false)
                .with_filter(filter_fn(is_traced).with_max_level_hint(LevelFilter::INFO))
        });
        let layers: Vec<_> = [logs::layer(settings)].into_iter().chain(traces.map(Layer::boxed)).collect();
        tracing_subscriber::registry().with(layers).try_init()?;
        global::set_text_map_propagator(TraceContextPropagator::new());

        let registry = Registry::new();
        let scraped = opentelemetry_prometheus::exporter()
            .with_registry(registry.clone())
            .scope_info_enabled(false)
            .build()?;
        let mut meters = SdkMeterProvider::builder().with_resource(resource).with_reader(scraped);
        if let Some(exporter) = otlp::metric_exporter()? {
            meters = meters.with_periodic_exporter(exporter);
        }
        let meters = meters.build();
        global::set_meter_provider(meters.clone());
        Ok(Self { registry, meters, tracers })
    }

    /// What `--ops-listen` serves beside the health routes.
    #[expect(clippy::disallowed_methods, reason = "this needs no key")]
    pub(crate) fn routes(&self, routes: &mut ServiceConfig) {
        let registry = self.registry.clone();
        routes.service(web::resource("/metrics").get(move || std::future::ready(scrape(&registry))));
    }

    /// Called last, after the async runtime has ended.
    pub fn flush(self) {
        let traces = self.tracers.map_or(Ok(()), |tracers| tracers.shutdown());
        if let Err(error) = traces.and(self.meters.shutdown()) {
            tracing::warn!(%error, "the last telemetry was not sent");
        }
    }
}

/// Firn's own spans, and the warnings inside them.
fn is_traced(what: &Metadata) -> bool {
    let least = if what.is_span() { Level::INFO } else { Level::WARN };
    what.target().starts_with("firn") && what.target() != firn_api::LOG_CONTEXT && *what.level() <= least
}

fn scrape(registry: &Registry) -> HttpResponse {
    match TextEncoder::new().encode_to_string(&registry.gather()) {
        Ok(text) => HttpResponse::Ok().content_type(TEXT_FORMAT).body(text),
        Err(error) => HttpResponse::InternalServerError().body(error.to_string()),
    }
}
