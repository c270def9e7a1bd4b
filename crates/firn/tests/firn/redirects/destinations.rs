use firn_testbed::{Backend, TestApp};
use reqwest::Method;
use serde_json::json;

use super::{ask, destination_of, edit, get};

firn_testbed::on_both_stores!(
    a_destination_is_not_mangled,
    a_visit_right_after_an_edit_lands_on_the_new_page
);

async fn a_destination_is_not_mangled(backend: Backend) {
    let app = TestApp::on(backend).flags(&["--allow-schemes", "market,tel"]).start().await;
    let longest = format!("https://example.com/{}", "x".repeat(8192 - 20));
    for (given, expected) in [
        ("https://example.com/find?red+blue", None),
        ("https://example.com/annual%20plan.pdf", None),
        ("https://example.com/a%20b?x=1%262", None),
        ("market://details?id=com.example.notes", None),
        ("tel:+1-202-555-0142", None),
        (&longest, None),
        ("https://example.com/annual plan.pdf", Some("https://example.com/annual%20plan.pdf")),
        ("https://café.example.com/", Some("https://xn--caf-dma.example.com/")),
        ("example.com/pricing", Some("https://example.com/pricing")),
        ("  https://example.com/menu \n", Some("https://example.com/menu")),
    ] {
        let code = app.shorten(json!({ "url": given })).await;
        // The second visit is answered from the cache.
        for _ in 0..2 {
            assert_eq!(destination_of(&app, &code).await, expected.unwrap_or(given));
        }
    }
}

async fn a_visit_right_after_an_edit_lands_on_the_new_page(backend: Backend) {
    let app = TestApp::start(backend).await;
    let code = app.shorten(json!({ "url": "https://example.com/0" })).await;
    for round in 0..20 {
        for _ in 0..2 {
            let answer = app.visit(&code).await.expect(302);
            let expected = format!("https://example.com/{round}");
            assert_eq!((answer.location(), answer.header("cache-control")), (&*expected, "no-store"));
        }
        edit(&app, &code, json!({ "url": format!("https://example.com/{}", round + 1) })).await;
    }
}

#[tokio::test]
async fn a_query_is_forwarded_unless_the_link_says_not_to() {
    let app = TestApp::start(Backend::Sqlite).await;
    let guide = app.shorten(json!({ "url": "https://example.com/guide?v=2#install" })).await;
    let forwarded = destination_of(&app, &format!("{guide}?ref=mail&v=3&qr&fbclid=Ab1_cD2")).await;
    assert_eq!(forwarded, "https://example.com/guide?v=2&ref=mail&fbclid=Ab1_cD2#install");

    let url = "https://example.com/?utm_source=flyer";
    let flyer = app.shorten(json!({ "url": url, "forward_query": false })).await;
    assert_eq!(destination_of(&app, &format!("{flyer}?utm_source=mailer&x=1")).await, url);
}

#[tokio::test]
async fn a_link_chooses_its_status_and_head_answers_alike() {
    let app = TestApp::start(Backend::Sqlite).await;
    let kept = "private, max-age=60";
    for (status, keeping, posted) in
        [(301, kept, 405), (302, "no-store", 405), (307, "no-store", 307), (308, kept, 308)]
    {
        let code = app.shorten(json!({ "url": "https://example.com/", "redirect_status": status })).await;
        for method in [Method::GET, Method::HEAD] {
            let answer = ask(&app, method, &code, &[]).await.expect(status);
            let seen = (answer.location(), answer.header("cache-control"), &*answer.text);
            assert_eq!(seen, ("https://example.com/", keeping, ""));
        }
        ask(&app, Method::POST, &code, &[]).await.expect(posted);
    }
}

#[tokio::test]
async fn line_breaks_never_reach_a_header() {
    let app = TestApp::start(Backend::Sqlite).await;
    let link = json!({ "url": "https://example.com/a\r\nSet-Cookie:x=1", "forward_path": true });
    let code = app.shorten(link).await;
    let answer =
        get(&app, &format!("{code}/%0D%0ASet-Cookie:y=1?z=%0D%0ASet-Cookie:z=1"), &[]).await.expect(302);
    let expected = "https://example.com/aSet-Cookie:x=1/%0D%0ASet-Cookie:y=1?z=%0D%0ASet-Cookie:z=1";
    assert_eq!((answer.location(), answer.header("set-cookie")), (expected, ""));
}
