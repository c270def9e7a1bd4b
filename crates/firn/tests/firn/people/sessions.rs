use firn_testbed::{Answer, Backend, TestApp, eventually};
use reqwest::Method;
use serde_json::json;

use super::{PASSWORD, listed, new_link, new_member, open};

#[tokio::test]
async fn sessions_are_listed_and_ended_and_their_cookie_is_hidden_from_scripts() {
    let app = TestApp::start(Backend::Sqlite).await;
    let member = new_member(&app, "editor").await;
    let signed_in = member.sign_in(PASSWORD, None).await.expect(201);
    assert!(["HttpOnly", "SameSite=Strict"].iter().all(|flag| signed_in.header("set-cookie").contains(flag)));
    let second = app.with_session(&signed_in);
    let ids = listed(&second, "/sessions", "id").await;
    assert_eq!(second.get("/sessions").await.json["items"][1]["current"], true);

    new_member(&app, "admin").await.delete(&format!("/sessions/{}", ids[0])).await.expect(404);
    second.delete(&format!("/sessions/{}", ids[0])).await.expect(204);
    member.get("/links").await.expect_problem(401, "has ended");
    assert!(second.delete("/sessions/current").await.expect(204).header("set-cookie").contains("Max-Age=0"));
    second.get("/links").await.expect(401);
    let files = ["firn.db", "firn.db-wal"].map(|name| std::fs::read(app.store.folder().join(name)).unwrap());
    let stored = String::from_utf8_lossy(&files.concat()).into_owned();
    assert!(stored.contains("$argon2id$") && !stored.contains(PASSWORD));
    assert!(!stored.contains(second.cookie.unwrap().split_once('.').unwrap().1));
}

#[tokio::test]
async fn a_session_expires_and_is_secure_behind_https() {
    let flags = ["--session-lifetime=2s", "--public-url=https://go.example.com"];
    let app = TestApp::on(Backend::Sqlite).flags(&flags).start().await;
    let member = new_member(&app, "viewer").await;
    assert!(member.sign_in(PASSWORD, None).await.header("set-cookie").contains("Secure"));
    eventually("the end", async || {
        Some(member.get("/me").await.status).filter(|&status| status == 401).ok_or(())
    })
    .await;
}

#[tokio::test]
async fn another_sites_form_can_neither_write_nor_sign_anyone_in() {
    let app = TestApp::on(Backend::Sqlite).flags(&["--cors-origins=*"]).start().await;
    let member = new_member(&app, "admin").await;
    let send = async |method, path: &str, origin: Option<&str>, body| {
        let cookies = format!("other=caf\u{e9}; {}", member.cookie.as_ref().unwrap());
        let request = app.public(method, &format!("api/v1{path}")).header("Cookie", cookies.as_bytes());
        Answer::to(
            origin.into_iter().fold(request, |request, origin| request.header("Origin", origin)).json(&body),
        )
        .await
    };
    for origin in [None, Some("null"), Some("https://other.example"), Some("http://127.0.0.1:1")] {
        send(Method::POST, "/links", origin, json!({ "url": "example.com" }))
            .await
            .expect_problem(403, "Origin");
    }
    send(Method::POST, "/links", Some(&app.base), json!({ "url": "example.com" })).await.expect(201);
    let credentials = json!({ "email": member.email, "password": PASSWORD });
    send(Method::POST, "/sessions", Some("https://other.example"), credentials).await.expect(403);
    let read = send(Method::GET, "/links", Some("https://other.example"), json!({})).await.expect(200);
    assert_eq!(read.header("access-control-allow-credentials"), "");
}

#[tokio::test]
async fn guesses_are_limited_for_each_account_and_each_address_and_show_no_account() {
    let flags = ["--trusted-proxies=127.0.0.1", "--sign-in-limit=4"];
    let app = TestApp::on(Backend::Sqlite).flags(&flags).start().await;
    let (member, code) = (new_member(&app, "viewer").await, new_link(&app).await);
    let guess = async |email: &str, password: &str, from: usize| {
        let request =
            app.public(Method::POST, "api/v1/sessions").header("X-Forwarded-For", format!("192.0.2.{from}"));
        Answer::to(request.json(&json!({ "email": email, "password": password }))).await
    };
    for from in 0..11 {
        let (known, unknown) =
            (guess(&member.email, "wrong", from).await, guess("nobody@example.com", "wrong", from).await);
        assert_eq!((known.status, known.text), (if from < 10 { 401 } else { 429 }, unknown.text));
    }
    guess(&member.email, PASSWORD, 50).await.expect_problem(429, "for this account");
    for n in 0..4 {
        guess(&format!("{n}@example.com"), "wrong", 99).await.expect(401);
    }
    guess("more@example.com", "wrong", 99).await.expect_problem(429, "from this address");
    member.get("/links").await.expect(200);
    app.visit(&code).await.expect(302);
    open(&app, "/sessions", json!({ "email": "x".repeat(100_000), "password": "" })).await.expect(401);
}
