use firn_testbed::{Api, Backend, TestApp};
use futures_util::future::join_all;
use reqwest::Method;
use serde_json::json;

use super::{PREVIEWER, ask, destination_of, edit};

firn_testbed::on_both_stores!(
    of_200_parallel_visits_exactly_the_limit_are_redirected,
    only_a_person_uses_a_one_time_link_up,
    usage_starts_with_the_limit_and_outlives_edits_and_restarts,
);

const URL: &str = "https://example.com/secret";

/// On CQL they are spread over three replicas.
async fn of_200_parallel_visits_exactly_the_limit_are_redirected(backend: Backend) {
    let app = TestApp::start(backend).await;
    let code = app.shorten(json!({ "url": URL, "max_clicks": 10 })).await;
    let more = if backend == Backend::Cql { 2 } else { 0 };
    let others: Vec<_> = (0..more).map(|_| TestApp::on(backend).launch(&app.store, &app.key)).collect();
    let replicas: Vec<&Api> = others.iter().map(|(_, api)| api).chain([&*app]).collect();
    let answers = join_all(replicas.iter().cycle().take(200).map(|replica| replica.visit(&code))).await;
    let count = |status| answers.iter().filter(|answer| answer.status == status).count();
    assert_eq!([302, 410].map(count), [10, 190]);
    app.await_clicks(&format!("code={code}"), 10).await;
}

async fn only_a_person_uses_a_one_time_link_up(backend: Backend) {
    let app = TestApp::start(backend).await;
    let code = app.shorten(json!({ "url": URL, "max_clicks": 1, "redirect_status": 301 })).await;
    for (method, headers) in [
        (Method::GET, &[("user-agent", PREVIEWER)][..]),
        (Method::GET, &[("user-agent", PREVIEWER)]),
        (Method::GET, &[("sec-purpose", "prefetch;prerender")]),
        (Method::GET, &[("x-moz", "prefetch")]),
        (Method::HEAD, &[]),
    ] {
        let neutral = ask(&app, method, &code, headers).await.expect(200);
        assert!(!format!("{neutral:?}").contains("secret"), "{neutral:?}");
    }
    let answer = app.visit(&code).await.expect(301);
    assert_eq!((answer.location(), answer.header("cache-control")), (URL, "no-store"));
    ask(&app, Method::HEAD, &code, &[]).await.expect(410);
    app.visit(&code).await.expect(410);
    assert_eq!(app.get(&format!("/links/{code}")).await.expect(200).text_at("/state"), "spent");
}

async fn usage_starts_with_the_limit_and_outlives_edits_and_restarts(backend: Backend) {
    let mut app = TestApp::start(backend).await;
    let code = app.shorten(json!({ "url": URL, "fallback_url": "https://example.com/late" })).await;
    app.visit(&code).await.expect(302);
    for limit in [1, 2] {
        edit(&app, &code, json!({ "max_clicks": limit })).await;
        assert_eq!(destination_of(&app, &code).await, URL);
        assert_eq!(destination_of(&app, &code).await, "https://example.com/late");
    }
    app.restart();
    assert_eq!(destination_of(&app, &code).await, "https://example.com/late");
}
