use std::time::Duration;

use firn_core::conversion::ClickToken;
use firn_core::{Domain, LinkKey, UnixMillis};
use firn_testbed::{Answer, Api, BROWSER, Backend, TestApp, on_both_stores};
use futures_util::future::join_all;
use reqwest::Method;
use serde_json::json;

use super::{click, convert, tracked_link, workspace};

on_both_stores!(sales_and_refunds_count_once_for_the_click_that_brought_the_customer);

const DAY: Duration = Duration::from_secs(24 * 3600);

async fn old_token(app: &TestApp, code: &str, at: UnixMillis) -> String {
    let key = LinkKey { domain: Domain::Default, code: code.parse().unwrap() };
    let link = app.store.open().await.links.get(&key).await.unwrap().unwrap();
    ClickToken { link: link.id, at, serial: 0, variant: "" }.sign(&link.token_key.unwrap())
}

async fn results(api: &Api, query: &str) -> String {
    let report = api.get(&format!("/stats?{query}")).await.expect(200).json;
    format!("{} {}", report["conversions"], report["revenue"]).replace('"', "")
}

async fn sales_and_refunds_count_once_for_the_click_that_brought_the_customer(backend: Backend) {
    let app = TestApp::start(backend).await;
    let (api, theirs) = (workspace(&app).await, workspace(&app).await);
    let (first, second) =
        (tracked_link(&api, json!({ "tags": ["ads"] })).await, tracked_link(&api, json!({})).await);
    let made = api.post("/keys", json!({ "name": "shop", "scopes": ["convert"] })).await.expect(201);
    let shop = api.with_key(&made.text_at("/key"));
    for path in ["/links", "/stats", "/stats/feed"] {
        shop.get(path).await.expect(403);
    }
    let (token, later) = (click(&api, &first).await, click(&api, &second).await);
    click(&api, &first).await;
    api.await_clicks("", 3).await;

    let signup =
        json!({ "click": token, "name": "signup", "external_id": "u1", "customer": "ada@example.com" });
    let mut statuses: Vec<_> = join_all((0..5).map(|_| convert(&shop, signup.clone())))
        .await
        .iter()
        .map(|answer| answer.status)
        .collect();
    statuses.sort_unstable();
    assert_eq!(statuses, [200, 200, 200, 200, 201]);
    let sale = |id, amount, currency| json!({ "customer": "ada@example.com", "name": "sale", "external_id": id, "amount": amount, "currency": currency });
    assert_eq!(convert(&shop, sale("o1", 4900, "eur")).await.expect(201).json["code"], *first);
    assert_eq!(convert(&shop, sale("o1", 1, "USD")).await.expect(200).json["amount"], 4900);
    let mut again = sale("o2", 700, "JPY");
    again["click"] = later.clone().into();
    convert(&shop, again).await.expect(201);
    convert(&shop, json!({ "click": later, "name": "signup", "external_id": "u2" })).await.expect(201);

    let refund = |id: usize| {
        convert(&shop, json!({ "refund_of": "o1", "external_id": format!("r{id}"), "amount": 2000 }))
    };
    let refunds = join_all((0..4).map(refund)).await;
    let accepted: Vec<_> = (0..4).filter(|&id| refunds[id].status == 201).collect();
    assert_eq!((accepted.len(), refund(accepted[0]).await.status), (2, 200));
    refund(9).await.expect_problem(422, "from 1 to 900");

    let of_first =
        "[{name:sale,count:2},{name:signup,count:1}] [{currency:EUR,amount:900},{currency:JPY,amount:700}]";
    for query in [&format!("code={first}"), "tag=ads", "tag=ads&variant=default"] {
        assert_eq!(results(&api, query).await, of_first, "{query}");
    }
    assert_eq!(results(&api, &format!("code={second}")).await, "[{name:signup,count:1}] []");
    assert_eq!(
        [results(&api, "to=2020-01-01").await, results(&api, "device=desktop").await],
        ["[] []", "null null"]
    );
    let details = api.get("/stats").await.json["conversion_details"].take();
    assert_eq!((&details["converted_clicks"], &details["rate"]), (&json!(2), &json!(2.0 / 3.0)));
    assert_eq!(
        (&details["refunds"], &details["links"][0]["code"]),
        (&json!([{ "currency": "EUR", "amount": 4000 }]), &json!(first))
    );

    convert(&theirs, signup).await.expect_problem(422, "no token of a link in this workspace");
    convert(&theirs, sale("o1", 1, "EUR")).await.expect_problem(422, "no click is known");
    api.post(&format!("/links/{first}/move"), json!({ "workspace": theirs.workspace })).await.expect(200);
    assert_eq!([results(&theirs, "").await, results(&theirs, &format!("code={first}")).await], ["[] []"; 2]);
}

