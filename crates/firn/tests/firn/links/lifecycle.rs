use firn_core::Id;
use firn_testbed::{Answer, Backend, TestApp, on_both_stores, unique};
use futures_util::future::join_all;
use reqwest::Method;
use serde_json::json;

use super::{column, new_url};

on_both_stores!(
    a_new_link_has_the_documented_defaults_and_its_id_as_its_code,
    an_edit_changes_only_what_is_sent_and_is_recorded,
    if_match_refuses_an_edit_of_a_link_that_has_changed,
    parallel_edits_of_different_fields_all_hold,
    a_deleted_code_is_held_until_it_is_purged,
    parallel_creations_never_collide_and_one_racer_wins_a_chosen_code,
    an_ended_link_keeps_its_record,
);

async fn a_new_link_has_the_documented_defaults_and_its_id_as_its_code(backend: Backend) {
    let app = TestApp::on(backend).flags(&["--public-url", "https://go.example.com/"]).start().await;
    let made = app.post("/links", json!({ "url": "example.com/spring" })).await.expect(201);
    let code = made.text_at("/id").parse::<Id>().unwrap().base62();
    let expected = json!({
        "domain": "go.example.com", "code": code, "short_url": format!("https://go.example.com/{code}"),
        "url": "https://example.com/spring", "title": null, "tags": [], "state": "active", "disabled": false,
        "starts_at": null, "expires_at": null, "max_clicks": null, "fallback_url": null, "redirect_status": 302,
        "forward_query": true, "forward_path": false, "has_password": false, "rules": [], "imported_clicks": 0,
    });
    for (field, value) in expected.as_object().unwrap() {
        assert_eq!(made.json.get(field), Some(value), "{field}");
    }
    assert_eq!(made.location(), format!("/api/v1/links/{code}"));
    assert_eq!(app.get(&format!("/links/{code}?domain=GO.example.com")).await.json, made.json);

    let stem = unique("메뉴");
    let nested =
        app.post("/links", json!({ "url": new_url(), "code": format!("{stem}/a+b") })).await.expect(201);
    assert!(nested.text_at("/short_url").starts_with("https://go.example.com/%EB%A9%94%EB%89%B4-"));
    assert_eq!(app.get(nested.location().strip_prefix("/api/v1").unwrap()).await.json, nested.json);
    assert_eq!(app.get(&format!("/links/{stem}%2Fa+b")).await.json, nested.json);

    for guard in
        [json!({ "url": new_url(), "max_clicks": 1 }), json!({ "url": new_url(), "password": "open sesame" })]
    {
        assert_eq!(app.shorten(guard).await.len(), 12, "a guarded link's code cannot be guessed");
    }
}

async fn an_edit_changes_only_what_is_sent_and_is_recorded(backend: Backend) {
    let app = TestApp::start(backend).await;
    let url = "https://example.com/a%20b?x=1%262#top";
    let code = app
        .shorten(json!({ "url": url, "title": "Old", "tags": [" a ", "b", "a"], "forward_query": false }))
        .await;
    let path = format!("/links/{code}");
    let editor = app.with_key(&app.post("/keys", json!({ "name": "newsletter" })).await.text_at("/key"));

    let titled = editor.patch(&path, json!({ "title": "New", "password": "open sesame" })).await.expect(200);
    assert_eq!(
        [&titled.json["url"], &titled.json["tags"], &titled.json["has_password"]],
        [&json!(url), &json!(["a", "b"]), &json!(true)]
    );
    let cleared = app
        .patch(&path, json!({ "title": null, "password": null, "forward_query": null }))
        .await
        .expect(200)
        .json;
    assert_eq!(
        [&cleared["title"], &cleared["has_password"], &cleared["forward_query"]],
        [&json!(null), &json!(false), &json!(true)]
    );
    assert_eq!(
        app.patch(&path, json!({ "url": url })).await.json,
        cleared,
        "an edit that changes nothing is no new version"
    );

    let tagged = app.patch(&path, json!({ "utm_source": "mail & more", "utm_medium": "a" })).await;
    assert_eq!(
        tagged.text_at("/url"),
        "https://example.com/a%20b?x=1%262&utm_source=mail%20%26%20more&utm_medium=a#top"
    );
    let retagged = app.patch(&path, json!({ "utm_source": null, "utm_medium": "b" })).await;
    assert_eq!(retagged.text_at("/url"), "https://example.com/a%20b?x=1%262&utm_medium=b#top");
    app.delete(&path).await.expect(204);

    let latest = app.get(&format!("{path}/history?limit=4")).await.expect(200);
    assert_eq!(column(&latest.json, "action"), ["deleted", "edited", "edited", "edited"]);
    let earliest = app.get(&format!("{path}/history?cursor={}", latest.text_at("/next_cursor"))).await;
    assert_eq!(column(&earliest.json, "by"), ["newsletter", "admin"]);
    assert_eq!(column(&earliest.json, "action"), ["edited", "created"]);
    let changes = json!([{ "field": "title", "from": "Old", "to": "New" }, { "field": "password", "from": false, "to": true }]);
    assert_eq!(earliest.json["items"][0]["changes"], changes);
    assert!(![titled.text, latest.text, earliest.text].concat().contains("argon2"));
}

