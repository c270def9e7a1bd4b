use firn_testbed::{Answer, Backend, TestApp, on_both_stores};
use reqwest::Method;
use serde_json::json;

use super::{listed, new_link, new_member, new_workspace};

on_both_stores!(an_author_reads_and_changes_only_their_own);

#[tokio::test]
async fn each_role_may_do_what_it_should_and_no_more() {
    let app = TestApp::start(Backend::Sqlite).await;
    let team = new_workspace(&app).await;
    let code = new_link(&team).await;
    let mut members = Vec::new();
    for role in ["viewer", "author", "editor", "admin"] {
        members.push(new_member(&team, role).await);
    }
    for (method, path, body, statuses) in [
        (Method::GET, format!("/links/{code}"), "", [200, 404, 200, 200]),
        (Method::GET, format!("/stats?code={code}"), "", [200, 404, 200, 200]),
        (Method::POST, "/links".into(), r#"{"url": "example.com"}"#, [403, 201, 201, 201]),
        (Method::PATCH, format!("/links/{code}"), "", [403, 404, 200, 200]),
        (Method::POST, "/import".into(), "https://example.com/a\n", [403, 403, 200, 200]),
        (Method::POST, "/tags".into(), r#"{"name": "spring"}"#, [403, 403, 201, 409]),
        (Method::POST, "/domains".into(), r#"{"name": "go.example"}"#, [403, 403, 403, 201]),
        (Method::POST, "/keys".into(), r#"{"name": "script"}"#, [403, 403, 403, 201]),
        (Method::GET, "/members".into(), "", [403, 403, 403, 200]),
        (Method::GET, "/audit".into(), "", [403, 403, 403, 200]),
        (Method::POST, "/workspaces".into(), r#"{"name": "more"}"#, [403; 4]),
        (Method::POST, "/blocked-hosts".into(), r#"{"name": "bad.example"}"#, [403; 4]),
        (Method::PATCH, "/domains/127.0.0.1".into(), r#"{"root_url": "example.com"}"#, [403; 4]),
        (Method::PATCH, "/domains/go.example".into(), r#"{"workspace": null}"#, [403; 4]),
        (Method::GET, "/workers".into(), "", [403; 4]),
    ] {
        for (member, status) in members.iter().zip(statuses) {
            let answer = Answer::to(member.request(method.clone(), &path).body(body)).await;
            assert_eq!(answer.status, status, "{method} {path} by {}: {}", member.email, answer.text);
        }
    }
    let server_admin = new_member(&app, "admin").await;
    server_admin.post("/workspaces", json!({ "name": "More" })).await.expect(201);
    assert_eq!(server_admin.within("more").get("/me").await.json["role"], "admin");
    server_admin
        .within(team.workspace.as_ref().unwrap())
        .get("/links")
        .await
        .expect_problem(403, "not in it");
}

async fn an_author_reads_and_changes_only_their_own(backend: Backend) {
    let app = TestApp::start(backend).await;
    let team = new_workspace(&app).await;
    let (author, editor) = (new_member(&team, "author").await, new_member(&team, "editor").await);
    let link = |tag| json!({ "url": "https://example.com/same", "tags": ["both", tag], "reuse": true });
    let (theirs, own) = (editor.shorten(link("theirs")).await, author.shorten(link("own")).await);
    for code in [&theirs, &theirs, &own] {
        app.visit(code).await.expect(302);
    }
    team.await_clicks("", 3).await;

    for path in ["/links", "/links?tag=both", "/links?q=example", "/stats/top", "/stats/clicks"] {
        assert_eq!(listed(&author, path, "code").await, [&*own], "{path}");
    }
    assert_eq!(listed(&author, "/tags", "name").await, ["both", "own"]);
    for query in ["", "tag=both"] {
        assert_eq!(author.get(&format!("/stats?{query}")).await.json["clicks"], 1);
    }
    assert!(!author.get("/export").await.text.contains(&theirs));
    assert!(listed(&author, &format!("/links?created_by={}", editor.id), "code").await.is_empty());
    author.delete(&format!("/links/{theirs}?purge=true")).await.expect(404);

    for who in [&author.id, &author.email.to_uppercase()] {
        assert_eq!(
            listed(&editor, &format!("/links?created_by={who}"), "created_by").await,
            [&*author.email]
        );
    }
    author.delete(&format!("/links/{own}")).await.expect(204);
    assert_eq!(author.get("/stats").await.json["clicks"], 1);
}
