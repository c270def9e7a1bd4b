use firn_testbed::{Answer, Api, BROWSER, Backend, on_both_stores};
use reqwest::Method;
use serde_json::{Value, json};

use super::{key, shlink, with_both_apis};

on_both_stores!(lists_visits_and_tags_have_exact_totals_within_the_keys_workspace);

async fn get(api: &Api, path: &str) -> Value {
    shlink(api, &format!("GET {path}"), Value::Null).await.expect(200).json
}

#[track_caller]
fn expect_refusal(answer: Answer, status: u16, kind: &str, words: &str) -> Value {
    let answer = answer.expect_problem(status, words);
    assert_eq!(answer.text_at("/type"), format!("https://shlink.io/api/error/{kind}"));
    answer.json
}

async fn lists_visits_and_tags_have_exact_totals_within_the_keys_workspace(backend: Backend) {
    let app = with_both_apis(backend)
        .flags(&["--trusted-proxies", "127.0.0.1", "--country-header", "Country"])
        .start()
        .await;
    for link in [
        json!({ "customSlug": "b", "title": "Zebra", "tags": ["red"], "maxVisits": "1" }),
        json!({ "customSlug": "docs/a", "title": "apple", "tags": ["red", "big"], "crawlable": true, "validateUrl": false }),
        json!({ "customSlug": "c", "tags": ["big"], "validUntil": "2020-01-01T00:00:00+02:00", "domain": "s.example" }),
    ] {
        let mut link = link;
        link["longUrl"] = "https://example.com/".into();
        shlink(&app, "POST short-urls", link).await.expect(200);
    }
    for (code, agent) in [("b", BROWSER), ("docs/a", "curl/8"), ("docs/a", "curl/8"), ("missing", BROWSER)] {
        let visit = app.public(Method::GET, code).header("user-agent", agent).header("Country", "SE");
        Answer::to(visit.header("referer", "https://news.example/story")).await;
    }
    firn_testbed::eventually("every visit", async || {
        let visits = get(&app, "visits").await["visits"].take();
        let expected = json!({ "nonOrphanVisits": { "total": 3, "nonBots": 1, "bots": 2 }, "orphanVisits": { "total": 1, "nonBots": 1, "bots": 0 } });
        if visits == expected { Ok(()) } else { Err(visits) }
    })
    .await;

    for (query, codes, total) in [
        ("", "c docs/a b", 3),
        ("itemsPerPage=2&page=2", "b", 3),
        ("page=9", "", 3),
        ("orderBy=shortCode-ASC&itemsPerPage=-1", "b c docs/a", 3),
        ("orderBy=title-DESC", "b docs/a c", 3),
        ("orderBy=visits-DESC&itemsPerPage=2", "docs/a b", 3),
        ("orderBy=nonBotVisits-DESC&itemsPerPage=1", "b", 3),
        ("orderBy=dateCreated-ASC", "b docs/a c", 3),
        ("tags[]=red&tags[]=big", "c docs/a b", 3),
        ("tags[]=red&tags[]=big&tagsMode=all", "docs/a", 1),
        ("excludeTags[]=red", "c", 1),
        ("domain=DEFAULT&searchTerm=app", "docs/a", 1),
        ("excludeMaxVisitsReached=true&excludePastValidUntil=true", "docs/a", 1),
        ("endDate=2021-01-01T00:00:00+00:00", "", 0),
    ] {
        let page = get(&app, &format!("short-urls?{query}")).await["shortUrls"].take();
        let listed: Vec<_> =
            page["data"].as_array().unwrap().iter().map(|link| link["shortCode"].as_str().unwrap()).collect();
        assert_eq!(
            (listed.join(" ").as_str(), &page["pagination"]["totalItems"]),
            (codes, &json!(total)),
            "{query}"
        );
    }
    let shown = get(&app, "short-urls/c?domain=s.example").await;
    assert_eq!([&shown["domain"], &shown["meta"]["validUntil"]], ["s.example", "2019-12-31T22:00:00+00:00"]);

    let visit = get(&app, "short-urls/b/visits").await["visits"]["data"][0].take();
    assert_eq!(
        [&visit["referer"], &visit["visitLocation"]["countryName"], &visit["userAgent"]],
        ["news.example", "Sweden", "Mozilla/5.0 (Windows NT) Chrome/0"]
    );
    let second = visit["date"].as_str().unwrap().replace('+', "%2B");
    for (path, on_page, total) in [
        ("short-urls/docs/a/visits", 2, 2),
        ("tags/red/visits?itemsPerPage=2&page=2", 1, 3),
        ("tags/big/visits?excludeBots=true", 0, 0),
        ("domains/DEFAULT/visits", 3, 3),
        ("domains/s.example/visits", 0, 0),
        ("visits/non-orphan?startDate=2099-01-01T00:00:00Z", 0, 0),
        (&format!("short-urls/b/visits?startDate={second}&endDate={second}"), 1, 1),
    ] {
        let paging = get(&app, path).await["visits"]["pagination"].take();
        assert_eq!([&paging["itemsInCurrentPage"], &paging["totalItems"]], [on_page, total], "{path}");
    }

    expect_refusal(
        shlink(&app, "PUT tags", json!({ "oldName": "red", "newName": "big" })).await,
        409,
        "tag-conflict",
        "exists",
    );
    shlink(&app, "PUT tags", json!({ "oldName": "red", "newName": "rot" })).await.expect(204);
    shlink(&app, "DELETE tags?tags[]=big&tags[]=never", Value::Null).await.expect(204);
    let figures = json!([{ "tag": "rot", "shortUrlsCount": 2, "visitsSummary": { "total": 3, "nonBots": 1, "bots": 2 } }]);
    assert_eq!(get(&app, "tags/stats?orderBy=visits-DESC").await["tags"]["data"], figures);

    app.post("/workspaces", json!({ "name": "sales" })).await.expect(201);
    let sales = key(&app.within("sales"), json!({ "scopes": ["admin"] })).await;
    for path in
        ["short-urls", "tags/stats", "visits", "visits/non-orphan", "domains/DEFAULT/visits", "domains"]
    {
        let text = get(&sales, path).await.to_string();
        assert!(
            !["example", "rot", "\"total\":1", "\"total\":3"].iter().any(|mark| text.contains(mark)),
            "{path}: {text}"
        );
    }
    for call in [
        "GET short-urls/b",
        "DELETE short-urls/b",
        "GET short-urls/b/visits",
        "GET tags/rot/visits",
        "GET domains/s.example/visits",
    ] {
        shlink(&sales, call, Value::Null).await.expect(404);
    }

    shlink(&app, "DELETE short-urls/b", Value::Null).await.expect(204);
    let anew = shlink(&app, "POST short-urls", json!({ "longUrl": "example.com/new", "customSlug": "b" }))
        .await
        .expect(200);
    assert_eq!(anew.json["visitsSummary"]["total"], 0);
}

