//! The calls of `firn.ids.v1.IdService`. Each is authenticated, traced and timed.

use std::sync::Arc;
use std::time::Instant;

use actix_web::http::StatusCode;
use firn_access::Actor;
use firn_api::Problem;
use firn_api::auth::Authenticator;
use firn_core::Id;
use firn_core::id::IdError;
use firn_proto::ids::id_service_server::IdService;
use firn_proto::ids::{
    BatchRequest, BatchResponse, DecodeRequest, DecodeResponse, NextRequest, NextResponse,
};
use opentelemetry::metrics::Histogram;
use opentelemetry::propagation::Extractor;
use opentelemetry::{KeyValue, global};
use tonic::metadata::{KeyRef, MetadataMap, MetadataValue};
use tonic::{Code, Request, Response, Status};
use tracing::Instrument;
use tracing::field::Empty;
use tracing_opentelemetry::OpenTelemetrySpanExt;

use crate::ids::desk::Desk;

type Answer<T> = Result<Response<T>, Status>;

pub(super) struct Calls {
    desk: Desk,
    auth: Arc<Authenticator>,
    duration: Histogram<f64>,
}

#[async_trait::async_trait]
impl IdService for Calls {
    async fn next(&self, request: Request<NextRequest>) -> Answer<NextResponse> {
        let work =
            |actor| async move { Ok(NextResponse { id: self.desk.mint(&actor, 1).await?[0].signed() }) };
        self.answer("firn.ids.v1.IdService/Next", &request, work).await
    }

    async fn batch(&self, request: Request<BatchRequest>) -> Answer<BatchResponse> {
        let count = request.get_ref().count;
        let work = |actor| async move {
            let ids = self.desk.mint(&actor, count.into()).await?;
            Ok(BatchResponse { ids: ids.into_iter().map(Id::signed).collect() })
        };
        self.answer("firn.ids.v1.IdService/Batch", &request, work).await
    }

    async fn decode(&self, request: Request<DecodeRequest>) -> Answer<DecodeResponse> {
        let id = request.get_ref().id;
        let work = |actor| async move {
            let id = u64::try_from(id).map_err(|_| Problem::invalid("id", IdError))?;
            let parts = self.desk.decode(&actor, Id::from_bits(id))?;
            Ok(DecodeResponse {
                id: parts.id.signed(),
                base62: parts.base62,
                timestamp: parts.timestamp.to_string(),
                unix_millis: parts.timestamp.0,
                region: parts.region.into(),
                worker: parts.worker.into(),
                sequence: parts.sequence.into(),
            })
        };
        self.answer("firn.ids.v1.IdService/Decode", &request, work).await
    }
}

impl Calls {
    pub fn new(desk: Desk, auth: Arc<Authenticator>) -> Self {
        let duration = global::meter("firn")
            .f64_histogram("rpc.server.call.duration")
            .with_description("How long a gRPC call took")
            .with_unit("s")
            .with_boundaries(vec![0.0001, 0.0005, 0.001, 0.005, 0.01, 0.05, 0.1, 0.5, 1.0, 5.0])
            .build();
        Self { desk, auth, duration }
    }

    /// `work` runs only for a valid key.
    async fn answer<T, W: Future<Output = Result<T, Problem>>>(
        &self,
        method: &'static str,
        request: &Request<impl Sync>,
        work: impl FnOnce(Actor) -> W,
    ) -> Answer<T> {
        let started = Instant::now();
        let span = tracing::info_span!(
            "rpc",
            otel.name = method,
            otel.kind = "server",
            otel.status_code = Empty,
            rpc.system.name = "grpc",
            rpc.method = method,
            rpc.response.status_code = Empty,
        );
        // It fails only when nothing is traced.
        let _ = span
            .set_parent(global::get_text_map_propagator(|known| known.extract(&Carrier(request.metadata()))));
        let guarded = async {
            let authorization = request.metadata().get("authorization").map(MetadataValue::as_encoded_bytes);
            let client = request.remote_addr().map(|address| address.ip().to_canonical());
            let caller = self.auth.authenticate(authorization, client).await?;
            work(caller.actor().clone()).await
        };
        let outcome = guarded.instrument(span.clone()).await;
        let name = outcome.as_ref().map_or_else(|problem| code_of(problem).1, |_| "OK");
        span.record("rpc.response.status_code", name);
        let mut attributes = vec![
            KeyValue::new("rpc.system.name", "grpc"),
            KeyValue::new("rpc.method", method),
            KeyValue::new("rpc.response.status_code", name),
        ];
        if outcome.as_ref().is_err_and(|problem| problem.status().is_server_error()) {
            span.record("otel.status_code", "error");
            attributes.push(KeyValue::new("error.type", name));
        }
        self.duration.record(started.elapsed().as_secs_f64(), &attributes);
        outcome.map(Response::new).map_err(|problem| span.in_scope(|| status_of(&problem)))
    }
}

fn status_of(problem: &Problem) -> Status {
    let mut status = Status::new(code_of(problem).0, problem.report().detail);
    status.metadata_mut().insert("firn-code", MetadataValue::from_static(problem.code()));
    status
}

/// With the name that gRPC gives it.
fn code_of(problem: &Problem) -> (Code, &'static str) {
    match problem.status() {
        StatusCode::UNPROCESSABLE_ENTITY => (Code::InvalidArgument, "INVALID_ARGUMENT"),
        StatusCode::UNAUTHORIZED => (Code::Unauthenticated, "UNAUTHENTICATED"),
        StatusCode::FORBIDDEN => (Code::PermissionDenied, "PERMISSION_DENIED"),
        StatusCode::TOO_MANY_REQUESTS => (Code::ResourceExhausted, "RESOURCE_EXHAUSTED"),
        StatusCode::SERVICE_UNAVAILABLE => (Code::Unavailable, "UNAVAILABLE"),
        _ => (Code::Internal, "INTERNAL"),
    }
}

struct Carrier<'a>(&'a MetadataMap);

impl Extractor for Carrier<'_> {
    fn get(&self, key: &str) -> Option<&str> {
        self.0.get(key)?.to_str().ok()
    }

    fn keys(&self) -> Vec<&str> {
        let text = |key| match key {
            KeyRef::Ascii(key) => Some(key.as_str()),
            KeyRef::Binary(_) => None,
        };
        self.0.keys().filter_map(text).collect()
    }
}
