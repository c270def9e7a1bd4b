//! The shipped settings for other proxies, in those proxies.

use std::fs;
use std::io::{BufRead, Write};

use firn_testbed::servers::{await_port, free_port, loopback, tools};
use firn_testbed::{Process, eventually, workspace_root};

use super::upstream::{Upstream, read_until, send, status};

const KEPT_OPEN: &[u8] = b"HTTP/1.1 200 OK\r\ncontent-length: 0\r\n\r\n";

fn shipped(name: &str) -> String {
    fs::read_to_string(workspace_root().join("deploy/proxies").join(name)).unwrap()
}

/// `query` is what a replica gets for `?a=1;2`.
fn passes_each_visit_on_once_and_whole(port: u16, replica: &Upstream, query: &str) {
    let client = send(port, "GET /docs//a/../b?a=1;2", "\r\n");
    let (head, mut first) = replica.next();
    assert!(head.starts_with(&format!("GET /docs//a/../b?{query} HTTP/1.1")), "{head}");
    first.get_mut().write_all(KEPT_OPEN).unwrap();
    assert_eq!(status(client), "200");

    let client = send(port, "GET /counted", "\r\n");
    assert!(first.fill_buf().unwrap().is_empty(), "it is reused for {}", read_until(&mut first, "\r\n"));
    drop(replica.next());
    assert_eq!(status(client), "502");
    assert!(replica.requests.try_recv().is_err(), "the visit was sent again");
}

#[tokio::test]
#[ignore = "needs traefik: run `cargo xtask test`"]
async fn with_traefik_a_visit_arrives_once_and_whole() {
    let (folder, port, replica) = (tempfile::tempdir().unwrap(), free_port(), Upstream::start());
    let routes = format!(
        "http:\n  routers: {{all: {{rule: 'PathPrefix(`/`)', service: firn}}}}\n  \
         services: {{firn: {{loadBalancer: {{servers: [{{url: 'http://{}'}}]}}}}}}\n",
        loopback(replica.port)
    );
    let settings = shipped("traefik.yml")
        .replace("  web:\n", &format!("  web:\n    address: {}\n", loopback(port)))
        .replace("  websecure:\n", &format!("  websecure:\n    address: {}\n", loopback(free_port())))
        + "providers: {file: {filename: routes.yml}}\nglobal: {checkNewVersion: false, sendAnonymousUsage: false}\n";
    fs::write(folder.path().join("routes.yml"), routes)
        .and(fs::write(folder.path().join("traefik.yml"), settings))
        .unwrap();
    let mut traefik = Process::spawn(
        tools::command("traefik").unwrap().arg("--configFile=traefik.yml").current_dir(&folder),
    )
    .unwrap();
    await_port(&mut traefik, loopback(port)).unwrap();
    // It answers 404 until it has read its routes.
    eventually("the route", async || {
        let _client = send(port, "HEAD /", "\r\n");
        replica.requests.recv_timeout(std::time::Duration::from_secs(2)).map(drop)
    })
    .await;
    passes_each_visit_on_once_and_whole(port, &replica, "a=1%3B2");
}

#[test]
#[ignore = "needs caddy: run `cargo xtask test`"]
fn with_caddy_a_visit_arrives_once_and_whole_and_its_address_is_not_logged() {
    let (folder, port, replica) = (tempfile::tempdir().unwrap(), free_port(), Upstream::start());
    let settings = shipped("Caddyfile")
        .replacen("{\n", "{\n\tadmin off\n\tdefault_bind 127.0.0.1\n", 1)
        .replace("go.example.com", &format!("http://:{port}"))
        .replace("127.0.0.1:8080", &loopback(replica.port).to_string());
    fs::write(folder.path().join("Caddyfile"), settings).unwrap();
    let mut caddy = tools::command("caddy").unwrap();
    let mut caddy = Process::spawn(caddy.arg("run").current_dir(&folder).env("HOME", folder.path())).unwrap();
    await_port(&mut caddy, loopback(port)).unwrap();
    passes_each_visit_on_once_and_whole(port, &replica, "a=1;2");
    let error = caddy.await_line("http.log.error").unwrap();
    assert!(!error.contains("remote_ip"), "{error}");
}