#[tokio::test]
async fn what_cannot_be_mapped_is_refused_and_changes_nothing() {
    let app = with_both_apis(Backend::Sqlite).start().await;
    let (url, writer) = ("https://example.com/", key(&app, json!({})).await);
    let split = json!([{ "url": "https://example.com/b", "percent": 50 }]);
    app.shorten(json!({ "url": url, "code": "split", "rules": split })).await;
    app.shorten(json!({ "url": url, "code": "plain" })).await;
    let rule = |conditions: Value| json!({ "redirectRules": [{ "longUrl": url, "conditions": conditions }] });
    let language = |tag| json!({ "type": "language", "matchValue": tag });
    for (call, body, field, words) in [
        ("POST short-urls", json!({}), "longUrl", "required"),
        ("POST short-urls", json!({ "longUrl": url, "maxVisits": 0 }), "maxVisits", "from 1"),
        ("POST short-urls", json!({ "longUrl": url, "validSince": 5 }), "validSince", "a time"),
        ("POST short-urls", json!({ "longUrl": url, "pathPrefix": "x-" }), "pathPrefix", "customSlug"),
        ("POST short-urls", json!({ "longUrl": url, "domain": "new.example" }), "domain", "not registered"),
        (
            "POST short-urls",
            json!({ "longUrl": url, "findIfExists": true, "maxVisits": 5 }),
            "findIfExists",
            "never shared",
        ),
        ("PATCH short-urls/plain", json!({ "deviceLongUrls": { "ios": url } }), "deviceLongUrls", "rules"),
        (
            "POST short-urls/plain/redirect-rules",
            rule(json!([language("de"), { "type": "ip-address", "matchValue": "192.0.2.1" }])),
            "redirectRules",
            "ip-address",
        ),
        (
            "POST short-urls/plain/redirect-rules",
            rule(json!([language("de"), language("fr")])),
            "redirectRules",
            "only once",
        ),
        (
            "POST short-urls/split/redirect-rules",
            rule(json!([language("de")])),
            "redirectRules",
            "cannot show",
        ),
        ("GET short-urls?orderBy=colour", Value::Null, "orderBy", "dateCreated"),
    ] {
        assert_eq!(
            expect_refusal(shlink(&writer, call, body).await, 400, "invalid-data", words)["invalidElements"],
            json!([field])
        );
    }
    let differing =
        json!({ "domain": "DEFAULT", "regular404Redirect": url, "invalidShortUrlRedirect": null });
    expect_refusal(
        shlink(&app, "PATCH domains/redirects", differing).await,
        400,
        "invalid-data",
        "one target",
    );
    let taken = shlink(&writer, "POST short-urls", json!({ "longUrl": url, "customSlug": "plain" })).await;
    assert_eq!(expect_refusal(taken, 400, "non-unique-slug", "taken")["customSlug"], "plain");
    expect_refusal(
        shlink(&writer, "DELETE short-urls/plain/visits", Value::Null).await,
        403,
        "forbidden",
        "erases visits",
    );
    expect_refusal(
        shlink(&app.with_key(""), "GET tags", Value::Null).await,
        401,
        "missing-authentication",
        "X-Api-Key",
    );
    expect_refusal(
        shlink(&app.with_key("wrong"), "GET tags", Value::Null).await,
        401,
        "invalid-api-key",
        "not known",
    );
    let reader = key(&app, json!({ "scopes": ["read"] })).await;
    expect_refusal(
        shlink(&reader, "DELETE tags?tags[]=a", Value::Null).await,
        403,
        "forbidden-tag-operation",
        "scope",
    );
    for call in
        ["DELETE short-urls/plain", "PATCH short-urls/plain", "GET short-urls/shorten?longUrl=example.com"]
    {
        shlink(&reader, call, Value::Null).await.expect(403);
    }
    let links = app.get("/links").await.json["items"].take();
    assert_eq!(
        (links.as_array().unwrap().len(), &links[0]["rules"], &links[1]["rules"][0]["percent"]),
        (2, &json!([]), &json!(50))
    );

    app.delete("/links/plain").await.expect(204);
    let gone = expect_refusal(
        shlink(&writer, "DELETE short-urls/plain", Value::Null).await,
        404,
        "short-url-not-found",
        "deleted",
    );
    assert_eq!(gone["shortCode"], "plain");
    let one_step = format!("rest/v2/short-urls/shorten?apiKey={}&longUrl=example.com&format=txt", writer.key);
    assert!(app.visit(&one_step).await.expect(200).text.starts_with(&app.base));
}

#[tokio::test]
async fn a_list_too_long_to_sort_is_refused_and_its_pages_and_total_stay_exact() {
    let app = with_both_apis(Backend::Sqlite).start().await;
    let rows: String = (0..20_001).map(|n| format!("c{n},https://example.com/{n}\n")).collect();
    Answer::to(app.request(Method::POST, "/import").body(format!("code,url\n{rows}"))).await.expect(200);
    for (query, on_page) in [("", 10), ("page=2001", 1), ("page=2", 10)] {
        let paging = get(&app, &format!("short-urls?{query}")).await["shortUrls"]["pagination"].take();
        assert_eq!([&paging["itemsInCurrentPage"], &paging["totalItems"]], [on_page, 20_001], "{query}");
    }
    expect_refusal(
        shlink(&app, "GET short-urls?orderBy=title", Value::Null).await,
        400,
        "invalid-data",
        "at most 20000 links",
    );
}
