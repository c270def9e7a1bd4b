//! The gRPC server: the ID service, and the health and reflection services, which need no key.

mod calls;

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context as _, Result};
use firn_proto::ids::DESCRIPTORS;
use firn_proto::ids::id_service_server::{IdServiceServer, SERVICE_NAME};
use firn_runtime::Context;
use firn_runtime::health::Health;
use tokio_util::sync::CancellationToken;
use tonic::transport::server::TcpIncoming;
use tonic_health::ServingStatus;
use tonic_health::server::HealthReporter;

use crate::ids::desk::Desk;
use calls::Calls;

const MAX_REQUEST_BYTES: usize = 1024;
const MAX_CALLS_PER_CONNECTION: u32 = 256;
const CALL_DEADLINE: Duration = Duration::from_secs(30);
const PING_EVERY: Duration = Duration::from_secs(60);
const HEALTH_CHECKED_EVERY: Duration = Duration::from_millis(100);
/// A client that watches the health never hangs up by itself.
const DRAIN_WITHIN: Duration = Duration::from_secs(3);

pub(crate) struct Server {
    stop: CancellationToken,
    stopped: CancellationToken,
}

pub(crate) fn bind(address: SocketAddr) -> Result<TcpIncoming> {
    let listener = TcpIncoming::bind(address)
        .with_context(|| format!("cannot listen on {address} (choose another address with --grpc-listen)"))?;
    tracing::info!(flag = "--grpc-listen", address = %listener.local_addr()?, "listening");
    Ok(listener.with_nodelay(Some(true)))
}

impl Server {
    pub fn start(listener: TcpIncoming, desk: Desk, context: &Context) -> Result<Self> {
        let (reporter, health) = tonic_health::server::health_reporter();
        let reflection = || {
            tonic_reflection::server::Builder::configure()
                .register_encoded_file_descriptor_set(DESCRIPTORS)
                .register_encoded_file_descriptor_set(tonic_health::pb::FILE_DESCRIPTOR_SET)
        };
        let ids = IdServiceServer::new(Calls::new(desk, context.auth.clone()));
        let router = tonic::transport::Server::builder()
            .max_concurrent_streams(MAX_CALLS_PER_CONNECTION)
            .timeout(CALL_DEADLINE)
            .http2_keepalive_interval(Some(PING_EVERY))
            .add_service(ids.max_decoding_message_size(MAX_REQUEST_BYTES))
            .add_service(health)
            .add_service(reflection().build_v1()?)
            .add_service(reflection().build_v1alpha()?);
        let server = Self { stop: CancellationToken::new(), stopped: CancellationToken::new() };
        let (stop, stopped) = (server.stop.clone(), server.stopped.clone().drop_guard());
        let readiness = context.health.clone();
        context.tasks.spawn_until_stop("the gRPC server", async move {
            let _stopped = stopped;
            tokio::select! {
                biased;
                () = mirror(readiness, reporter) => Ok(()),
                served = router.serve_with_incoming_shutdown(listener, stop.cancelled()) => Ok(served?),
            }
        });
        Ok(server)
    }

    /// Takes no new call, and waits for those under way.
    pub async fn stop(&self) {
        self.stop.cancel();
        if tokio::time::timeout(DRAIN_WITHIN, self.stopped.cancelled()).await.is_err() {
            tracing::debug!("some gRPC calls are still open");
        }
    }
}

/// Makes the health service say what `/readyz` says.
async fn mirror(health: Arc<Health>, reporter: HealthReporter) {
    let mut reported = None;
    loop {
        let status = if health.is_ready() { ServingStatus::Serving } else { ServingStatus::NotServing };
        if reported.replace(status) != Some(status) {
            for service in ["", SERVICE_NAME] {
                reporter.set_service_status(service, status).await;
            }
        }
        tokio::time::sleep(HEALTH_CHECKED_EVERY).await;
    }
}
