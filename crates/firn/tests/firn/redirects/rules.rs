use std::collections::HashSet;

use firn_testbed::{Backend, TestApp};
use serde_json::json;

use super::{IPHONE, PAST, get, share};

firn_testbed::on_both_stores!(the_rule_that_takes_a_visit_is_its_variant);

const BEHIND_A_CDN: [&str; 4] = ["--trusted-proxies", "127.0.0.1", "--country-header", "CF-IPCountry"];

async fn the_rule_that_takes_a_visit_is_its_variant(backend: Backend) {
    let app = TestApp::on(backend).flags(&BEHIND_A_CDN).start().await;
    let rule =
        |name, when| json!({ "name": name, "url": format!("https://example.com/{name}"), "when": when });
    let rules = [
        rule("over", json!({ "to": PAST })),
        rule("app", json!({ "os": ["iOS"], "device": ["mobile"] })),
        rule("german", json!({ "language": ["de"] })),
        rule("austria", json!({ "country": ["AT"] })),
        rule("poster", json!({ "query": { "src": "poster" } })),
    ];
    let code = app
        .shorten(json!({ "url": "https://example.com/own", "rules": rules, "forward_query": false }))
        .await;
    for (query, headers, page) in [
        ("", &[("user-agent", IPHONE), ("accept-language", "de")][..], "app"),
        ("", &[("accept-language", "de-AT,en;q=0.5")], "german"),
        ("", &[("cf-ipcountry", "AT")], "austria"),
        ("?src=poster", &[], "poster"),
        ("?src=mail", &[("accept-language", "en,de;q=0.5"), ("cf-ipcountry", "CH")], "own"),
    ] {
        let answer = get(&app, &format!("{code}{query}"), headers).await.expect(302);
        assert_eq!(answer.location(), format!("https://example.com/{page}"));
    }
    let stats = app.await_clicks(&format!("code={code}"), 5).await;
    assert_eq!(["app", "german", "austria", "poster"].map(|name| share(&stats, "variant", name)), [1; 4]);
}

#[tokio::test]
async fn a_visitor_stays_on_one_side_of_a_split_across_a_restart() {
    let mut app = TestApp::on(Backend::Sqlite).flags(&BEHIND_A_CDN).start().await;
    let rules = json!([{ "name": "b", "url": "https://example.com/b", "percent": 50 }]);
    let code = app.shorten(json!({ "url": "https://example.com/a", "rules": rules })).await;
    // The second time, each visitor comes from another address in their own /64.
    let sides = async |app: &TestApp, device: u8| {
        let mut sides = Vec::new();
        for visitor in 0..40 {
            let address = format!("2001:db8:{visitor}::{device}");
            sides.push(get(app, &code, &[("x-forwarded-for", &address)]).await.location().to_owned());
        }
        sides
    };
    let first = sides(&app, 1).await;
    app.restart();
    assert_eq!(sides(&app, 2).await, first);
    assert_eq!(HashSet::<_>::from_iter(first).len(), 2);
}

#[tokio::test]
async fn a_country_header_from_a_stranger_does_not_count() {
    let app = TestApp::on(Backend::Sqlite).flags(&["--country-header", "CF-IPCountry"]).start().await;
    let rules = json!([{ "name": "at", "url": "https://example.com/at", "when": { "country": ["AT"] } }]);
    let code = app.shorten(json!({ "url": "https://example.com/own", "rules": rules })).await;
    assert_eq!(get(&app, &code, &[("cf-ipcountry", "AT")]).await.location(), "https://example.com/own");
    assert_eq!(share(&app.await_clicks(&format!("code={code}"), 1).await, "country", "AT"), 0);
}
