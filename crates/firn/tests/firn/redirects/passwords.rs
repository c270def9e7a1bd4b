use firn_testbed::{Answer, Api, BROWSER, Backend, TestApp};
use reqwest::Method;
use serde_json::json;

use super::{FUTURE, edit};

firn_testbed::on_both_stores!(a_password_link_redirects_and_counts_only_when_it_is_unlocked);

const URL: &str = "https://example.com/secret";

async fn post(api: &Api, path: &str, form: &str, from: &str) -> Answer {
    let request =
        api.public(Method::POST, path).header("user-agent", BROWSER).header("x-forwarded-for", from);
    Answer::to(request.header("content-type", "application/x-www-form-urlencoded").body(form.to_owned()))
        .await
}

async fn a_password_link_redirects_and_counts_only_when_it_is_unlocked(backend: Backend) {
    let app = TestApp::start(backend).await;
    let link = json!({ "url": URL, "password": "sésame & co", "redirect_status": 307, "max_clicks": 1 });
    let code = app.shorten(link).await;
    let form = app.visit(&code).await.expect(200);
    let wrong = post(&app, &code, "password=guess", "").await.expect(403);
    for page in [form, wrong] {
        assert!(page.text.contains(r#"type="password""#) && !format!("{page:?}").contains("secret"));
    }
    // A 307 would make the browser post the password to the destination.
    let right = post(&app, &format!("{code}?x=1"), "password=s%C3%A9same+%26+co", "").await.expect(303);
    assert_eq!((right.location(), right.header("cache-control")), (&*format!("{URL}?x=1"), "no-store"));
    app.visit(&code).await.expect(410);
    app.await_clicks(&format!("code={code}"), 1).await;
}

#[tokio::test]
async fn guessing_is_limited_for_each_address_and_link() {
    let flags = ["--password-limit", "2", "--trusted-proxies", "127.0.0.1"];
    let app = TestApp::on(Backend::Sqlite).flags(&flags).start().await;
    let code = app.shorten(json!({ "url": URL, "password": "right" })).await;
    for _ in 0..2 {
        post(&app, &code, "password=right", "203.0.113.9").await.expect(303);
        post(&app, &code, "password=wrong", "203.0.113.9").await.expect(403);
    }
    let refused = post(&app, &code, "password=right", "203.0.113.9").await.expect(429);
    assert!((1..=61).contains(&refused.header("retry-after").parse().unwrap()));
    post(&app, &code, "password=right", "203.0.113.10").await.expect(303);
}

#[tokio::test]
async fn a_bad_form_or_a_closed_link_is_not_unlocked() {
    let app = TestApp::start(Backend::Sqlite).await;
    let code = app.shorten(json!({ "url": URL, "password": "right" })).await;
    post(&app, &code, "other=right", "").await.expect(400);
    assert!(post(&app, &code, &"x".repeat(17_000), "").await.expect(413).text.contains("16 KiB"));
    edit(&app, &code, json!({ "starts_at": FUTURE })).await;
    post(&app, &code, "password=right", "").await.expect(404);
}
