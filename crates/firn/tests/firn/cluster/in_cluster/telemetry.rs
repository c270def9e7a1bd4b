//! What an OTLP receiver and Prometheus get.

use std::collections::BTreeSet;
use std::fs;

use firn_testbed::servers::{Certificate, Collector, free_port, loopback};
use firn_testbed::{Answer, Backend, TestApp, eventually, workspace_root};
use reqwest::Method;
use serde_json::json;

use super::{Backends, new_link, new_url, visit_often};

/// Waits for a span of `service` whose name starts and ends so, and whose parent is `parent`. Answers with its ID.
async fn await_span(
    collector: &Collector,
    service: &str,
    name: (&str, &str),
    parent: Option<&[u8]>,
) -> Vec<u8> {
    eventually(&format!("the span {name:?} of {service}"), async || {
        let spans = collector.spans();
        let found = spans.iter().find(|(sender, span)| {
            sender == service
                && span.name.starts_with(name.0)
                && span.name.ends_with(name.1)
                && parent.is_none_or(|parent| span.parent_span_id == parent)
        });
        let names =
            || spans.iter().map(|(sender, span)| format!("{sender}: {}", span.name)).collect::<BTreeSet<_>>();
        found.map(|(_, span)| span.span_id.clone()).ok_or_else(names)
    })
    .await
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "needs a CQL server, RabbitMQ and nginx: run `cargo xtask test`"]
async fn a_trace_crosses_http_the_store_and_the_broker() {
    let (backends, collector) = (Backends::shared().await, Collector::start().await.unwrap());
    let plan = (backends.plan().replicas(1, 1, 1))
        .variable("OTEL_EXPORTER_OTLP_ENDPOINT", &collector.url)
        .variable("OTEL_BSP_SCHEDULE_DELAY", "100")
        .variable("FIRN_TRACE_REDIRECTS", "0.1");
    let mut cluster = plan.start().unwrap();
    let caller = format!("00-{}-{}-01", "11".repeat(16), "22".repeat(8));
    let creation = cluster.request(Method::POST, "/links").header("traceparent", caller);
    let code = Answer::to(creation.json(&json!({ "url": new_url() }))).await.expect(201).text_at("/code");

    let request = await_span(&collector, "firn-id-gen", ("POST /api/v1/links", ""), Some(&[0x22; 8])).await;
    await_span(&collector, "firn-id-gen", ("INSERT links", ""), Some(&request)).await;
    let announcement = await_span(&collector, "firn-id-gen", ("send ", ".changes"), Some(&request)).await;
    let heard = await_span(&collector, "firn-redirect", ("process ", ".changes"), Some(&announcement)).await;
    assert!(collector.spans().iter().any(|(_, span)| span.span_id == heard && span.trace_id == [0x11; 16]));

    visit_often(&cluster, &format!("{code}?secret=hunter2"), 200).await;
    let shipment = await_span(&collector, "firn-redirect", ("send ", ".clicks"), None).await;
    let storing = await_span(&collector, "firn-analytics", ("process ", ".clicks"), Some(&shipment)).await;
    await_span(&collector, "firn-analytics", ("INSERT ", ""), Some(&storing)).await;

    // Stopping sends what is left.
    cluster.replicas().for_each(|replica| replica.stop().unwrap());
    let spans = collector.spans();
    let traced = spans.iter().filter(|(_, span)| span.name == "GET /{code}").count();
    assert!((1..60).contains(&traced), "{traced} of 200 redirects were traced");
    assert!(!format!("{spans:?}").contains("hunter2"), "no span holds a visitor's query");
    for metric in ["http.server.request.duration", "firn.redirect.requests", "firn.clicks.stored"] {
        assert!(collector.metric_names().iter().any(|name| name == metric), "{metric} was not sent");
    }
}

#[tokio::test]
#[ignore = "needs a CQL server, RabbitMQ and nginx: run `cargo xtask test`"]
async fn every_metric_of_the_alert_rules_and_the_dashboard_exists() {
    let read = |path| fs::read_to_string(workspace_root().join(path)).unwrap();
    let queries = read("deploy/prometheus/alerts.yml") + &read("deploy/grafana/firn.json");
    let is_metric = |word: &&str| {
        let is_label = ["db_query_summary", "http_route", "http_response_status_code"].contains(word);
        !is_label && ["firn_", "db_", "http_", "messaging_"].iter().any(|start| word.starts_with(start))
    };
    let used: BTreeSet<_> =
        queries.split(|c: char| !c.is_ascii_alphanumeric() && c != '_').filter(is_metric).collect();
    assert!(used.len() > 10, "{used:?}");

    let backends = Backends::shared().await;
    let mut cluster = backends.plan().replicas(1, 1, 1).start().unwrap();
    let (code, _) = new_link(&cluster).await;
    visit_often(&cluster, &code, 200).await;
    cluster.await_clicks(&format!("code={code}"), 200).await;
    // Only `firn serve` holds certificates.
    let (certificate, ops) = (Certificate::new().unwrap(), loopback(free_port()).to_string());
    let pem = certificate.server().display().to_string();
    let flags = [
        "--tls-cert",
        &pem,
        "--tls-key",
        &pem,
        "--https-listen",
        &loopback(free_port()).to_string(),
        "--ops-listen",
        &ops,
    ];
    let serve = TestApp::on(Backend::Sqlite).flags(&flags).start().await;
    let mut scraped = Answer::to(serve.http.get(format!("http://{ops}/metrics"))).await.expect(200).text;
    for replica in cluster.replicas() {
        scraped += &replica.metrics().await;
    }
    let served: BTreeSet<_> = scraped.lines().filter_map(|line| line.split([' ', '{']).next()).collect();
    assert_eq!(used.difference(&served).collect::<Vec<_>>(), [] as [&&str; 0]);
    for label in [
        r#"reason="clock_behind""#,
        r#"queue="dead_letters""#,
        r#"http_route="/api/v1/links""#,
        "db_query_summary=",
    ] {
        assert!(scraped.contains(label), "no series has {label}");
    }
}
