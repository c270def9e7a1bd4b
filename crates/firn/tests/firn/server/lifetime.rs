use std::fs;
use std::io::{Read, Write};
use std::os::unix::fs::PermissionsExt;

use firn_testbed::{Answer, Api, Backend, Process, Signal, TestApp, eventually, program};
use reqwest::Method;
use serde_json::json;

use super::serve;

#[tokio::test]
async fn a_first_start_makes_a_key_that_the_commands_find_and_a_click_shows_in_the_stats() {
    let home = tempfile::tempdir().unwrap();
    let start = || {
        let mut process =
            Process::spawn(program("firn").args(["serve", "--listen", "127.0.0.1:0"]).current_dir(&home))
                .unwrap();
        (process.await_ready().unwrap(), process)
    };
    let (base, first) = start();
    let file = home.path().join("firn-data/admin.key");
    let key = fs::read_to_string(&file).unwrap();
    assert!(first.output().contains(&key));
    assert_eq!(fs::metadata(&file).unwrap().permissions().mode() & 0o777, 0o600);

    let run = |arguments: &[&str]| {
        let output =
            program("firn").args(arguments).env("FIRN_SERVER", &base).current_dir(&home).output().unwrap();
        String::from_utf8(output.stdout).unwrap()
    };
    assert_eq!(run(&["shorten", "https://example.com/", "--code", "first"]), format!("{base}/first\n"));
    let api = Api::new(&base, key.trim());
    api.visit("first").await.expect(302);
    api.await_clicks("code=first", 1).await;
    assert_eq!(
        serde_json::from_str::<serde_json::Value>(&run(&["stats", "first", "--json"])).unwrap()["clicks"],
        1
    );

    drop(first);
    let (base, second) = start();
    assert!(!second.output().contains(key.trim()), "the key is shown once");
    Api::new(&base, key.trim()).get("/links/first").await.expect(200);
}

#[tokio::test]
async fn a_secret_can_come_from_a_file_and_an_empty_variable_is_unset() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("secret");
    fs::write(&file, "from-a-file\r\n").unwrap();
    let mut command = serve(folder.path());
    let mut process = Process::spawn(
        command.env("FIRN_ADMIN_KEY_FILE", file).envs([("FIRN_ADMIN_KEY", ""), ("FIRN_PUBLIC_URL", "")]),
    )
    .unwrap();
    Api::new(&process.await_ready().unwrap(), "from-a-file").get("/me").await.expect(200);
    assert!(!folder.path().join("admin.key").exists());
    let mut help =
        Process::spawn(command.arg("--help").env("FIRN_BROKER", "amqp://u:from-a-variable@h")).unwrap();
    help.await_exit().unwrap();
    let help = help.output();
    assert!(help.contains("FIRN_DATA_DIR") && !help.contains("from-a-"), "{help}");
}

#[tokio::test]
async fn health_answers_head_as_it_answers_get() {
    let app = TestApp::start(Backend::Sqlite).await;
    for path in ["healthz", "readyz"] {
        let get = Answer::to(app.public(Method::GET, path)).await.expect(200);
        let head = Answer::to(app.public(Method::HEAD, path)).await.expect(200);
        let lengths: Vec<_> = head.headers.get_all("content-length").iter().collect();
        assert_eq!((lengths, head.text.as_str()), (vec![&get.headers["content-length"]], ""));
    }
}

#[tokio::test]
async fn a_signal_turns_readiness_off_finishes_requests_and_stores_the_last_clicks() {
    for signal in [Signal::TERM, Signal::INT] {
        let mut app = TestApp::on(Backend::Sqlite).flags(&["--drain-delay", "2s"]).start().await;
        app.shorten(json!({ "url": "https://example.com/", "code": "docs" })).await;
        let body = json!({ "url": "https://example.com/", "code": "in-flight" }).to_string();
        let mut slow = std::net::TcpStream::connect(app.base.trim_start_matches("http://")).unwrap();
        let head = format!(
            "POST /api/v1/links HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer {}\r\nConnection: close",
            app.key
        );
        write!(slow, "{head}\r\nContent-Length: {}\r\n\r\n", body.len()).unwrap();

        app.process.signal(signal);
        eventually("readiness to go", async || {
            (app.visit("readyz").await.status == 503).then_some(()).ok_or(())
        })
        .await;
        app.visit("docs").await.expect(302);
        let fresh = || Api::new(&app.base, "").public(Method::GET, "healthz");
        eventually("the port to close", async || {
            Answer::try_to(fresh().timeout(std::time::Duration::from_millis(500))).await.err().ok_or(())
        })
        .await;
        let mut answer = String::new();
        slow.write_all(body.as_bytes()).and_then(|()| slow.read_to_string(&mut answer)).unwrap();
        assert!(answer.starts_with("HTTP/1.1 201"), "{answer}");

        assert!(app.process.await_exit().unwrap().success());
        assert_eq!(
            fs::read_dir(app.store.folder().join("journal")).unwrap().count(),
            0,
            "the journal was shipped"
        );
        app.restart();
        app.await_clicks("code=docs", 1).await;
        app.visit("in-flight").await.expect(302);
    }
}

#[tokio::test]
async fn a_visit_that_arrives_during_a_pause_is_answered_afterwards() {
    let mut app = TestApp::start(Backend::Sqlite).await;
    let code = app.shorten(json!({ "url": "https://example.com/" })).await;
    let mut visitor = std::net::TcpStream::connect(app.base.trim_start_matches("http://")).unwrap();
    // Long enough for the server to accept the connection, and then for actix's own limit to pass.
    std::thread::sleep(std::time::Duration::from_secs(2));
    app.process.signal(Signal::STOP);
    std::thread::sleep(std::time::Duration::from_secs(6));
    write!(visitor, "GET /{code} HTTP/1.1\r\nHost: localhost\r\n\r\n").unwrap();
    app.process.signal(Signal::CONT);
    let mut status = [0; 12];
    visitor.read_exact(&mut status).unwrap();
    assert_eq!(str::from_utf8(&status), Ok("HTTP/1.1 302"));
}
