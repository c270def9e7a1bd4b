//! Every route, against no key, each scope, and a key for another domain.

use std::collections::BTreeSet;

use firn_core::key::Scope::{self, Admin, Read, Write};
use firn_testbed::{Answer, Api, Backend, TestApp};
use serde_json::{Value, json};

/// What a key with every scope gets when it is held to another domain than the one in the request.
#[derive(Clone, Copy, PartialEq)]
enum Elsewhere {
    Refused,
    /// The route concerns no domain, or answers for the key's own alone. Other tests check what such answers hold.
    Served,
}
use Elsewhere::{Refused, Served};

/// The route, a request to it, the scope that it needs, and its answer to a key for another domain.
const ROUTES: &[(&str, &str, Scope, Elsewhere)] = &[
    ("POST /ids", "/ids", Write, Served),
    ("GET /ids/{id}", "/ids/1", Read, Served),
    ("GET /workers", "/workers", Admin, Refused),
    ("POST /links", "/links", Write, Refused),
    ("GET /links", "/links?domain=ours.example", Read, Refused),
    ("GET /links/{code}", "/links/docs?domain=ours.example", Read, Refused),
    ("PATCH /links/{code}", "/links/docs?domain=ours.example", Write, Refused),
    ("DELETE /links/{code}", "/links/none?domain=ours.example", Write, Refused),
    ("GET /links/{code}/history", "/links/docs/history?domain=ours.example", Read, Refused),
    ("GET /links/{code}/qr", "/links/docs/qr?domain=ours.example", Read, Refused),
    ("POST /links/{code}/restore", "/links/docs/restore?domain=ours.example", Write, Refused),
    ("POST /links/{code}/check", "/links/docs/check?domain=ours.example", Write, Refused),
    ("POST /links/{code}/aliases", "/links/docs/aliases?domain=ours.example", Write, Refused),
    (
        "DELETE /links/{code}/aliases/{alias}",
        "/links/docs/aliases/manual?domain=ours.example",
        Write,
        Refused,
    ),
    ("POST /replace", "/replace", Write, Refused),
    ("POST /sheets", r#"/sheets?link={"domain":"ours.example"}"#, Write, Refused),
    ("POST /images", "/images?domain=ours.example", Write, Refused),
    ("GET /qr", "/qr?domain=ours.example", Read, Refused),
    ("PUT /domains/{name}/logo", "/domains/ours.example/logo", Admin, Refused),
    ("DELETE /domains/{name}/logo", "/domains/ours.example/logo", Admin, Refused),
    ("POST /bulk", "/bulk", Write, Served),
    ("GET /tags", "/tags", Read, Served),
    ("POST /tags", "/tags", Write, Refused),
    ("DELETE /tags", "/tags?name=none", Write, Refused),
    ("DELETE /tags/{name}", "/tags/none", Write, Refused),
    ("GET /domains", "/domains", Read, Served),
    ("POST /domains", "/domains", Admin, Refused),
    ("GET /domains/{name}", "/domains/ours.example", Read, Refused),
    ("PATCH /domains/{name}", "/domains/ours.example", Admin, Refused),
    ("DELETE /domains/{name}", "/domains/none.example", Admin, Refused),
    ("POST /domains/{name}/certificate", "/domains/ours.example/certificate", Admin, Refused),
    ("GET /keys", "/keys", Admin, Refused),
    ("POST /keys", "/keys", Admin, Refused),
    ("DELETE /keys/{id}", "/keys/1", Admin, Refused),
    ("GET /me", "/me", Read, Served),
    ("GET /blocked-hosts", "/blocked-hosts", Admin, Refused),
    ("POST /blocked-hosts", "/blocked-hosts", Admin, Refused),
    ("GET /blocked-hosts/{name}", "/blocked-hosts/none.example", Admin, Refused),
    ("DELETE /blocked-hosts/{name}", "/blocked-hosts/none.example", Admin, Refused),
    ("GET /block-lists", "/block-lists", Admin, Refused),
    ("PUT /block-lists/{name}", "/block-lists/feed", Admin, Refused),
    ("DELETE /block-lists/{name}", "/block-lists/none", Admin, Refused),
    ("POST /import", "/import?domain=ours.example", Write, Refused),
    ("GET /export", "/export?domain=ours.example", Read, Refused),
    ("POST /links/{code}/move", "/links/docs/move?domain=ours.example", Admin, Refused),
    ("GET /workspaces", "/workspaces", Read, Served),
    ("POST /workspaces", "/workspaces", Admin, Refused),
    ("GET /members", "/members", Admin, Refused),
    ("GET /members/{id}", "/members/1", Admin, Refused),
    ("PATCH /members/{id}", "/members/1", Admin, Refused),
    ("DELETE /members/{id}", "/members/1", Admin, Refused),
    ("POST /members/{id}/reset", "/members/1/reset", Admin, Refused),
    ("GET /invitations", "/invitations", Admin, Refused),
    ("POST /invitations", "/invitations", Admin, Refused),
    ("DELETE /invitations/{id}", "/invitations/1", Admin, Refused),
    ("GET /audit", "/audit", Admin, Refused),
    ("GET /webhooks", "/webhooks", Admin, Refused),
    ("POST /webhooks", "/webhooks", Admin, Refused),
    ("GET /webhooks/{id}", "/webhooks/1", Admin, Refused),
    ("PATCH /webhooks/{id}", "/webhooks/1", Admin, Refused),
    ("DELETE /webhooks/{id}", "/webhooks/1", Admin, Refused),
    ("POST /webhooks/{id}/secret", "/webhooks/1/secret", Admin, Refused),
    ("POST /webhooks/{id}/test", "/webhooks/1/test", Admin, Refused),
    ("GET /webhooks/{id}/deliveries", "/webhooks/1/deliveries", Admin, Refused),
    ("GET /webhooks/{id}/deliveries/{delivery}", "/webhooks/1/deliveries/e1", Admin, Refused),
    ("POST /webhooks/{id}/deliveries/{delivery}/resend", "/webhooks/1/deliveries/e1/resend", Admin, Refused),
    ("GET /stripe", "/stripe", Admin, Refused),
    ("PUT /stripe", "/stripe", Admin, Refused),
    ("DELETE /stripe", "/stripe", Admin, Refused),
    ("GET /shares", "/shares", Write, Refused),
    ("POST /shares", "/shares", Write, Refused),
    ("DELETE /shares/{id}", "/shares/1", Write, Refused),
    ("GET /stats/feed", "/stats/feed?domain=ours.example", Read, Refused),
    ("POST /stats/conversions", "/stats/conversions", Write, Refused),
    ("GET /stats", "/stats?domain=ours.example", Read, Refused),
    ("GET /stats/top", "/stats/top?domain=ours.example", Read, Refused),
    ("GET /stats/totals", "/stats/totals?ids=1", Read, Served),
    ("GET /stats/misses", "/stats/misses?domain=ours.example", Read, Refused),
    ("GET /stats/clicks", "/stats/clicks?domain=ours.example", Read, Refused),
];

/// No key will do for these.
const FOR_PEOPLE: &[&str] = &[
    "GET /sessions",
    "DELETE /sessions/{id}",
    "PATCH /account",
    "POST /account/password",
    "POST /account/totp",
    "POST /account/totp/confirm",
    "POST /account/totp/remove",
];

/// These need none.
const OPEN: &[&str] = &[
    "GET /sign-in",
    "POST /sessions",
    "POST /invitations/inspect",
    "POST /invitations/accept",
    "POST /account/reset",
    "GET /oidc/start",
    "GET /oidc/callback",
    "POST /shares/open",
    "POST /stats/stripe",
];

fn body_for(route: &str, click: &str) -> Vec<u8> {
    let text = match route {
        "POST /images" | "PUT /domains/{name}/logo" => return crate::marketing::picture(8, 8),
        "POST /links/{code}/aliases" => json!({ "code": "manual" }).to_string(),
        "POST /replace" => {
            json!({ "old": "old.example", "new": "new.example", "domain": "ours.example" }).to_string()
        }
        "POST /webhooks" => {
            json!({ "url": "http://127.0.0.1:1/", "events": ["link.created"], "disabled": true }).to_string()
        }
        "PUT /stripe" => json!({ "secret": "whsec_0123456789abcdef" }).to_string(),
        "POST /shares" => json!({ "tag": "any" }).to_string(),
        "POST /stats/conversions" => {
            json!({ "click": click, "name": "signup", "external_id": "1" }).to_string()
        }
        "POST /links" => json!({ "url": "example.com", "domain": "ours.example" }).to_string(),
        "POST /bulk" => json!({ "operations": [] }).to_string(),
        "POST /tags" | "POST /domains" | "POST /keys" | "POST /blocked-hosts" => {
            json!({ "name": "new.example" }).to_string()
        }
        "POST /links/{code}/move" => json!({ "workspace": "default" }).to_string(),
        "POST /workspaces" => json!({ "name": "sales" }).to_string(),
        "PATCH /members/{id}" => json!({ "role": "viewer" }).to_string(),
        "POST /invitations" => json!({ "email": "new@example.com", "role": "viewer" }).to_string(),
        "PUT /block-lists/{name}" => "bad.example\n".into(),
        "POST /import" | "POST /sheets" => "https://example.com/imported\n".into(),
        _ => String::new(),
    };
    text.into()
}

#[tokio::test]
async fn every_route_has_a_row() {
    let app = TestApp::start(Backend::Sqlite).await;
    let description: Value = app.visit("api/openapi.json").await.json;
    let mut described = BTreeSet::new();
    for (path, item) in description["paths"].as_object().unwrap() {
        let path = path.strip_prefix("/api/v1").unwrap();
        described.extend(
            item.as_object().unwrap().keys().map(|method| format!("{} {path}", method.to_uppercase())),
        );
    }
    let listed = ROUTES.iter().map(|row| &row.0).chain(FOR_PEOPLE).chain(OPEN);
    assert_eq!(listed.map(ToString::to_string).collect::<BTreeSet<_>>(), described);

    // A method that is served but not described would be missing above, and shows in `Allow`.
    for (route, request, ..) in ROUTES {
        let refusal = Answer::to(app.request(reqwest::Method::TRACE, request)).await.expect(405);
        for method in refusal.header("allow").split(", ") {
            let served = format!("{method} {}", route.split_once(' ').unwrap().1);
            assert!(described.contains(&served), "{served} is not described");
        }
    }
}

#[tokio::test]
async fn every_route_admits_exactly_the_keys_that_it_should() {
    let flags = ["--outbound-allow", "127.0.0.1", "--trusted-proxies", "127.0.0.1"];
    let app = TestApp::on(Backend::Sqlite).flags(&flags).start().await;
    for name in ["ours.example", "theirs.example"] {
        app.post("/domains", json!({ "name": name })).await.expect(201);
    }
    app.shorten(
        json!({ "url": "example.com", "domain": "ours.example", "code": "docs", "track_conversions": true }),
    )
    .await;
    let visit = Answer::to(app.public(reqwest::Method::GET, "docs").header("host", "ours.example")).await;
    let click = visit.location().split_once('=').unwrap().1;
    let key = async |body| app.with_key(&app.post("/keys", body).await.expect(201).text_at("/key"));
    let mut scoped = Vec::new();
    for scope in [Read, Write, Admin] {
        scoped.push((scope, key(json!({ "name": "scoped", "scopes": [scope] })).await));
    }
    let stranger =
        key(json!({ "name": "stranger", "scopes": ["admin"], "domains": ["theirs.example"] })).await;

    for (place, &(route, request, needed, elsewhere)) in ROUTES.iter().enumerate() {
        let method: reqwest::Method = route.split(' ').next().unwrap().parse().unwrap();
        let status = async |api: &Api| {
            Answer::to(api.request(method.clone(), request).body(body_for(route, click))).await.status
        };
        let admitted = |status: u16| matches!(status, 200..300 | 404 | 409);
        let keyless = Answer::to(app.public(method.clone(), &format!("api/v1{request}"))).await;
        assert_eq!(keyless.expect_problem(401, "Authorization: Bearer").header("www-authenticate"), "Bearer");
        // From an address each, since one address may try fewer wrong keys than there are routes.
        let wrong = app.with_key("wrong").request(method.clone(), request);
        assert_eq!(
            Answer::to(wrong.header("x-forwarded-for", format!("192.0.2.{place}"))).await.status,
            401,
            "{route}"
        );
        for (scope, api) in &scoped {
            let status = status(api).await;
            assert!(
                if *scope >= needed { admitted(status) } else { status == 403 },
                "{route} gave {scope:?} a {status}"
            );
        }
        let status = status(&stranger).await;
        assert!(
            if elsewhere == Served { admitted(status) } else { status == 403 },
            "{route} gave a stranger a {status}"
        );
    }
}

#[tokio::test]
async fn open_routes_need_no_key_and_no_key_acts_as_a_person() {
    let app = TestApp::start(Backend::Sqlite).await;
    for route in FOR_PEOPLE.iter().chain(OPEN) {
        let (method, path) = route.split_once(' ').unwrap();
        let (method, path): (reqwest::Method, _) = (method.parse().unwrap(), path.replace("{id}", "current"));
        let keyless = Answer::to(app.public(method.clone(), &format!("api/v1{path}"))).await;
        assert_eq!(keyless.json["code"] == "missing_key", FOR_PEOPLE.contains(route), "{route}");
        let with_key = Answer::to(app.request(method, &path)).await;
        assert_eq!(with_key.json["code"] == "not_a_person", FOR_PEOPLE.contains(route), "{route}");
    }
}
