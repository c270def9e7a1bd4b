//! Secrets from another shortener, and signatures of the time.

use firn_testbed::{Backend, TestStore, on_both_stores, program};
use serde_json::{Value, json};
use sha2::{Digest, Sha256, Sha512};

use super::{shlink, with_both_apis, yourls};

on_both_stores!(an_old_token_works_with_timed_signatures_until_it_is_revoked_and_through_a_backup);

const TOKEN: &str = "1a2b3c4d5e";

fn digest<D: Digest>(text: String) -> String {
    hex::encode(D::digest(text))
}

fn signed(token: &str, age_in_hours: i64) -> String {
    let time = jiff::Timestamp::now().as_second() - age_in_hours * 3600;
    format!("action=version&timestamp={time}&signature={}", digest::<md5::Md5>(format!("{time}{token}")))
}

async fn an_old_token_works_with_timed_signatures_until_it_is_revoked_and_through_a_backup(backend: Backend) {
    let app = with_both_apis(backend).start().await;
    assert!(
        app.run(&["keys", "create", "WordPress", "--secret", TOKEN, "--timed-signatures"])
            .starts_with("Imported WordPress")
    );
    let uuid = "3f9c1b7e-52ad-4c08-9e61-d7a4f20b85c3";
    app.run(&["keys", "create", "Phone", "--secret-sha256", &digest::<Sha256>(uuid.into()).to_uppercase()]);
    yourls(&app.with_key(TOKEN), "action=shorturl&url=example.com").await.expect(200);
    shlink(&app.with_key(uuid), "GET short-urls", Value::Null).await.expect(200);

    let now = jiff::Timestamp::now().as_second();
    let other_way = format!(
        "action=version&timestamp={now}&hash=sha512&signature={}",
        digest::<Sha512>(format!("{TOKEN}{now}"))
    );
    for query in [signed(TOKEN, 0), signed(TOKEN, 11), signed(TOKEN, -11), other_way] {
        yourls(&app, &query).await.expect(200);
    }
    assert!(yourls(&app, &signed(TOKEN, 13)).await.expect(403).text.contains("within 12 hours"));
    assert!(yourls(&app, &signed(uuid, 0)).await.expect(403).text.contains("--timed-signatures"));
    for path in ["/keys", "/audit"] {
        assert!(!app.get(path).await.expect(200).text.contains(TOKEN), "{path} shows the secret");
    }

    let (file, empty) = (app.store.folder().join("backup"), TestStore::private(Backend::Sqlite).await);
    for (command, store) in [("backup", &app.store), ("restore", &empty)] {
        let mut firn = program("firn");
        firn.arg(command)
            .arg(&file)
            .env("FIRN_DATA_DIR", store.folder())
            .envs(store.url().map(|url| ("FIRN_STORE", url)));
        assert!(firn.output().unwrap().status.success(), "{command} failed");
    }
    yourls(&with_both_apis(Backend::Sqlite).start_on(empty), &signed(TOKEN, 0)).await.expect(200);

    app.post("/workspaces", json!({ "name": "sales" })).await.expect(201);
    let take = async || app.within("sales").post("/keys", json!({ "name": "theirs", "secret": TOKEN })).await;
    take().await.expect_problem(409, "has this secret already");
    app.run(&["keys", "revoke", "WordPress"]);
    yourls(&app, &signed(TOKEN, 0)).await.expect(403);
    take().await.expect(201);
    assert!(!app.get("/keys").await.text.contains("theirs"));
    yourls(&app, &signed(TOKEN, 0)).await.expect(403);
}

#[tokio::test]
async fn a_short_token_does_not_pass_the_limit_on_guesses_as_a_random_key_does() {
    let app = with_both_apis(Backend::Sqlite).flags(&["--sign-in-limit", "3"]).start().await;
    for (fields, cause) in [
        (json!({ "secret": "short" }), "from 10 to"),
        (json!({ "secret_sha256": "abc" }), "64 hex digits"),
        (json!({ "secret_sha256": "a".repeat(64), "timed_signatures": true }), "against a hash"),
    ] {
        let mut fields = fields;
        fields["name"] = "old".into();
        app.post("/keys", fields).await.expect_problem(422, cause);
    }
    app.post("/keys", json!({ "name": "old", "secret": TOKEN, "timed_signatures": true })).await.expect(201);
    let (old, random) = (app.with_key(TOKEN), super::key(&app, json!({})).await);
    for api in [&old, &random].repeat(5) {
        yourls(api, "action=version").await.expect(200);
    }
    for query in ["signature=0000000000".into(), "signature=0000000001".into(), signed("0000000002", 0)] {
        yourls(&app, &query).await.expect(403);
    }
    assert_ne!(yourls(&old, "action=version").await.expect(429).header("retry-after"), "");
    yourls(&app, &signed(TOKEN, 0)).await.expect(429);
    old.get("/me").await.expect(429);
    yourls(&random, "action=version").await.expect(200);
}
