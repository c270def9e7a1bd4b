//! The pages that stand before a link with a password or a click limit.

use firn_testbed::{Answer, Api, BROWSER, Backend, TestApp};
use reqwest::Method;
use serde_json::json;

use super::{PREVIEWER, get, share};

firn_testbed::on_both_stores!(
    whoever_is_taken_for_a_bot_gets_through_by_the_button,
    two_presses_of_one_button_arrive_and_count_once
);

const URL: &str = "https://example.com/secret";

/// Sends the page's form, as a browser would.
async fn press(api: &Api, code: &str, page: &Answer, agent: &str) -> Answer {
    let value_of = |name: &str| {
        page.text.split(&format!(r#"name="{name}" value=""#)).nth(1).unwrap().split('"').next().unwrap()
    };
    let form = format!(
        "firn_page={}&firn_referrer={}&password=right",
        value_of("firn_page"),
        value_of("firn_referrer")
    );
    let request = api.public(Method::POST, code).header("user-agent", agent).header("referer", &api.base);
    Answer::to(request.header("content-type", "application/x-www-form-urlencoded").body(form)).await
}

async fn whoever_is_taken_for_a_bot_gets_through_by_the_button(backend: Backend) {
    let app = TestApp::start(backend).await;
    for password in [None, Some("right")] {
        let code = app.shorten(json!({ "url": URL, "max_clicks": 1, "password": password })).await;
        let page = get(&app, &code, &[("user-agent", PREVIEWER)]).await.expect(200);
        assert_eq!(press(&app, &code, &page, PREVIEWER).await.expect(303).location(), URL);
        app.visit(&code).await.expect(410);
        assert_eq!(app.await_clicks(&format!("code={code}"), 1).await["clicks"], 1);
    }
}

async fn two_presses_of_one_button_arrive_and_count_once(backend: Backend) {
    let app = TestApp::start(backend).await;
    let code = app.shorten(json!({ "url": URL, "max_clicks": 1, "password": "right" })).await;
    let page = get(&app, &code, &[("referer", "https://news.example/a?b")]).await.expect(200);
    let other_page = app.visit(&code).await.expect(200);
    let (first, second) =
        tokio::join!(press(&app, &code, &page, BROWSER), press(&app, &code, &page, BROWSER));
    for answer in [first, second, press(&app, &code, &page, BROWSER).await] {
        assert_eq!(answer.expect(303).location(), URL);
    }
    press(&app, &code, &other_page, BROWSER).await.expect(410);

    // A later click shows that no other is still on its way.
    let later = app.shorten(json!({ "url": URL })).await;
    app.visit(&later).await.expect(302);
    app.await_clicks(&format!("code={later}"), 1).await;
    let stats = app.await_clicks(&format!("code={code}"), 1).await;
    assert_eq!((&stats["clicks"], share(&stats, "referrer", "news.example")), (&json!(1), 1));
}
