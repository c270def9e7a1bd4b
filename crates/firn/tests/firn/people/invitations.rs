use firn_core::UnixMillis;
use firn_core::person::Invitation;
use firn_testbed::{Backend, TestApp, on_both_stores, unique};
use futures_util::future::join_all;
use serde_json::json;

use super::{PASSWORD, invite, listed, new_member, new_workspace, open};

on_both_stores!(an_invitation_is_good_once_however_many_race_for_it);

async fn an_invitation_is_good_once_however_many_race_for_it(backend: Backend) {
    let app = TestApp::start(backend).await;
    let (team, elsewhere) = (new_workspace(&app).await, new_workspace(&app).await);
    let email = format!("{}@example.com", unique("new"));
    let made = team
        .post("/invitations", json!({ "email": email.to_uppercase(), "role": "author" }))
        .await
        .expect(201);
    let token = made.text_at("/token");
    assert_eq!(made.text_at("/url"), format!("{}/app/join#token={token}", app.base));
    assert!(!team.get("/invitations").await.text.contains(&token));
    let accept = async |password| {
        open(&app, "/invitations/accept", json!({ "token": token, "name": "New", "password": password }))
            .await
    };
    accept("short").await.expect_problem(422, "from 8 to");

    let rivals = join_all([(); 3].map(|()| new_member(&elsewhere, "viewer"))).await;
    let as_rivals =
        join_all(rivals.iter().map(|rival| rival.post("/invitations/accept", json!({ "token": token }))));
    let (own, answers) = tokio::join!(accept(PASSWORD), as_rivals);
    let mut statuses: Vec<_> = answers.iter().chain([&own]).map(|answer| answer.status).collect();
    statuses.sort_unstable();
    assert_eq!(statuses, [201, 422, 422, 422]);
    assert_eq!(listed(&team, "/members", "role").await, ["author"]);
    assert!(listed(&team, "/invitations", "id").await.is_empty());
}

#[tokio::test]
async fn an_invitation_never_takes_over_the_account_of_its_address() {
    let app = TestApp::start(Backend::Sqlite).await;
    let (team, other) = (new_workspace(&app).await, new_workspace(&app).await);
    let member = new_member(&team, "admin").await;
    team.post("/invitations", json!({ "email": member.email, "role": "viewer" }))
        .await
        .expect_problem(409, "a member already");
    let token = invite(&other, &member.email, "viewer").await;
    let accept = async |password| {
        open(&app, "/invitations/accept", json!({ "token": token, "name": "Other", "password": password }))
            .await
    };
    accept("a password of my own").await.expect(401);
    let joined = accept(PASSWORD).await.expect(201);
    assert_eq!((joined.text_at("/id"), joined.text_at("/name")), (member.id.clone(), "admin".into()));
    assert_eq!(listed(&member, "/workspaces", "name").await.len(), 2);
}

#[tokio::test]
async fn an_invitation_ends_when_it_expires_is_withdrawn_or_its_giver_is_demoted() {
    let app = TestApp::start(Backend::Sqlite).await;
    let (admin, registry) = (new_member(&app, "admin").await, app.store.open().await.registry);
    let is_good =
        async |token: &str| open(&app, "/invitations/inspect", json!({ "token": token })).await.status == 200;

    let token = invite(&app, "late@example.com", "viewer").await;
    let stored = registry.all::<Invitation>().await.unwrap().remove(0);
    assert!(is_good(&token).await && stored.expires_at.0 - stored.created_at.0 == 7 * 24 * 3600 * 1000);
    registry.set(&Invitation { expires_at: UnixMillis::now(), ..stored }).await.unwrap();
    assert!(!is_good(&token).await);

    let token = invite(&app, "wrong@example.com", "viewer").await;
    app.delete(&format!("/invitations/{}", listed(&app, "/invitations", "id").await[0])).await.expect(204);
    assert!(!is_good(&token).await);

    let token = invite(&admin, "friend@example.com", "admin").await;
    app.patch(&admin.path(), json!({ "role": "editor" })).await.expect(200);
    assert!(!is_good(&token).await && listed(&app, "/invitations", "id").await.is_empty());
    for email in ["", "nobody", "a@b@c", "Name <a@example.com>", "a@example.com,b@example.com"] {
        app.post("/invitations", json!({ "email": email, "role": "viewer" }))
            .await
            .expect_problem(422, "one e-mail address");
    }
}
