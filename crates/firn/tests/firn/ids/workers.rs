use std::time::Duration;

use firn_core::UnixMillis;
use firn_core::snowflake::{Node, WorkerRow};
use firn_store::Swap;
use firn_testbed::{Backend, Signal, TestApp, TestStore, on_both_stores};
use serde_json::json;

use super::await_id;

on_both_stores!(
    after_a_kill_another_number_is_used_at_once_and_a_wild_one_is_set_aside,
    a_fixed_number_is_reused_only_beyond_what_was_reserved,
);

async fn after_a_kill_another_number_is_used_at_once_and_a_wild_one_is_set_aside(backend: Backend) {
    let store = TestStore::private(backend).await;
    let wild = WorkerRow::unused(Node(0)).vacated("2090-01-01T00:00:00Z".parse().unwrap());
    assert_eq!(store.open().await.workers.swap(&wild).await.unwrap(), Swap::Done);
    // Four numbers, and a lease that outlasts the test.
    let mut app = TestApp::on(backend).flags(&["--region-bits", "8", "--worker-lease", "1h"]).start_on(store);
    let mut numbers = Vec::new();
    for _ in 0..3 {
        let id = app.post("/ids", json!({})).await.expect(200).text_at("/ids/0");
        numbers.push(app.get(&format!("/ids/{id}")).await.json["worker"].as_u64().unwrap());
        app.restart();
    }
    numbers.sort_unstable();
    assert_eq!(numbers, [1, 2, 3]);
    app.post("/ids", json!({})).await.expect_problem(503, "all 4 worker numbers of region 0 are taken");

    let first = app.get("/workers?limit=3").await.expect(200);
    let set_aside = json!({
        "region": 0, "worker": 0, "state": "set_aside", "holder": null, "lease_expires_at": null,
        "reserved_until": "2090-01-01T00:00:00Z",
    });
    assert_eq!(first.json["items"][0], set_aside);
    let rest = app.get(&format!("/workers?cursor={}", first.text_at("/next_cursor"))).await.json;
    assert_eq!((&rest["items"][0]["worker"], &rest["next_cursor"]), (&json!(3), &json!(null)));
}

async fn a_fixed_number_is_reused_only_beyond_what_was_reserved(backend: Backend) {
    let mut app =
        TestApp::on(backend).private().flags(&["--worker-id", "9", "--worker-lease", "3s"]).start().await;
    let store = app.store.open().await;
    let row = async || store.workers.all().await.unwrap().remove(0);
    await_id(&app).await;
    app.process.kill();
    let reserved_until = row().await.reserved_until;
    app.restart();
    let last = await_id(&app).await;
    assert!(last.worker == 9 && last.timestamp >= reserved_until, "{last:?} is before {reserved_until}");

    app.process.signal(Signal::TERM);
    assert!(app.process.await_exit().unwrap().success());
    let handed_back = row().await;
    assert_eq!(
        (handed_back.holder, handed_back.reserved_until),
        (None, last.timestamp + Duration::from_millis(1))
    );
}

/// SQLite has no second process.
mod together {
    mod on_cql {
        use super::super::*;

        #[tokio::test]
        #[ignore = "needs a CQL server: run `cargo xtask test`"]
        async fn the_second_process_with_a_fixed_number_says_who_holds_it_and_mints_only_after_it() {
            let settings =
                TestApp::on(Backend::Cql).private().flags(&["--worker-id", "1", "--worker-lease", "1h"]);
            let mut first = settings.clone().start().await;
            let (second, api) = settings.launch(&first.store, &first.key);
            let holder = format!("(process {})", first.process.id());
            let refusal =
                api.post("/ids", json!({})).await.expect_problem(503, "worker 1 of region 0 is held by");
            assert!(refusal.text.contains(&holder) && second.output().contains(&holder));
            assert!(!api.visit("readyz").await.expect(503).text.contains(&holder));

            let (last, stopped_at) = (await_id(&first).await, UnixMillis::now());
            first.process.signal(Signal::TERM);
            let next = await_id(&api).await;
            assert!(next.worker == 1 && next.id > last.id && next.timestamp >= stopped_at);
        }
    }
}
