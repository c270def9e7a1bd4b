//! Templates, buttons, bots' networks and previews.

use firn_testbed::{BROWSER, Backend, on_both_stores};
use reqwest::Method;
use serde_json::json;

use super::{Site, bytes, picture};

on_both_stores!(
    a_template_is_filled_in_any_case_and_text_keeps_its_place,
    a_scanner_that_poses_as_chrome_spends_nothing,
    a_chat_gets_the_card_and_everyone_else_the_redirect
);

async fn a_template_is_filled_in_any_case_and_text_keeps_its_place(backend: Backend) {
    let site = Site::start(backend, &[]).await;
    site.run(&[
        "shorten",
        "https://example.com/board",
        "--code",
        "jira",
        "--template",
        "https://example.com/PROJ-{1}?all={path}",
    ]);
    for (path, url) in [
        ("jira", "https://example.com/board"),
        ("jira/", "https://example.com/board"),
        ("JIRA/12a", "https://example.com/PROJ-12a?all=12a"),
        ("jira/1/B?x=y", "https://example.com/PROJ-1?all=1%2FB&x=y"),
        (
            "jira/a&b=c%23d%2F%0D%0A@e",
            "https://example.com/PROJ-a%26b%3Dc%23d%2F%0D%0A%40e?all=a%26b%3Dc%23d%2F%0D%0A%40e",
        ),
    ] {
        assert_eq!(site.visit(path).await.expect(302).location(), url);
    }
    site.await_clicks("jira", 5).await;
    assert!(site.visit("-/preview/jira/7").await.text.contains("https://example.com/PROJ-7?all=7"));
    site.link("bad", json!({ "template": "https://{1}.example.com/" })).await.expect_problem(422, "host");
    site.link("round", json!({ "template": format!("https://{}/round/{{1}}", site.host) }))
        .await
        .expect_problem(422, "itself");
    // Its plain destination may use its own template.
    site.link(
        "find",
        json!({ "url": format!("https://{}/find/all", site.host), "template": "https://example.com/{1}" }),
    )
    .await
    .expect(201);
}

async fn a_scanner_that_poses_as_chrome_spends_nothing(backend: Backend) {
    let site = Site::start(backend, &[]).await;
    site.run(&["shorten", "https://example.com/secret", "--code", "once", "--confirm", "--max-clicks", "1"]);
    for method in [Method::GET, Method::HEAD, Method::GET] {
        assert!(!site.ask(method, "once", &[]).await.expect(200).text.contains("secret"));
    }
    assert_eq!(site.get("/links/once").await.json["used_clicks"], 0);
    assert_eq!(
        site.ask(Method::POST, "once", &[]).await.expect(303).location(),
        "https://example.com/secret"
    );
    site.visit("once").await.expect(410);
    site.ask(Method::POST, "once", &[]).await.expect(410);
    assert_eq!(site.await_clicks("once", 1).await["bots"], 0);
}

#[tokio::test]
async fn visits_from_a_named_network_count_as_bots_and_use_no_click() {
    let site = Site::start(
        Backend::Sqlite,
        &["--trusted-proxies", "127.0.0.1", "--bot-networks", "192.0.2.0/24,2001:db8::/32"],
    )
    .await;
    site.link("plain", json!({})).await.expect(201);
    site.link("once", json!({ "max_clicks": 1 })).await.expect(201);
    for (address, for_once) in [("192.0.2.7", 200), ("2001:db8::1", 200), ("198.51.100.1", 302)] {
        site.ask(Method::GET, "plain", &[("x-forwarded-for", address)]).await.expect(302);
        site.ask(Method::GET, "once", &[("x-forwarded-for", address)]).await.expect(for_once);
    }
    site.await_clicks("once", 1).await;
    assert_eq!(site.await_clicks("plain", 1).await["bots"], 2);
}

async fn a_chat_gets_the_card_and_everyone_else_the_redirect(backend: Backend) {
    let site = Site::start(backend, &[]).await;
    let file = site.file("wide.png", picture(1500, 500));
    site.run(&[
        "shorten",
        "https://example.com/post",
        "--code",
        "post",
        "--preview-title",
        "\"A\" <b>",
        "--preview-image",
        &file,
    ]);
    site.run(&["links", "edit", "post", "--preview-description", "Text & more"]);
    let as_agent = async |path, agent| site.ask(Method::GET, path, &[("user-agent", agent)]).await;
    let image = site.get("/links/post").await.text_at("/preview/image");
    for agent in [
        "Slackbot-LinkExpanding 1.0 (+https://api.slack.com/robots)",
        "WhatsApp/2.23.20.0",
        "facebookexternalhit/1.1",
    ] {
        let page = as_agent("post", agent).await.expect(200).text;
        for (name, text) in
            [("title", "&quot;A&quot; &lt;b&gt;"), ("description", "Text &amp; more"), ("image", &image)]
        {
            assert!(page.contains(&format!(r#"<meta property="og:{name}" content="{text}">"#)), "{page}");
        }
    }
    for agent in [BROWSER, "Mozilla/5.0 (compatible; Googlebot/2.1; +http://www.google.com/bot.html)"] {
        assert_eq!(as_agent("post", agent).await.expect(302).location(), "https://example.com/post");
    }
    let path = image.strip_prefix(&format!("https://{}/", site.host)).unwrap();
    let served = image::load_from_memory(&bytes(site.app.public(Method::GET, path)).await).unwrap();
    assert_eq!((served.width(), served.height()), (1200, 400));
    assert!(site.visit("robots.txt").await.text.contains("Allow: /-/images/"));

    site.app.patch(&site.on("/links/post"), json!({ "password": "sesame" })).await.expect(200);
    let page = as_agent("post", "Twitterbot/1.0").await.expect(200).text;
    assert!(page.contains("og:title") && !page.contains("example.com/post"), "{page}");
    site.app.patch(&site.on("/links/post"), json!({ "disabled": true })).await.expect(200);
    assert!(!as_agent("post", "Twitterbot/1.0").await.expect(410).text.contains("og:title"));
    super::upload(&site.app, Method::POST, "/images", "<svg/>")
        .await
        .expect_problem(422, "PNG, JPEG or WebP");
}

#[tokio::test]
async fn a_rule_can_ask_for_a_browser() {
    let site = Site::start(Backend::Sqlite, &[]).await;
    let rules =
        |name| json!({ "rules": [{ "url": "https://example.com/fox", "when": { "browser": [name] } }] });
    assert_eq!(site.link("a", rules("firefox")).await.text_at("/rules/0/when/browser/0"), "Firefox");
    let firefox = "Mozilla/5.0 (X11; Linux x86_64; rv:140.0) Gecko/20100101 Firefox/140.0";
    assert_eq!(
        site.ask(Method::GET, "a", &[("user-agent", firefox)]).await.location(),
        "https://example.com/fox"
    );
    assert_eq!(site.visit("a").await.location(), "https://example.com/");
    site.link("b", rules("Mosaic")).await.expect_problem(422, "Safari");
}
