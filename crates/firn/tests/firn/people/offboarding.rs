use firn_testbed::cluster::Plan;
use firn_testbed::servers::TestBroker;
use firn_testbed::{Api, Backend, TestApp, TestStore, eventually, on_both_stores};
use serde_json::json;

use super::{PASSWORD, listed, member_named, new_key, new_link, new_member, new_workspace};

on_both_stores!(one_call_ends_sessions_and_keys_and_hands_the_links_over);

async fn one_call_ends_sessions_and_keys_and_hands_the_links_over(backend: Backend) {
    let app = TestApp::start(backend).await;
    let team = new_workspace(&app).await;
    let (leaver, admin, heir) = (
        new_member(&team, "admin").await,
        new_member(&team, "admin").await,
        new_member(&team, "author").await,
    );
    let ((key, _), (kept, kept_id)) = (new_key(&leaver, "admin").await, new_key(&leaver, "write").await);
    let (keys_key, _) = new_key(&key, "write").await;
    let codes = [new_link(&keys_key).await, new_link(&leaver).await];
    new_link(&admin).await;

    let owned = admin.get(&leaver.path()).await.expect(200).json;
    let keys = owned["keys"].as_array().unwrap();
    assert_eq!((&owned["links"], keys.len()), (&json!(2), 3));
    assert_eq!((&keys[0]["created_by"], &keys[2]["owner"]["id"]), (&json!(leaver.email), &json!(leaver.id)));
    assert_eq!(Vec::from_iter(keys.iter().map(|key| key["last_used_at"].is_string())), [true, false, true]);

    admin
        .delete(&format!("{}?links_to={}", leaver.path(), leaver.id))
        .await
        .expect_problem(422, "another member");
    leaver.get("/me").await.expect(200);
    admin.delete(&format!("{}?links_to={}&keep_keys={kept_id}", leaver.path(), heir.email)).await.expect(204);
    for (api, status) in [(&*leaver, 401), (&key, 401), (&keys_key, 401), (&kept, 200)] {
        api.get("/links").await.expect(status);
    }
    leaver.sign_in(PASSWORD, None).await.expect(401);
    assert_eq!(admin.get(&admin.path()).await.json["keys"][0]["id"], *kept_id);
    assert_eq!(listed(&heir, "/links", "code").await, [&*codes[1], &*codes[0]]);
    assert_eq!(heir.get(&format!("/links/{}", codes[1])).await.json["created_by"], *leaver.email);
    app.visit(&codes[0]).await.expect(302);
    admin.delete(&leaver.path()).await.expect(404);
    admin.delete(&admin.path()).await.expect_problem(409, "only admin");
    // Their address is free for a new password.
    member_named(&team, leaver.email.clone(), "viewer").await;
}

#[tokio::test]
async fn links_can_be_listed_and_handed_over_after_their_owner_has_left() {
    let app = TestApp::start(Backend::Sqlite).await;
    let (leaver, heir, other) =
        (new_member(&app, "author").await, new_member(&app, "author").await, new_workspace(&app).await);
    leaver.also_join(&other, "viewer").await;
    let code = new_link(&leaver).await;
    app.delete(&leaver.path()).await.expect(204);
    leaver.get("/me").await.expect(401);
    let elsewhere = app.with_session(&leaver.sign_in(PASSWORD, None).await.expect(201));
    elsewhere.within("default").get("/links").await.expect(403);

    assert_eq!(listed(&app, &format!("/links?created_by={}", leaver.email), "code").await, [&*code]);
    app.delete(&format!("{}?links_to={}&everywhere=true", leaver.path(), heir.id)).await.expect(204);
    assert_eq!(listed(&heir, "/links", "code").await, [code]);
    assert!(listed(&other, "/members", "id").await.is_empty());
}

#[tokio::test]
async fn a_demoted_admins_key_cannot_promote_them_again() {
    let app = TestApp::start(Backend::Sqlite).await;
    let admin = new_member(&app, "admin").await;
    let (key, _) = new_key(&admin, "admin").await;
    key.get("/members").await.expect(200);
    app.patch(&admin.path(), json!({ "role": "editor" })).await.expect(200);
    for api in [&*admin, &key] {
        api.patch(&admin.path(), json!({ "role": "admin" })).await.expect(403);
        new_link(api).await;
    }
}

#[tokio::test]
async fn an_upload_that_is_under_way_ends_with_its_session() {
    let app = TestApp::start(Backend::Sqlite).await;
    let editor = new_member(&app, "editor").await;
    let (sender, chunks) = tokio::sync::mpsc::channel::<std::io::Result<&str>>(1);
    let body = reqwest::Body::wrap_stream(tokio_stream::wrappers::ReceiverStream::new(chunks));
    let upload = tokio::spawn(editor.request(reqwest::Method::POST, "/import").body(body).send());
    // More than the sockets hold, so the server is reading by the end.
    let rows = &*"https://example.com/page\n".repeat(40_000).leak();
    for _ in 0..20 {
        sender.send(Ok(rows)).await.unwrap();
    }
    app.delete(&editor.path()).await.expect(204);
    assert_eq!(upload.await.unwrap().unwrap().status(), 401);
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs a CQL server, RabbitMQ and nginx: run `cargo xtask test`"]
async fn in_cluster_a_session_works_on_every_replica_and_ends_on_all() {
    let (store, broker) = (TestStore::shared(Backend::Cql).await, TestBroker::shared());
    let cluster = Plan::new(store.url().unwrap(), broker.url()).replicas(2, 1, 1).start().unwrap();
    let (team, other) = (new_workspace(&cluster).await, new_workspace(&cluster).await);
    let admin = new_member(&team, "admin").await;
    let ((key, _), code) = (new_key(&admin, "read").await, new_link(&admin).await);
    cluster.visit(&code).await.expect(302);
    admin.await_clicks("", 1).await;
    assert_eq!(other.get("/stats").await.json["clicks"], 0);

    let places =
        [(&cluster.id_gens[0], "/links"), (&cluster.id_gens[1], "/links"), (&cluster.analytics[0], "/stats")];
    let statuses = async |api: &Api| {
        let mut statuses = Vec::new();
        for (replica, path) in places {
            statuses.push(
                Api { base: format!("http://127.0.0.1:{}", replica.port()), ..api.clone() }
                    .get(path)
                    .await
                    .status,
            );
        }
        statuses
    };
    assert_eq!([statuses(&admin).await, statuses(&key).await], [[200; 3]; 2]);
    team.delete(&admin.path()).await.expect(204);
    assert_eq!(statuses(&admin).await, [401; 3]);
    eventually("the key's end", async || Some(statuses(&key).await).filter(|all| *all == [401; 3]).ok_or(()))
        .await;
}
