//! A span and a duration for every API request. Redirects never pass through here.

use std::sync::LazyLock;
use std::time::Instant;

use actix_web::body::MessageBody;
use actix_web::dev::{ServiceRequest, ServiceResponse};
use actix_web::http::Method;
use actix_web::http::header::{HeaderMap, HeaderName};
use actix_web::middleware::Next;
use opentelemetry::metrics::Histogram;
use opentelemetry::propagation::Extractor;
use opentelemetry::trace::{Status, TraceContextExt};
use opentelemetry::{KeyValue, global};
use tracing::Instrument;
use tracing::field::display;
use tracing_opentelemetry::OpenTelemetrySpanExt;

/// The target of the spans whose fields are added to log lines. Other spans are for traces alone.
pub const LOG_CONTEXT: &str = "firn::context";

static DURATION: LazyLock<Histogram<f64>> = LazyLock::new(|| {
    global::meter("firn")
        .f64_histogram("http.server.request.duration")
        .with_description("How long an API request took, up to the start of its answer")
        .with_unit("s")
        .with_boundaries(vec![
            0.005, 0.01, 0.025, 0.05, 0.075, 0.1, 0.25, 0.5, 0.75, 1.0, 2.5, 5.0, 7.5, 10.0,
        ])
        .build()
});

/// As an application's data, it says that its requests come over TLS.
pub struct OverTls;

/// Wraps everything below `/api/v1`.
pub(crate) async fn observe_request(
    request: ServiceRequest,
    next: Next<impl MessageBody + 'static>,
) -> actix_web::Result<ServiceResponse<impl MessageBody>> {
    let started = Instant::now();
    let method = known(request.method());
    let is_secure = request.app_config().secure() || request.app_data::<OverTls>().is_some();
    let scheme = if is_secure { "https" } else { "http" };
    let route = request.match_pattern().unwrap_or_else(|| "/api/v1".into());
    let span = tracing::info_span!(
        "request",
        otel.name = format!("{method} {route}"),
        otel.kind = "server",
        url.path = request.path(),
    );
    let mut trace_id = None;
    if !span.is_disabled() {
        // It fails only for a span that has started.
        let _ =
            span.set_parent(global::get_text_map_propagator(|w3c| w3c.extract(&Headers(request.headers()))));
        trace_id = Some(display(span.context().span().span_context().trace_id()));
    }
    let context = tracing::error_span!(target: LOG_CONTEXT, "request", method, route, trace_id);
    let outcome = next.call(request).instrument(span.clone()).instrument(context.clone()).await;

    let status = match &outcome {
        Ok(response) => response.status(),
        Err(error) => error.as_response_error().status_code(),
    };
    let seconds = started.elapsed().as_secs_f64();
    tracing::debug!(parent: &context, status = status.as_u16(), seconds, "answered");
    let mut attributes = vec![
        KeyValue::new("http.request.method", method),
        KeyValue::new("http.route", route),
        KeyValue::new("http.response.status_code", i64::from(status.as_u16())),
        KeyValue::new("url.scheme", scheme),
    ];
    if status.is_server_error() {
        attributes.push(KeyValue::new("error.type", status.as_str().to_owned()));
        span.set_status(Status::error(""));
    }
    DURATION.record(seconds, &attributes);
    attributes.into_iter().for_each(|attribute| span.set_attribute(attribute.key, attribute.value));
    outcome
}

/// A made-up method must not make a series of its own.
fn known(method: &Method) -> &'static str {
    let names = ["GET", "POST", "PATCH", "DELETE", "PUT", "HEAD", "OPTIONS"];
    names.into_iter().find(|name| *name == method.as_str()).unwrap_or("_OTHER")
}

struct Headers<'a>(&'a HeaderMap);

impl Extractor for Headers<'_> {
    fn get(&self, name: &str) -> Option<&str> {
        self.0.get(name)?.to_str().ok()
    }

    fn keys(&self) -> Vec<&str> {
        self.0.keys().map(HeaderName::as_str).collect()
    }
}
