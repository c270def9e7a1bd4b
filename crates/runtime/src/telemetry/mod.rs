//! Logs, traces and metrics.

use actix_web::body::MessageBody;
use actix_web::dev::{ServiceRequest, ServiceResponse};
use actix_web::middleware::Next;
use actix_web::web::ServiceConfig;

#[derive(Clone, clap::Args)]
pub struct TelemetrySettings {}

#[derive(Clone)]
pub struct Telemetry {}

impl Telemetry {
    /// Called first, before any async runtime exists.
    pub fn start(_program: &'static str, _settings: &TelemetrySettings) -> anyhow::Result<Self> {
        tracing_subscriber::fmt().with_writer(std::io::stderr).init();
        Ok(Self {})
    }

    /// What `--ops-listen` serves beside the health routes.
    pub(crate) fn routes(&self, _routes: &mut ServiceConfig) {}

    /// Called last, after the async runtime has ended.
    pub fn flush(self) {}
}

/// Wraps everything below `/api/v1`.
pub(crate) async fn observe_request(
    request: ServiceRequest,
    next: Next<impl MessageBody + 'static>,
) -> actix_web::Result<ServiceResponse<impl MessageBody>> {
    next.call(request).await
}