#[tokio::test]
async fn only_a_tracking_link_adds_a_token_and_no_browser_keeps_it() {
    let app = TestApp::start(Backend::Sqlite).await;
    let url = "https://example.com/?a=1#top";
    app.shorten(json!({ "url": url, "code": "ad", "redirect_status": 301 })).await;
    assert_eq!(app.visit("ad").await.location(), url);
    assert_eq!(
        app.patch("/links/ad", json!({ "track_conversions": true })).await.json["track_conversions"],
        true
    );
    let answer = app.visit("ad?firn_click=mine&b=2").await.expect(301);
    let token = answer
        .location()
        .strip_prefix("https://example.com/?a=1&b=2&firn_click=")
        .unwrap()
        .strip_suffix("#top")
        .unwrap();
    assert_eq!(answer.header("cache-control"), "no-store");
    app.post("/links", json!({ "url": url, "redirect_status": 301, "reuse": true })).await.expect(201);

    let copy = TestApp::start(Backend::Sqlite).await;
    Answer::to(copy.request(Method::POST, "/import").body(app.get("/export").await.text)).await.expect(200);
    convert(
        &copy,
        json!({ "click": click(&copy, "ad").await.replace("#top", ""), "name": "a", "external_id": "1" }),
    )
    .await
    .expect(201);

    app.patch("/links/ad", json!({ "track_conversions": false })).await.expect(200);
    assert_eq!(app.visit("ad").await.location(), url);
    convert(&app, json!({ "click": token, "name": "signup", "external_id": "1" })).await.expect(201);
    for path in ["/links/ad", "/links/ad/history", "/export?format=jsonl"] {
        assert!(!app.get(path).await.text.contains("token_key"), "{path}");
    }
}

#[tokio::test]
async fn a_conversion_is_dated_by_its_click_and_bad_input_is_named() {
    let mut app = TestApp::on(Backend::Sqlite).flags(&["--conversion-window", "30d"]).start().await;
    let code = tracked_link(&app, json!({})).await;
    let at = UnixMillis::now() - DAY * 29;
    let (token, outdated) = (old_token(&app, &code, at).await, old_token(&app, &code, at - DAY * 2).await);
    let forged = token.replace(&token[token.len() - 6..token.len() - 2], "AAAA");
    for (fields, words) in [
        (json!({ "click": outdated }), "--conversion-window"),
        (json!({ "click": forged }), "click: this is no token"),
        (json!({ "click": "" }), "or a known `customer`"),
        (json!({ "name": " " }), "name: this field is required"),
        (json!({ "amount": 49.5, "currency": "EUR" }), "amount: expected a whole number"),
        (json!({ "amount": -1, "currency": "EUR" }), "refund_of"),
        (json!({ "amount": 1 }), "needs its currency"),
        (json!({ "amount": 1, "currency": "euro" }), "ISO 4217"),
        (json!({ "refund_of": "none" }), "no sale has this external ID"),
    ] {
        let mut body = json!({ "click": token, "name": "signup", "external_id": "1" });
        body.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
        convert(&app, body).await.expect_problem(422, words);
    }
    convert(
        &app,
        json!({ "click": token, "name": "signup", "external_id": "1", "customer": "ada@example.com" }),
    )
    .await
    .expect(201);
    assert_eq!(results(&app, &format!("from={}", at + DAY)).await, "[] []");
    let report = app.get(&format!("/stats?from={}&to={}", at - DAY * 3, at + DAY)).await.json;
    assert_eq!(
        report["conversion_details"]["series"][0]["start"],
        format!("{:.10}T00:00:00Z", at.to_string())
    );

    app.process.kill();
    for file in std::fs::read_dir(app.store.folder()).unwrap().flatten().filter(|file| file.path().is_file())
    {
        assert!(!String::from_utf8_lossy(&std::fs::read(file.path()).unwrap()).contains("ada@"), "{file:?}");
    }
}

#[tokio::test]
async fn a_split_has_a_winner_only_on_evidence() {
    let app = TestApp::on(Backend::Sqlite).flags(&["--trusted-proxies", "127.0.0.1"]).start().await;
    let rules = json!([{ "name": "b", "url": "https://example.com/b", "percent": 50 }]);
    tracked_link(&app, json!({ "code": "test", "rules": rules })).await;
    let (mut tokens, mut visits) = ([Vec::new(), Vec::new()], 0u32);
    let mut visit = async |count| {
        let mut locations = Vec::new();
        for visitor in visits..visits + count {
            let request = app.public(Method::GET, "test").header("user-agent", BROWSER);
            let address = std::net::Ipv4Addr::from_bits(0x0b00_0000 + visitor).to_string();
            locations
                .push(Answer::to(request.header("x-forwarded-for", address)).await.location().to_owned());
        }
        visits += count;
        app.await_clicks("", visits.into()).await;
        locations
    };
    for location in visit(300).await {
        tokens[usize::from(location.contains("/b?"))].push(location.split_once('=').unwrap().1.to_owned());
    }
    let split_after = async |tokens: &[String]| {
        for token in tokens {
            convert(&app, json!({ "click": token, "name": "signup", "external_id": token }))
                .await
                .expect(201);
        }
        app.get("/stats?code=test").await.json["conversion_details"].take()
    };
    let details = split_after(&[&tokens[0][..5], &tokens[1][..10]].concat()).await;
    assert_eq!(details["split"], json!({ "sides": ["b", "default"], "is_even": true, "winner": null }));
    let side = &details["variants"][0];
    assert_eq!(
        (&side["name"], &side["clicks"], &side["converted_clicks"]),
        (&json!("b"), &json!(tokens[1].len()), &json!(10))
    );
    assert!(side["low"].as_f64() < side["rate"].as_f64() && side["rate"].as_f64() < side["high"].as_f64());
    assert_eq!(split_after(&tokens[1][10..40]).await["split"]["winner"], "b");
    assert!(app.run(&["stats", "test"]).contains("b converts best."));

    // Clicks from outside the test would drag one side down.
    app.patch("/links/test", json!({ "rules": null })).await.expect(200);
    visit(300).await;
    app.patch("/links/test", json!({ "rules": rules })).await.expect(200);
    assert_eq!(
        split_after(&[]).await["split"],
        json!({ "sides": ["b", "default"], "is_even": false, "winner": null })
    );
}
