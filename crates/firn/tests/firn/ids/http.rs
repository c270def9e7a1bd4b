use firn_core::UnixMillis;
use firn_core::snowflake::Layout;
use firn_testbed::{Backend, TestApp, on_both_stores};
use serde_json::json;

use super::{PORTS, await_id, ids_in, key_with, metric};

on_both_stores!(ids_are_rising_strings_that_carry_the_time);

async fn ids_are_rising_strings_that_carry_the_time(backend: Backend) {
    let app = TestApp::on(backend).flags(&PORTS).flags(&["--region", "5"]).start().await;
    let before = UnixMillis::now();
    let first = await_id(&app).await;
    let answer = app.post("/ids", json!({ "count": 10_000 })).await.expect(200);
    assert!(answer.json["ids"][0].is_string());
    let ids = ids_in(&answer);
    assert_eq!(ids.len(), 10_000);
    assert!(first.id < ids[0] && ids.is_sorted_by(|one, next| one < next));
    let last = Layout::DEFAULT.decode(ids[9999]);
    assert!(before <= first.timestamp && last.timestamp <= UnixMillis::now());
    assert_eq!((last.region, last.worker), (5, first.worker));
    assert_eq!(metric(&app.process, &["firn_ids_minted_total"]).await, 10_001.0);
    assert_eq!(metric(&app.process, &["firn_ids_refusals_total", "clock_behind"]).await, 0.0);
}

#[tokio::test]
async fn an_id_is_taken_apart_and_bad_input_is_named() {
    let app = TestApp::start(Backend::Sqlite).await;
    let parts = json!({
        "id": "104148763141017605", "base62": "7H09ny65zD", "timestamp": "2026-10-15T09:30:00.123Z",
        "region": 2, "worker": 17, "sequence": 5,
    });
    for id in ["104148763141017605", "7H09ny65zD"] {
        assert_eq!(app.get(&format!("/ids/{id}")).await.expect(200).json, parts);
    }
    app.get("/ids/9223372036854775808").await.expect_problem(422, "id: an ID is a whole number");
    app.get("/ids/-1").await.expect_problem(422, "'-' is not a Base62 digit");
    for count in [-1, 0, 10_001] {
        app.post("/ids", json!({ "count": count }))
            .await
            .expect_problem(422, "count: a call mints from 1 to 10,000");
    }
    app.post("/ids", json!({ "count": "2" })).await.expect_problem(422, "count");
    app.post("/ids", json!({ "number": 2 })).await.expect_problem(422, "number");
    app.get("/ids").await.expect_problem(405, "GET");
    app.get("/workers?cursor=x").await.expect_problem(422, "cursor");
}

#[tokio::test]
async fn decoding_needs_read_minting_write_and_the_workers_admin() {
    let app = TestApp::start(Backend::Sqlite).await;
    for (scope, statuses) in [("read", [200, 403, 403]), ("write", [200, 200, 403]), ("admin", [200; 3])] {
        let api = app.with_key(&key_with(&app, scope).await);
        let answers = [api.get("/ids/1").await, api.post("/ids", json!({})).await, api.get("/workers").await];
        assert_eq!(answers.map(|answer| answer.status), statuses, "{scope}");
    }
    app.with_key("wrong").post("/ids", json!({})).await.expect(401);
}
