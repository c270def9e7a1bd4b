//! The Caddyfile of `docker-compose.https.yml`, with only its addresses changed.

use std::io::Write;

use firn_testbed::servers::{Pebble, await_port, loopback, tools};
use firn_testbed::{Answer, BROWSER, Backend, Process, TestApp, eventually, workspace_root};
use reqwest::Method;
use serde_json::json;
use tempfile::TempDir;

use super::{DAYS_90, OWN, client, on_host, shakes_hands};
use crate::cluster::upstream::{Upstream, send, status};

fn caddy(pebble: &Pebble, gateway: &str) -> (Process, TempDir) {
    let folder = tempfile::tempdir().unwrap();
    let ports = format!(
        "{{\n\thttp_port {}\n\thttps_port {}\n\tdefault_bind 127.0.0.1\n",
        pebble.http_port, pebble.tls_port
    );
    let shipped = std::fs::read_to_string(workspace_root().join("deploy/gateway/Caddyfile")).unwrap();
    std::fs::write(
        folder.path().join("Caddyfile"),
        shipped.replacen("{\n", &ports, 1).replace("gateway:8080", gateway),
    )
    .unwrap();
    let mut caddy = tools::command("caddy").unwrap();
    caddy.arg("run").current_dir(&folder).env("HOME", folder.path()).env("SSL_CERT_FILE", pebble.authority());
    caddy.env("FIRN_ACME_DIRECTORY", pebble.directory()).env("FIRN_PUBLIC_URL", format!("https://{OWN}"));
    let mut caddy = Process::spawn(caddy.env_remove("XDG_DATA_HOME").env_remove("XDG_CONFIG_HOME")).unwrap();
    for port in [pebble.http_port, pebble.tls_port] {
        await_port(&mut caddy, loopback(port)).unwrap();
    }
    (caddy, folder)
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs Pebble and caddy: run `cargo xtask test`"]
async fn only_registered_domains_get_a_certificate() {
    let pebble = Pebble::start(DAYS_90).await.unwrap();
    let app = TestApp::on(Backend::Sqlite).flags(&["--public-url", &format!("https://{OWN}")]).start().await;
    let (caddy, _folder) = caddy(&pebble, app.base.trim_start_matches("http://"));
    let api = client(&format!("https://{OWN}:{}", pebble.tls_port), &app.key, pebble.root.as_bytes());
    let [later, removed] = ["later.example.test", "removed.example.test"];
    assert!(shakes_hands(&on_host(&api, later)).await.is_err());
    eventually("the first certificate", async || shakes_hands(&api).await).await;
    for name in [later, removed] {
        api.post("/domains", json!({ "name": name })).await.expect(201);
    }
    api.delete(&format!("/domains/{removed}")).await.expect(204);
    assert!(shakes_hands(&on_host(&api, removed)).await.is_err());

    let longest = format!("{:a<8192}", "https://example.com/");
    api.shorten(json!({ "url": longest, "code": "long", "domain": later })).await;
    eventually("the later certificate", async || shakes_hands(&on_host(&api, later)).await).await;
    assert_eq!(on_host(&api, later).visit("long").await.expect(302).location(), longest);
    let plain =
        |path: &str| api.http.request(Method::GET, format!("http://{later}:{}/{path}", pebble.http_port));
    assert_eq!(Answer::to(plain("long").header("user-agent", BROWSER)).await.expect(302).location(), longest);
    assert_eq!(
        Answer::to(plain("app/keys?a")).await.expect(308).location(),
        format!("https://{OWN}/app/keys?a")
    );
    api.await_clicks("", 2).await;
    assert!(!pebble.process.output().contains(removed));
    assert!(!caddy.output().contains("\"remote"), "{}", caddy.output());
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs Pebble and caddy: run `cargo xtask test`"]
async fn a_visit_is_passed_on_once_and_without_what_the_visitor_claimed() {
    let (pebble, gateway) = (Pebble::start(DAYS_90).await.unwrap(), Upstream::start());
    let _caddy = caddy(&pebble, &loopback(gateway.port).to_string());
    let visitor =
        send(pebble.http_port, "GET /a", "X-Forwarded-For: 203.0.113.9\r\nCF-IPCountry: SE\r\n\r\n");
    let (head, mut connection) = gateway.next();
    assert!(head.contains("X-Forwarded-For: 127.0.0.1\r\n") && !head.contains("SE"), "{head}");
    connection.get_mut().write_all(b"HTTP/1.1 200 OK\r\ncontent-length: 0\r\n\r\n").unwrap();
    assert_eq!(status(visitor), "200");
    // It comes on a new connection, so Caddy has no reason to repeat it.
    let visitor = send(pebble.http_port, "GET /counted", "\r\n");
    drop(gateway.next());
    assert_eq!(status(visitor), "502");
    assert!(gateway.requests.try_recv().is_err(), "the visit was sent again");
}
