use firn_core::UnixMillis;
use firn_testbed::{Backend, TestApp, on_both_stores};
use serde_json::json;

use super::{Member, PASSWORD, new_key, new_member, new_workspace, open};

on_both_stores!(an_app_code_and_a_recovery_code_each_work_once);

const NEW_PASSWORD: &str = "another good password";

/// Answers with the next code of the app, and the recovery codes.
async fn turn_totp_on(member: &Member) -> (String, Vec<String>) {
    member.post("/account/totp", json!({ "password": "wrong" })).await.expect(422);
    let begun = member.post("/account/totp", json!({ "password": PASSWORD })).await.expect(201);
    member.sign_in(PASSWORD, None).await.expect(201);
    let (app, now) =
        (totp_rs::Totp::from_url(begun.text_at("/url")).unwrap(), UnixMillis::now().0 as u64 / 1000);
    member.post("/account/totp/confirm", json!({ "totp": "wrong" })).await.expect(422);
    let confirmed = member
        .post("/account/totp/confirm", json!({ "totp": app.generate(now).to_string() }))
        .await
        .expect(200);
    (
        app.generate(now + 30).to_string(),
        serde_json::from_value(confirmed.json["recovery_codes"].clone()).unwrap(),
    )
}

async fn an_app_code_and_a_recovery_code_each_work_once(backend: Backend) {
    let app = TestApp::start(backend).await;
    let member = new_member(&new_workspace(&app).await, "editor").await;
    let (next, recovery) = turn_totp_on(&member).await;
    assert_eq!(member.sign_in(PASSWORD, None).await.expect(401).json["code"], "totp_required");
    assert_eq!(member.sign_in("wrong", Some(&next)).await.expect(401).json["code"], "wrong_password");
    for code in [&next, &recovery[3].to_uppercase()] {
        member.sign_in(PASSWORD, Some(code)).await.expect(201);
        member.sign_in(PASSWORD, Some(code)).await.expect_problem(401, "used already");
    }
    assert_eq!(member.get("/me").await.json["account"]["recovery_codes_left"], 9);
    member.post("/account/totp", json!({ "password": PASSWORD })).await.expect(409);
    member.post("/account/totp/remove", json!({ "password": PASSWORD })).await.expect(204);
    member.sign_in(PASSWORD, None).await.expect(201);
}

#[tokio::test]
async fn a_new_password_ends_the_other_sessions() {
    let app = TestApp::start(Backend::Sqlite).await;
    let member = new_member(&app, "viewer").await;
    let other = app.with_session(&member.sign_in(PASSWORD, None).await);
    let change = async |current| {
        member
            .post("/account/password", json!({ "current_password": current, "password": NEW_PASSWORD }))
            .await
    };
    change("wrong").await.expect_problem(422, "current_password");
    change(PASSWORD).await.expect(204);
    assert_eq!([other.get("/me").await.status, member.get("/me").await.status], [401, 200]);
    member.sign_in(PASSWORD, None).await.expect(401);
    member.sign_in(NEW_PASSWORD, None).await.expect(201);
}

#[tokio::test]
async fn a_reset_link_works_once_and_keeps_the_second_step_unless_told_otherwise() {
    let app = TestApp::start(Backend::Sqlite).await;
    let member = new_member(&app, "viewer").await;
    turn_totp_on(&member).await;
    for (remove_totp, status) in [(false, 401), (true, 201)] {
        let issued =
            app.post(&(member.path() + "/reset"), json!({ "remove_totp": remove_totp })).await.expect(201);
        let body = json!({ "token": issued.text_at("/token"), "password": NEW_PASSWORD });
        assert_eq!(open(&app, "/account/reset", body.clone()).await.expect(200).header("set-cookie"), "");
        open(&app, "/account/reset", body).await.expect_problem(422, "was used");
        member.get("/me").await.expect(401);
        member.sign_in(NEW_PASSWORD, None).await.expect(status);
    }
}

#[tokio::test]
async fn a_reset_link_gives_an_admin_no_way_into_another_workspace() {
    let app = TestApp::start(Backend::Sqlite).await;
    let (team, other) = (new_workspace(&app).await, new_workspace(&app).await);
    let (admin, member) = (new_member(&team, "admin").await, new_member(&team, "viewer").await);
    let (key, path) = (new_key(&team, "admin").await.0, member.path() + "/reset");
    let early = key.post(&path, json!({})).await.expect(201).text_at("/token");
    member.also_join(&other, "admin").await;
    open(&app, "/account/reset", json!({ "token": early, "password": NEW_PASSWORD })).await.expect(422);
    for api in [&*admin, &key] {
        api.post(&path, json!({})).await.expect_problem(403, "every workspace");
    }

    admin.also_join(&other, "admin").await;
    let token = admin.post(&path, json!({})).await.expect(201).text_at("/token");
    other.delete(&admin.path()).await.expect(204);
    open(&app, "/account/reset", json!({ "token": token, "password": NEW_PASSWORD })).await.expect(422);
}
