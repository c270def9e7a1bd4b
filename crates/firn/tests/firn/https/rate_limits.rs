//! An authority that is down, and then at its rate limit. Pebble has no such limits, so this one is scripted.

use std::io::{Read, Write};

use firn_testbed::servers::{free_port, loopback};
use firn_testbed::{Backend, TestApp, eventually};
use serde_json::{Value, json};

use super::OWN;
use crate::cluster::upstream::Upstream;

fn answer(authority: &Upstream, expected: &str, status: &str, body: Value) {
    let (head, mut stream) = authority.next();
    assert!(head.starts_with(expected), "{head}");
    let length = head.lines().find_map(|line| line.strip_prefix("content-length: ")?.parse().ok());
    stream.read_exact(&mut vec![0; length.unwrap_or(0)]).unwrap();
    let body = body.to_string();
    let headers = format!("connection: close\r\nreplay-nonce: once\r\ncontent-length: {}", body.len());
    write!(stream.get_mut(), "HTTP/1.1 {status}\r\n{headers}\r\n\r\n{body}").unwrap();
}

#[tokio::test(flavor = "multi_thread")]
async fn an_outage_is_waited_out_and_a_rate_limit_is_obeyed_through_a_restart() {
    let authority = Upstream::start();
    let url = |path: &str| format!("http://{}/{path}", loopback(authority.port));
    let flags = [
        "--https",
        OWN,
        "--https-listen",
        &loopback(free_port()).to_string(),
        "--acme-directory",
        &url("dir"),
    ];
    let mut app = TestApp::on(Backend::Sqlite).flags(&flags).start().await;

    drop(authority.next());
    assert!(app.process.await_line("could not get a certificate").unwrap().contains("could not be asked"));
    let directory =
        json!({ "newNonce": url("nonce"), "newAccount": url("account"), "newOrder": url("order") });
    answer(&authority, "GET /dir", "200 OK", directory);
    answer(&authority, "HEAD /nonce", "200 OK", Value::Null);
    let problem = json!({ "type": "urn:ietf:params:acme:error:rateLimited", "detail": "too many accounts", "status": 429 });
    answer(&authority, "POST /account", "429 Too Many Requests\r\nretry-after: 86400", problem);
    app.process.await_line("rate limit is reached. It said: too many accounts").unwrap();

    let database = rusqlite::Connection::open(app.store.folder().join("firn.db")).unwrap();
    let stored = eventually("the pause to be stored", async || {
        let sql =
            "SELECT record FROM records WHERE kind = 'certificate' AND record LIKE '%too many accounts%'";
        database.query_row(sql, [], |row| row.get::<_, String>(0))
    });
    let retry_at = serde_json::from_str::<Value>(&stored.await).unwrap()["trouble"]["retry_at"].take();
    let wait = jiff::Timestamp::now().duration_until(retry_at.as_str().unwrap().parse().unwrap());
    assert_eq!(wait.as_hours(), 23);
    app.restart();
    assert!(authority.requests.recv_timeout(std::time::Duration::from_secs(3)).is_err(), "it asked again");
}
