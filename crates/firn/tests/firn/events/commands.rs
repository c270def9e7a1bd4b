use firn_testbed::servers::{Receiver, Reply};
use firn_testbed::{Backend, Process, TestApp};
use serde_json::Value;

use super::{calling_loopback, click, events, shorten};

#[tokio::test]
async fn a_nightly_load_prints_each_click_once_and_a_follower_those_to_come() {
    let app = TestApp::start(Backend::Sqlite).await;
    let file = app.store.folder().join("clicks.cursor");
    let load = || {
        let lines = app.run(&["clicks", "--cursor-file", file.to_str().unwrap()]);
        Vec::from_iter(lines.lines().map(|line| serde_json::from_str::<Value>(line).unwrap()["code"].clone()))
    };
    for (code, count) in [("first", 1), ("second", 2)] {
        shorten(&app, code).await;
        app.visit(code).await;
        app.await_clicks("", count).await;
        assert_eq!([load(), load()], [vec![code], vec![]]);
    }

    let mut follower =
        Process::spawn(&mut app.command(&["clicks", "--follow", "--cursor-file", file.to_str().unwrap()]))
            .unwrap();
    app.visit("first").await;
    follower.await_line(r#""code":"first""#).unwrap();
    assert!(
        app.run_failing(&["clicks", "--cursor-file", file.to_str().unwrap()])
            .contains("another run is using")
    );
    follower.kill();
    assert_eq!(follower.output().lines().count(), 1);
    std::fs::write(&file, "damaged").unwrap();
    assert!(
        app.run_failing(&["clicks", "--cursor-file", file.to_str().unwrap()]).contains("cursor: expected")
    );
}

#[tokio::test]
async fn webhooks_conversions_and_shares_are_managed_from_the_command_line() {
    let (app, receiver) = (calling_loopback(Backend::Sqlite).start().await, Receiver::start());
    assert!(app.run(&["webhooks", "add", &receiver.url(), "--event", "link.created"]).starts_with("whsec_"));
    let id = app.get("/webhooks").await.text_at("/items/0/id");
    app.run(&["shorten", "example.com", "--code", "ad", "--track-conversions"]);
    events(&receiver, 1).await;
    assert!(app.run(&["webhooks", "test", &id]).contains("200"));
    receiver.answer_with(|_| Reply::status(500));
    assert!(app.run_failing(&["webhooks", "resend", &id, "p1"]).contains("it answered 500"));
    assert!(
        app.run(&["webhooks", "deliveries", &id]).contains("p2")
            && app.run(&["webhooks", "deliveries", &id, "p1"]).contains("sample")
    );
    assert!(app.run(&["webhooks", "rotate", &id]).starts_with("whsec_"));
    app.run(&["webhooks", "edit", &id, "--disabled", "--tag", "sale"]);
    assert!(app.run(&["webhooks"]).contains("admin turned it off"));
    app.run(&["webhooks", "remove", &id]);
    assert!(app.run(&["webhooks"]).starts_with("No webhooks"));

    let (key, token) = (app.run(&["keys", "create", "shop", "--scope", "convert"]), click(&app, "ad").await);
    assert!(app.run(&["keys"]).contains("convert"));
    let sale = [
        "sale",
        "--click",
        &token,
        "--external-id",
        "o1",
        "--amount",
        "4900",
        "--currency",
        "EUR",
        "--api-key",
        key.trim(),
    ];
    app.run(&[&["conversions", "add"], &sale[..]].concat());
    app.run(&["conversions", "refund", "o1", "--external-id", "r1", "--amount", "5"]);
    app.await_clicks("", 1).await;
    let report = app.run(&["stats", "ad"]);
    assert!(["100.0%", "48.95 EUR", "0.05 EUR"].iter().all(|figure| report.contains(figure)), "{report}");
    assert!(app.run(&["conversions", "stripe"]).contains("/api/v1/stats/stripe?workspace=default"));
    assert!(
        app.run(&["conversions", "stripe", "--secret", "whsec_0123456789abcdef"])
            .starts_with("Stripe is connected")
    );

    let url = app.run(&["shares", "add", "ad", "--expires-at", "7d"]);
    let reader = app.with_key(url.trim().split_once("#token=").unwrap().1);
    reader.await_clicks("", 1).await;
    let id = app.get("/shares").await.text_at("/items/0/id");
    assert!(app.run(&["shares"]).contains(&id));
    app.run(&["shares", "remove", &id]);
    reader.get("/stats").await.expect(401);
}
