//! People, workspaces, single sign-on and the audit log.

mod accounts;
mod audit;
mod commands;
mod invitations;
mod isolation;
mod offboarding;
mod roles;
mod sessions;
mod sign_on;
mod workspaces;

use std::ops::Deref;

use firn_testbed::{Answer, Api, unique};
use serde_json::{Value, json};

const PASSWORD: &str = "a long enough password";

/// It derefs to an [`Api`] with their session.
#[derive(Clone)]
struct Member {
    api: Api,
    id: String,
    email: String,
}

impl Deref for Member {
    type Target = Api;
    fn deref(&self) -> &Api {
        &self.api
    }
}

impl Member {
    fn path(&self) -> String {
        format!("/members/{}", self.id)
    }

    async fn sign_in(&self, password: &str, totp: Option<&str>) -> Answer {
        open(self, "/sessions", json!({ "email": self.email, "password": password, "totp": totp })).await
    }

    /// Into `admin`'s workspace too.
    async fn also_join(&self, admin: &Api, role: &str) -> Api {
        let token = invite(admin, &self.email, role).await;
        self.post("/invitations/accept", json!({ "token": token })).await.expect(201);
        self.within(admin.workspace.as_deref().unwrap_or("default"))
    }
}

/// A POST with no key, no cookie and no origin.
async fn open(api: &Api, path: &str, body: Value) -> Answer {
    Answer::to(api.public(reqwest::Method::POST, &format!("api/v1{path}")).json(&body)).await
}

/// Answers with the admin key, in that workspace.
async fn new_workspace(admin_key: &Api) -> Api {
    admin_key.within(
        &admin_key.post("/workspaces", json!({ "name": unique("team") })).await.expect(201).text_at("/name"),
    )
}

async fn invite(admin: &Api, email: &str, role: &str) -> String {
    admin.post("/invitations", json!({ "email": email, "role": role })).await.expect(201).text_at("/token")
}

async fn new_member(admin: &Api, role: &str) -> Member {
    member_named(admin, format!("{}@example.com", unique(role)), role).await
}

async fn member_named(admin: &Api, email: String, role: &str) -> Member {
    let body = json!({ "token": invite(admin, &email, role).await, "name": role, "password": PASSWORD });
    let joined = open(admin, "/invitations/accept", body).await.expect(201);
    Member { api: admin.with_session(&joined), id: joined.text_at("/id"), email }
}

/// Answers with the key, and its ID.
async fn new_key(admin: &Api, scope: &str) -> (Api, String) {
    let made = admin.post("/keys", json!({ "name": unique("key"), "scopes": [scope] })).await.expect(201);
    (admin.with_key(&made.text_at("/key")), made.text_at("/id"))
}

async fn new_link(api: &Api) -> String {
    api.shorten(json!({ "url": format!("https://example.com/{}", unique("page")) })).await
}

/// One field of each item of a list.
async fn listed(api: &Api, path: &str, field: &str) -> Vec<String> {
    let page = api.get(path).await.expect(200).json;
    page["items"].as_array().unwrap().iter().map(|item| item[field].as_str().unwrap().to_owned()).collect()
}
