use firn_core::UnixMillis;
use firn_testbed::{Answer, Api, Backend, TestApp, eventually, on_both_stores};
use reqwest::Method;
use serde_json::{Value, json};

use super::{click, convert, shorten, tracked_link, workspace};

on_both_stores!(a_token_reads_its_own_report_until_it_is_withdrawn);

async fn share(api: &Api, body: Value) -> (Api, Answer) {
    let made = api.post("/shares", body).await.expect(201);
    (api.with_key(&made.text_at("/token")), made)
}

async fn open(api: &Api, token: &str, password: Option<&str>) -> Answer {
    Answer::to(
        api.public(Method::POST, "api/v1/shares/open").json(&json!({ "token": token, "password": password })),
    )
    .await
}

async fn a_token_reads_its_own_report_until_it_is_withdrawn(backend: Backend) {
    let app = TestApp::start(backend).await;
    let api = workspace(&app).await;
    let (code, other) = (
        tracked_link(&api, json!({ "tags": ["client"], "title": "Spring" })).await,
        tracked_link(&api, json!({})).await,
    );
    let (of_link, made) = share(&api, json!({ "code": code })).await;
    let (of_tag, _) = share(&api, json!({ "tag": "client", "conversions": true })).await;
    assert_eq!(made.text_at("/url"), format!("{}/app/shared#token={}", app.base, of_link.key));
    let added_later = tracked_link(&api, json!({ "tags": ["client"] })).await;
    for code in [&code, &other, &added_later] {
        convert(&api, json!({ "click": click(&api, code).await, "name": "signup", "external_id": code }))
            .await
            .expect(201);
    }
    api.await_clicks("", 3).await;

    let (report, tagged) =
        (of_link.await_clicks("", 1).await, of_tag.await_clicks("tag=client&interval=hour", 2).await);
    assert!(report.get("conversions").is_none() && report.get("revenue").is_none());
    assert_eq!(
        (&tagged["conversions"][0]["count"], &tagged["conversion_details"]["links"]),
        (&json!(2), &json!([]))
    );
    of_link.await_clicks(&format!("code={code}"), 1).await;
    for query in [&format!("code={other}"), "tag=client", "domain=other.example", "country=DE"] {
        of_link.get(&format!("/stats?{query}")).await.expect_problem(403, "nothing else");
    }
    of_link.within("default").get("/stats").await.expect(403);
    assert_eq!(open(&app, &of_link.key, None).await.expect(200).json["title"], "Spring");
    let listed = api.get("/shares").await.expect(200);
    assert!(listed.json["items"][1]["tag"] == "client" && !listed.text.contains("firn_share_"));

    let path = format!("/shares/{}", made.text_at("/id"));
    app.delete(&path).await.expect(404);
    api.delete(&path).await.expect(204);
    of_link.get("/stats").await.expect_problem(401, "no longer shared");

    let (of_purged, _) = share(&api, json!({ "code": other })).await;
    api.delete(&format!("/links/{other}?purge=true")).await.expect(204);
    shorten(&api, &other).await;
    of_purged.get("/stats").await.expect(401);
    open(&app, &of_purged.key, None).await.expect(401);
}

#[tokio::test]
async fn a_token_opens_no_other_route() {
    let app = TestApp::on(Backend::Sqlite).flags(&["--compatible-apis", "yourls,shlink"]).start().await;
    shorten(&app, "1").await;
    let (reader, _) = share(&app, json!({ "code": "1" })).await;
    let mut served = Vec::new();
    for (path, item) in app.visit("api/openapi.json").await.json["paths"].as_object().unwrap() {
        for (method, _) in
            item.as_object().unwrap().iter().filter(|(_, operation)| operation.get("security").is_none())
        {
            let target =
                path["/api/v1".len()..].split('/').map(|part| if part.starts_with('{') { "1" } else { part });
            let request =
                reader.request(method.to_uppercase().parse().unwrap(), &Vec::from_iter(target).join("/"));
            served.extend((Answer::to(request).await.status != 403).then(|| format!("{method} {path}")));
        }
    }
    assert_eq!(served, ["get /api/v1/stats"]);
    let shlink =
        Answer::to(app.public(Method::GET, "rest/v3/short-urls/1/visits").header("X-Api-Key", &reader.key))
            .await;
    let yourls = app.visit(&format!("yourls-api.php?action=db-stats&signature={}", reader.key)).await;
    assert_eq!([shlink.status, yourls.status], [403; 2]);
}

#[tokio::test]
async fn a_password_and_an_expiry_hold_for_the_token_too() {
    let app = TestApp::start(Backend::Sqlite).await;
    shorten(&app, "docs").await;
    let (locked, _) = share(&app, json!({ "code": "docs", "password": "open sesame" })).await;
    let (other, _) = share(&app, json!({ "code": "docs", "password": "open sesame" })).await;
    locked.get("/stats").await.expect_problem(401, "needs its password");
    open(&app, &locked.key, None).await.expect_problem(401, "needs its password");
    let pass = open(&app, &locked.key, Some("open sesame")).await.expect(200).text_at("/token");
    app.with_key(&pass).get("/stats").await.expect(200);
    for forged in [pass.replace(&locked.key, &other.key), pass.replacen('~', "~9", 1)] {
        app.with_key(&forged).get("/stats").await.expect(401);
    }
    for _ in 0..10 {
        open(&app, &locked.key, Some("guess")).await.expect_problem(401, "wrong");
    }
    open(&app, &locked.key, Some("open sesame")).await.expect(429);

    let (brief, _) =
        share(&app, json!({ "tag": "any", "expires_at": UnixMillis(UnixMillis::now().0 + 3000) })).await;
    eventually("the expiry", async || {
        Some(brief.get("/stats").await.status).filter(|&status| status == 401).ok_or("")
    })
    .await;
    for (body, status, words) in [
        (json!({}), 422, "either a code or a tag"),
        (json!({ "code": "docs", "tag": "any" }), 422, "either a code or a tag"),
        (json!({ "code": "none" }), 404, "no link"),
        (json!({ "code": "docs", "expires_at": "2020-01-01T00:00:00Z" }), 422, "has passed"),
    ] {
        app.post("/shares", body).await.expect_problem(status, words);
    }
}
