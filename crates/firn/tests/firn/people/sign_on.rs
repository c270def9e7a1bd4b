//! What a provider may answer, and what Firn makes of it. The browser tests use a real provider.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use actix_web::{App, HttpRequest, HttpResponse, HttpServer, web};
use firn_core::UnixMillis;
use firn_testbed::{Answer, Api, Backend, TestApp, on_both_stores, unique};
use jsonwebtoken::{EncodingKey, Header};
use reqwest::Method;
use serde_json::{Value, json};

use super::{PASSWORD, invite, listed, new_key, new_member, new_workspace, open};

on_both_stores!(groups_set_the_roles_at_each_sign_in);

const SECRET: &str = "a client secret of more than thirty-two bytes";

struct Provider {
    issuer: String,
    /// Its next ID token.
    token: Arc<Mutex<String>>,
}

impl Provider {
    fn start() -> Self {
        let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
        let (issuer, token) =
            (format!("http://{}", listener.local_addr().unwrap()), Arc::<Mutex<String>>::default());
        let (base, next) = (issuer.clone(), token.clone());
        let answer = move |request: HttpRequest| {
            std::future::ready(HttpResponse::Ok().json(match request.path() {
                "/token" => json!({ "id_token": *next.lock().unwrap() }),
                _ => json!({ "issuer": base, "authorization_endpoint": base, "token_endpoint": format!("{base}/token"), "jwks_uri": base }),
            }))
        };
        let server = HttpServer::new(move || App::new().default_service(web::to(answer.clone())));
        tokio::spawn(server.workers(1).disable_signals().listen(listener).unwrap().run());
        Self { issuer, token }
    }

    async fn firn(&self, backend: Backend, flags: &[&str]) -> TestApp {
        let own = ["--oidc-issuer", &self.issuer, "--oidc-client-id=firn", "--oidc-client-secret", SECRET];
        TestApp::on(backend).flags(&own).flags(flags).start().await
    }

    /// `changes` replace claims, and the `state`, the signing `secret` or the `invitation`.
    async fn sign_on(&self, api: &Api, changes: Value) -> Answer {
        let start = api
            .public(Method::GET, "api/v1/oidc/start")
            .query(&[("invitation", changes["invitation"].as_str())]);
        let start = Answer::to(start).await.expect(302);
        let asked: HashMap<_, _> =
            url::Url::parse(start.location()).unwrap().query_pairs().into_owned().collect();
        let mut claims = json!({ "iss": self.issuer, "aud": "firn", "sub": "someone", "exp": UnixMillis::now().0 / 1000 + 60,
            "nonce": asked["nonce"], "state": asked["state"], "secret": SECRET });
        claims.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
        let key = EncodingKey::from_secret(claims["secret"].as_str().unwrap().as_bytes()).unwrap();
        *self.token.lock().unwrap() = jsonwebtoken::encode(&Header::default(), &claims, &key).unwrap();
        let back = api
            .public(Method::GET, "api/v1/oidc/callback")
            .query(&[("code", "any"), ("state", claims["state"].as_str().unwrap())]);
        Answer::to(back.header("Cookie", start.header("set-cookie").split(';').next().unwrap())).await
    }
}

async fn groups_set_the_roles_at_each_sign_in(backend: Backend) {
    let (provider, name, subject) = (Provider::start(), unique("team"), unique("subject"));
    let app = provider
        .firn(
            backend,
            &[&format!("--oidc-role=leads={name}:admin"), &format!("--oidc-role=staff={name}:viewer")],
        )
        .await;
    let with =
        async |groups: &[&str]| provider.sign_on(&app, json!({ "sub": subject, "groups": groups })).await;
    with(&["strangers"]).await.expect_problem(403, "ask an admin for an invitation");

    let lead = app.with_session(&with(&["staff", "leads"]).await.expect(302));
    let ((key, _), team) = (new_key(&lead, "admin").await, app.within(&name));
    let path = format!("/members/{}", listed(&team, "/members", "id").await[0]);
    team.patch(&path, json!({ "role": "viewer" })).await.expect_problem(409, "change the groups");
    team.post(&format!("{path}/reset"), json!({})).await.expect_problem(409, "single sign-on");

    with(&["staff"]).await.expect(302);
    assert_eq!(
        [lead.get("/me").await.text_at("/role"), key.get("/me").await.text_at("/role")],
        ["viewer"; 2]
    );
    with(&[]).await.expect(403);
    assert_eq!([lead.get("/me").await.status, key.get("/me").await.status], [401; 2]);
    assert!(listed(&team, "/members", "id").await.is_empty());
}

#[tokio::test]
async fn an_e_mail_address_opens_no_account_and_no_invitation_but_a_token_does() {
    let provider = Provider::start();
    let app = provider.firn(Backend::Sqlite, &[]).await;
    let (admin, team) = (new_member(&app, "admin").await, new_workspace(&app).await);
    let token = invite(&team, &admin.email, "author").await;
    provider.sign_on(&app, json!({ "email": admin.email, "email_verified": true })).await.expect(403);
    provider.sign_on(&app, json!({ "email": admin.email, "invitation": token })).await.expect(302);
    let me = app
        .with_session(&provider.sign_on(&app, json!({ "email": "renamed@example.com" })).await)
        .get("/me")
        .await
        .json;
    assert_ne!(me["id"], *admin.id);
    assert_eq!(
        (&me["name"], &me["account"]["workspaces"]),
        (&json!("renamed@example.com"), &json!([{ "name": team.workspace, "role": "author" }]))
    );
}

#[tokio::test]
async fn a_token_that_does_not_hold_signs_nobody_in() {
    let provider = Provider::start();
    let app = provider.firn(Backend::Sqlite, &["--oidc-role=*=default:admin"]).await;
    for (change, code) in [
        (json!({ "state": "another" }), "sign_on_stale"),
        (json!({ "nonce": "another" }), "provider_failed"),
        (json!({ "secret": "another secret of more than thirty-two bytes" }), "provider_failed"),
        (json!({ "iss": "http://127.0.0.1:1" }), "provider_failed"),
        (json!({ "aud": "another" }), "provider_failed"),
        (json!({ "aud": ["firn", "another"], "azp": "another" }), "provider_failed"),
        (json!({ "exp": 1 }), "provider_failed"),
        (json!({ "sub": "" }), "provider_failed"),
        (json!({ "_claim_names": { "groups": "src1" } }), "too_many_groups"),
    ] {
        let answer = provider.sign_on(&app, change.clone()).await;
        assert_eq!((&answer.json["code"], answer.header("set-cookie")), (&json!(code), ""), "{change}");
    }
    assert!(listed(&app, "/members", "id").await.is_empty());
    provider.sign_on(&app, json!({})).await.expect(302);
}

#[tokio::test]
async fn with_passwords_off_none_is_taken_and_keys_go_on_working() {
    let app = Provider::start().firn(Backend::Sqlite, &["--no-passwords"]).await;
    let token = invite(&app, "new@example.com", "viewer").await;
    for (path, body) in [
        ("/sessions", json!({ "email": "new@example.com", "password": PASSWORD })),
        ("/invitations/accept", json!({ "token": token, "name": "New", "password": PASSWORD })),
        ("/account/reset", json!({ "token": token, "password": PASSWORD })),
    ] {
        open(&app, path, body).await.expect_problem(403, "turned off");
    }
    let refused = firn_testbed::program("firn").args(["serve", "--no-passwords"]).output().unwrap();
    assert!(String::from_utf8_lossy(&refused.stderr).contains("--oidc-issuer"));
}
