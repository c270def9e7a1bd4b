use firn_proto::ids::id_service_client::IdServiceClient;
use firn_proto::ids::{BatchRequest, DecodeRequest, DecodeResponse, NextRequest};
use firn_testbed::servers::Collector;
use firn_testbed::{Backend, Process, Signal, TestApp, eventually};
use tonic::transport::Channel;
use tonic::{Code, Request};
use tonic_health::pb::HealthCheckRequest;
use tonic_health::pb::health_check_response::ServingStatus;
use tonic_health::pb::health_client::HealthClient;
use tonic_reflection::pb::v1::ServerReflectionRequest;
use tonic_reflection::pb::v1::server_reflection_client::ServerReflectionClient;
use tonic_reflection::pb::v1::server_reflection_request::MessageRequest;
use tonic_reflection::pb::v1::server_reflection_response::MessageResponse;

use super::{PORTS, bound, key_with, metric};

/// It connects when it is first used.
pub fn channel(process: &Process) -> Channel {
    Channel::from_shared(bound(process, "--grpc-listen")).unwrap().connect_lazy()
}

pub fn signed<T>(key: &str, message: T) -> Request<T> {
    let mut request = Request::new(message);
    request.metadata_mut().insert("authorization", format!("Bearer {key}").parse().unwrap());
    request
}

async fn start() -> (TestApp, IdServiceClient<Channel>) {
    let app = TestApp::on(Backend::Sqlite).flags(&PORTS).start().await;
    let client = IdServiceClient::new(channel(&app.process));
    (app, client)
}

#[tokio::test]
async fn ids_are_minted_and_decoded() {
    let (app, mut client) = start().await;
    let first = client.next(signed(&app.key, NextRequest {})).await.unwrap().into_inner().id;
    let ids = client.batch(signed(&app.key, BatchRequest { count: 10_000 })).await.unwrap().into_inner().ids;
    assert!(ids.len() == 10_000 && first < ids[0] && ids.is_sorted_by(|one, next| one < next));

    let id = 104_148_763_141_017_605;
    let (base62, timestamp) = ("7H09ny65zD".into(), "2026-10-15T09:30:00.123Z".into());
    assert_eq!(
        client.decode(signed(&app.key, DecodeRequest { id })).await.unwrap().into_inner(),
        DecodeResponse {
            id,
            base62,
            timestamp,
            unix_millis: 1_792_056_600_123,
            region: 2,
            worker: 17,
            sequence: 5
        }
    );
    assert_eq!(
        metric(&app.process, &["rpc_server_call_duration_seconds_count", "IdService/Batch", "OK"]).await,
        1.0
    );
}

#[tokio::test]
async fn a_call_needs_a_key_with_its_scope_and_values_in_range() {
    let (app, mut client) = start().await;
    let reader = key_with(&app, "read").await;
    client.decode(signed(&reader, DecodeRequest { id: 1 })).await.unwrap();
    let refusals = [
        (client.next(NextRequest {}).await.err(), Code::Unauthenticated, "missing_key"),
        (
            client.decode(signed("wrong", DecodeRequest { id: 1 })).await.err(),
            Code::Unauthenticated,
            "invalid_key",
        ),
        (client.next(signed(&reader, NextRequest {})).await.err(), Code::PermissionDenied, "missing_scope"),
        (
            client.batch(signed(&reader, BatchRequest { count: 1 })).await.err(),
            Code::PermissionDenied,
            "missing_scope",
        ),
        (
            client.batch(signed(&app.key, BatchRequest { count: 0 })).await.err(),
            Code::InvalidArgument,
            "invalid_value",
        ),
        (
            client.batch(signed(&app.key, BatchRequest { count: 10_001 })).await.err(),
            Code::InvalidArgument,
            "invalid_value",
        ),
        (
            client.decode(signed(&app.key, DecodeRequest { id: -1 })).await.err(),
            Code::InvalidArgument,
            "invalid_value",
        ),
    ];
    for (status, code, name) in refusals {
        let status = status.unwrap();
        assert_eq!(
            (status.code(), status.metadata().get("firn-code").unwrap().to_str().unwrap()),
            (code, name)
        );
    }
    // The reader's key has the only ID.
    assert_eq!(metric(&app.process, &["firn_ids_minted_total"]).await, 1.0);
}

#[tokio::test]
async fn reflection_describes_the_service() {
    let (app, _) = start().await;
    let symbol = MessageRequest::FileContainingSymbol("firn.ids.v1.IdService".into());
    let request = ServerReflectionRequest { host: String::new(), message_request: Some(symbol) };
    let mut client = ServerReflectionClient::new(channel(&app.process));
    let mut answers = client.server_reflection_info(tokio_stream::once(request)).await.unwrap().into_inner();
    let answer = answers.message().await.unwrap().unwrap().message_response;
    let Some(MessageResponse::FileDescriptorResponse(files)) = answer else { panic!("{answer:?}") };
    assert!(String::from_utf8_lossy(&files.file_descriptor_proto[0]).contains("BatchRequest"));
}

#[tokio::test]
async fn health_follows_readiness_and_a_watcher_cannot_hold_up_a_shutdown() {
    let mut app = TestApp::on(Backend::Sqlite).flags(&PORTS).flags(&["--drain-delay", "500ms"]).start().await;
    let request = HealthCheckRequest { service: "firn.ids.v1.IdService".into() };
    let mut watch = HealthClient::new(channel(&app.process)).watch(request).await.unwrap().into_inner();
    while watch.message().await.unwrap().unwrap().status() != ServingStatus::Serving {}
    app.process.signal(Signal::TERM);
    assert_eq!(watch.message().await.unwrap().unwrap().status(), ServingStatus::NotServing);
    assert!(app.process.await_exit().unwrap().success());
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn a_call_continues_its_callers_trace() {
    let collector = Collector::start().await.unwrap();
    let app =
        TestApp::on(Backend::Sqlite).flags(&PORTS).variable("OTEL_EXPORTER_OTLP_ENDPOINT", &collector.url);
    let app = app.variable("OTEL_BSP_SCHEDULE_DELAY", "50").start().await;
    let mut request = signed(&app.key, NextRequest {});
    let parent = format!("00-{}-{}-01", "ab".repeat(16), "cd".repeat(8));
    request.metadata_mut().insert("traceparent", parent.parse().unwrap());
    IdServiceClient::new(channel(&app.process)).next(request).await.unwrap();
    let (_, span) = eventually("the call's span", async || {
        collector
            .spans()
            .into_iter()
            .find(|(_, span)| span.name == "firn.ids.v1.IdService/Next")
            .ok_or("none yet")
    })
    .await;
    assert_eq!((span.trace_id, span.parent_span_id), (vec![0xab; 16], vec![0xcd; 8]));
}
