//! One key's work delays no other key, and ends with its client or its key.

use std::time::Duration;

use firn_testbed::{Answer, Api, Backend, TestApp, on_both_stores, unique};
use reqwest::Method;
use serde_json::json;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::net::TcpStream;

on_both_stores!(
    slow_uploads_shut_out_no_other_key_and_end_with_their_own,
    an_upload_whose_client_has_left_is_not_imported
);

/// A request that has sent `sent`, of a body of `length` bytes.
async fn begin(api: &Api, path: &str, length: u64, sent: &str) -> TcpStream {
    let mut stream = TcpStream::connect(api.base.trim_start_matches("http://")).await.unwrap();
    let head = format!("POST /api/v1{path} HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer {}\r\n", api.key);
    stream.write_all(format!("{head}Content-Length: {length}\r\n\r\n{sent}").as_bytes()).await.unwrap();
    stream
}

async fn status(stream: TcpStream) -> u16 {
    let mut line = String::new();
    BufReader::new(stream).read_line(&mut line).await.unwrap();
    line[9..12].parse().unwrap()
}

async fn new_key(app: &TestApp) -> (Api, String) {
    let made = app.post("/keys", json!({ "name": "script" })).await.expect(201);
    (app.with_key(&made.text_at("/key")), made.text_at("/id"))
}

fn one_link(code: &str) -> String {
    format!("code,url\n{code},https://example.com/\n")
}

async fn import(api: &Api, code: &str) -> Answer {
    Answer::to(api.request(Method::POST, "/import").body(one_link(code))).await
}

async fn slow_uploads_shut_out_no_other_key_and_end_with_their_own(backend: Backend) {
    let app = TestApp::start(backend).await;
    let ((greedy, id), (other, _)) = (new_key(&app).await, new_key(&app).await);
    let mut slow = Vec::new();
    for path in ["/import", "/links"].repeat(40) {
        slow.push(begin(&greedy, path, 1000, " ").await);
    }
    // By now they count as slow.
    tokio::time::sleep(Duration::from_secs(4)).await;
    let link = json!({ "url": "https://example.com/" });
    greedy.post("/links", link.clone()).await.expect_problem(503, "of this key");
    other.shorten(link).await;
    assert_eq!(import(&other, &unique("other")).await.expect(200).json["created"], 1);

    app.delete(&format!("/keys/{id}")).await.expect(204);
    for upload in slow {
        assert_eq!(status(upload).await, 401);
    }
}

async fn an_upload_whose_client_has_left_is_not_imported(backend: Backend) {
    let (app, code) = (TestApp::start(backend).await, unique("left"));
    let in_the_way = [begin(&app, "/import", 1000, " ").await, begin(&app, "/import", 1000, " ").await];
    tokio::time::sleep(Duration::from_secs(1)).await;
    let mut waiting = begin(&app, "/import", one_link(&code).len() as u64, &one_link(&code)).await;
    waiting.shutdown().await.unwrap();
    assert_eq!(status(waiting).await, 408);
    drop(in_the_way);
    assert_eq!(import(&app, &code).await.expect(200).json["created"], 1);
}

#[tokio::test]
async fn an_upload_that_cannot_fit_is_refused_before_it_is_sent() {
    let app = TestApp::start(Backend::Sqlite).await;
    assert_eq!(status(begin(&app, "/import", (4 << 30) + 1, "").await).await, 413);
}

#[tokio::test]
async fn an_admin_who_has_spent_the_rate_limit_can_still_revoke() {
    let app = TestApp::on(Backend::Sqlite).flags(&["--rate-limit", "1"]).start().await;
    let (script, _) = new_key(&app).await;
    app.get("/me").await.expect(429);
    app.run(&["keys", "revoke", "script"]);
    script.get("/me").await.expect(401);
}