async fn if_match_refuses_an_edit_of_a_link_that_has_changed(backend: Backend) {
    let app = TestApp::start(backend).await;
    let made = app.post("/links", json!({ "url": new_url() })).await;
    let path = format!("/links/{}", made.text_at("/code"));
    let guarded = |method, etag: &str| {
        Answer::to(app.request(method, &path).header("If-Match", etag).json(&json!({ "title": unique("t") })))
    };
    let racers = join_all((0..5).map(|_| guarded(Method::PATCH, made.header("etag")))).await;
    let mut statuses: Vec<_> = racers.iter().map(|answer| answer.status).collect();
    statuses.sort();
    assert_eq!(statuses, [200, 412, 412, 412, 412]);
    guarded(Method::DELETE, made.header("etag")).await.expect_problem(412, "has changed");
    guarded(Method::DELETE, &format!("\"other\", W/{}", app.get(&path).await.header("etag")))
        .await
        .expect(204);
}

async fn parallel_edits_of_different_fields_all_hold(backend: Backend) {
    let app = TestApp::start(backend).await;
    let path = format!("/links/{}", app.shorten(json!({ "url": new_url() })).await);
    let edits = json!({ "title": "t", "tags": ["x"], "max_clicks": 9, "forward_path": true, "redirect_status": 307, "disabled": true });
    let edits = edits.as_object().unwrap();
    for answer in join_all(edits.iter().map(|(field, value)| app.patch(&path, json!({ field: value })))).await
    {
        answer.expect(200);
    }
    let link = app.get(&path).await.json;
    assert!(edits.iter().all(|(field, value)| link[field] == *value), "{link}");
}

async fn a_deleted_code_is_held_until_it_is_purged(backend: Backend) {
    let app = TestApp::start(backend).await;
    let code = unique("poster");
    let (path, body) = (format!("/links/{code}"), json!({ "url": new_url(), "code": code }));
    let first = app.post("/links", body.clone()).await.expect(201);
    let refusal = app
        .post("/links", json!({ "url": new_url(), "code": code }))
        .await
        .expect_problem(409, "already taken");
    assert_eq!(refusal.json["code"], "code_taken");
    assert_eq!(app.get(&path).await.json, first.json);

    app.delete(&path).await.expect(204);
    app.get(&path).await.expect_problem(404, "was deleted");
    app.patch(&path, json!({ "disabled": false })).await.expect_problem(404, "was deleted");
    app.post("/links", body.clone()).await.expect_problem(409, "purge");
    app.visit(&code).await.expect(410);

    app.delete(&format!("{path}?purge=true")).await.expect(204);
    app.get(&format!("{path}/history")).await.expect_problem(404, "no link");
    assert_ne!(app.post("/links", body).await.expect(201).json["id"], first.json["id"]);
}

async fn parallel_creations_never_collide_and_one_racer_wins_a_chosen_code(backend: Backend) {
    let app = TestApp::start(backend).await;
    let codes =
        join_all((1..=50).map(|n| app.shorten(json!({ "url": format!("https://example.com/item/{n}") }))))
            .await;
    assert_eq!(codes.iter().collect::<std::collections::HashSet<_>>().len(), 50);

    let code = unique("launch");
    let answers =
        join_all((0..12).map(|_| app.post("/links", json!({ "url": new_url(), "code": code })))).await;
    let (won, lost): (Vec<_>, Vec<_>) = answers.into_iter().partition(|answer| answer.status == 201);
    assert_eq!((won.len(), lost.iter().filter(|answer| answer.status == 409).count()), (1, 11));
    assert_eq!(app.get(&format!("/links/{code}")).await.json, won[0].json);
}

async fn an_ended_link_keeps_its_record(backend: Backend) {
    let app = TestApp::start(backend).await;
    for (field, value, state, status) in [
        ("starts_at", json!("2999-01-01T00:00:00+02:00"), "scheduled", 404),
        ("expires_at", json!("2020-01-01T00:00:00Z"), "expired", 410),
        ("disabled", json!(true), "disabled", 410),
        ("max_clicks", json!(1), "spent", 410),
    ] {
        let code = app.shorten(json!({ "url": new_url(), field: value })).await;
        app.visit(&code).await;
        app.visit(&code).await.expect(status);
        assert_eq!(app.get(&format!("/links/{code}")).await.expect(200).json["state"], state);
    }
}
