mod collisions;

use firn_core::Code;
use firn_store::codes::Shelf;
use firn_testbed::{Api, Backend, TestApp, eventually, on_both_stores};
use serde_json::{Value, json};

use super::{PORTS, metric};

on_both_stores!(a_crash_wastes_the_block_and_the_range_and_reuses_neither);

async fn link_by(api: &Api, strategy: impl Into<Value>) -> Value {
    let body = json!({ "url": "https://example.com/", "strategy": strategy.into() });
    api.post("/links", body).await.expect(201).json
}

async fn code_by(api: &Api, strategy: impl Into<Value>) -> String {
    link_by(api, strategy).await["code"].as_str().unwrap().into()
}

async fn await_depth(app: &TestApp, wanted: f64) {
    eventually("the pool to fill", async || {
        let depth = metric(&app.process, &["firn_codes_pool_depth"]).await;
        if depth == wanted { Ok(()) } else { Err(depth) }
    })
    .await;
}

#[tokio::test]
async fn a_strategy_is_chosen_for_the_server_or_for_one_link() {
    let flags = ["--code-strategy", "counter", "--code-length", "9"];
    let app = TestApp::on(Backend::Sqlite).flags(&PORTS).flags(&flags).start().await;
    assert_eq!(metric(&app.process, &["firn_codes_pool_depth"]).await, 0.0);
    // The pool is empty, so its code is drawn.
    for (strategy, length) in [(None, 6), (Some("counter"), 6), (Some("random"), 9), (Some("pool"), 9)] {
        let code = code_by(&app, strategy).await;
        assert!(
            code.len() == length && code.bytes().all(|byte| byte.is_ascii_alphanumeric()),
            "{strategy:?}: {code}"
        );
        app.visit(&code).await.expect(302);
    }
    let link = link_by(&app, "snowflake").await;
    assert_eq!(link["code"], link["id"].as_str().unwrap().parse::<firn_core::Id>().unwrap().base62());
    assert_eq!(app.shorten(json!({ "url": "https://example.com/", "max_clicks": 1 })).await.len(), 12);

    // Being asked has woken the pool: four shelves and one claimed block.
    await_depth(&app, 2500.0).await;
    code_by(&app, "pool").await;
    await_depth(&app, 2499.0).await;
}

async fn a_crash_wastes_the_block_and_the_range_and_reuses_neither(backend: Backend) {
    let mut app =
        TestApp::on(backend).private().flags(&PORTS).flags(&["--code-strategy", "pool"]).start().await;
    await_depth(&app, 2500.0).await;
    let registry = app.store.open().await.registry;
    let shelved = async || -> Vec<Code> {
        registry.all::<Shelf>().await.unwrap().into_iter().flat_map(|shelf| shelf.codes).collect()
    };
    let left_on_shelves = shelved().await;
    let before = [code_by(&app, "pool").await, code_by(&app, "counter").await];
    assert!(!left_on_shelves.contains(&before[0].parse().unwrap()));
    // Free again, so that nothing but the strategy keeps it from being reused.
    for code in &before {
        app.delete(&format!("/links/{code}?purge=true")).await.expect(204);
    }

    app.restart();
    await_depth(&app, 2500.0).await;
    let pooled: Code = code_by(&app, "pool").await.parse().unwrap();
    assert!(left_on_shelves.contains(&pooled) && !shelved().await.contains(&pooled));
    let counter = firn_store::codes::Counter::read(&registry).await.unwrap().unwrap().record;
    let permutation = firn_core::snowflake::Permutation::new(&counter.key);
    assert_eq!(
        [&before[1], &code_by(&app, "counter").await],
        [&permutation.text(0), &permutation.text(10_000)]
    );
}
