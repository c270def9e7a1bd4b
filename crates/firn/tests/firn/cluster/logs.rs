//! Logs, and the variables that turn exporting on and off.

use firn_testbed::servers::Collector;
use firn_testbed::{Backend, Signal, TestApp, program};
use serde_json::Value;

use super::complaint;

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn a_json_log_line_names_its_request_and_its_trace() {
    let collector = Collector::start().await.unwrap();
    let mut app = (TestApp::on(Backend::Sqlite).flags(&["--log-format", "json", "--log-level", "debug"]))
        .variable("OTEL_EXPORTER_OTLP_ENDPOINT", &collector.url)
        .variable("OTEL_SERVICE_NAME", "links")
        .start()
        .await;
    app.get("/links/docs").await.expect(404);
    app.process.signal(Signal::TERM);
    app.process.await_exit().unwrap();

    let lines: Vec<Value> =
        app.process.output().lines().filter_map(|line| serde_json::from_str(line).ok()).collect();
    let line = lines.iter().find(|line| line["message"] == "answered").unwrap();
    assert_eq!((&line["status"], &line["span"]["route"]), (&404.into(), &"/api/v1/links/{code}".into()));
    let spans = collector.spans();
    let (service, span) = spans.iter().find(|(_, span)| span.name == "GET /api/v1/links/{code}").unwrap();
    let trace_id: String = span.trace_id.iter().map(|byte| format!("{byte:02x}")).collect();
    assert_eq!((&**service, line["span"]["trace_id"].as_str()), ("links", Some(&*trace_id)));
    assert!(!app.process.output().contains(&app.key));
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn a_signal_that_is_switched_off_is_not_sent() {
    let switches = [
        (("OTEL_SDK_DISABLED", "true"), (false, false)),
        (("OTEL_TRACES_EXPORTER", "none"), (false, true)),
        (("OTEL_TRACES_SAMPLER", "always_off"), (false, true)),
        (("OTEL_METRICS_EXPORTER", "none"), (true, false)),
    ];
    for ((variable, value), sent) in switches {
        let collector = Collector::start().await.unwrap();
        let app = TestApp::on(Backend::Sqlite).variable("OTEL_EXPORTER_OTLP_ENDPOINT", &collector.url);
        let mut app = app.variable(variable, value).start().await;
        app.get("/links").await.expect(200);
        app.process.signal(Signal::TERM);
        app.process.await_exit().unwrap();
        assert_eq!((!collector.spans().is_empty(), !collector.metric_names().is_empty()), sent, "{variable}");
    }
}

#[test]
fn an_export_that_could_never_work_is_refused_at_the_start() {
    let refusal =
        |variables: &[(&str, &str)]| complaint(program("firn").arg("serve").envs(variables.iter().copied()));
    assert!(refusal(&[("OTEL_EXPORTER_OTLP_ENDPOINT", "127.0.0.1:4318")]).contains("expected a URL"));
    let grpc =
        [("OTEL_EXPORTER_OTLP_ENDPOINT", "http://127.0.0.1:4317"), ("OTEL_EXPORTER_OTLP_PROTOCOL", "grpc")];
    assert!(refusal(&grpc).contains("OTEL_EXPORTER_OTLP_PROTOCOL: Firn sends http/protobuf"));
}
