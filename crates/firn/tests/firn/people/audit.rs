use firn_testbed::{Answer, Backend, TestApp, eventually, on_both_stores, unique};
use serde_json::json;

use super::{PASSWORD, listed, new_key, new_member, new_workspace};

on_both_stores!(every_change_is_logged_in_order_with_who_made_it_and_no_secret);

async fn every_change_is_logged_in_order_with_who_made_it_and_no_secret(backend: Backend) {
    let app = TestApp::start(backend).await;
    let team = new_workspace(&app).await;
    let (admin, code, domain) =
        (new_member(&team, "admin").await, unique("docs"), format!("{}.example", unique("go")));
    let (path, secret) = (format!("/links/{code}"), "open-sesame");
    let (key, key_id) = new_key(&admin, "write").await;
    key.shorten(
        json!({ "url": format!("https://example.com/?token={secret}"), "code": code, "password": secret }),
    )
    .await;
    admin
        .patch(&path, json!({ "password": secret, "url": format!("https://example.com/{secret}") }))
        .await
        .expect(200);
    admin.delete(&format!("{path}?purge=true")).await.expect(204);
    let file = format!("code,url\n{code}-a,example.com\n{code}-b,example.com\n");
    Answer::to(admin.request(reqwest::Method::POST, "/import").body(file)).await.expect(200);
    admin.post("/domains", json!({ "name": domain })).await.expect(201);
    admin.patch(&format!("/domains/{domain}"), json!({ "root_url": "example.com" })).await.expect(200);
    admin.delete(&format!("/domains/{domain}")).await.expect(204);
    admin.delete(&format!("/keys/{key_id}")).await.expect(204);
    let reset = team.post(&(admin.path() + "/reset"), json!({})).await.text_at("/token");
    team.patch(&admin.path(), json!({ "role": "viewer" })).await.expect(200);
    admin.sign_in("a mistyped password", None).await.expect(401);
    eventually("the refusal", async || {
        listed(&team, "/audit?action=session.refused", "by").await.pop().ok_or(())
    })
    .await;
    admin.delete("/sessions/current").await.expect(204);
    team.delete(&admin.path()).await.expect(204);

    let expected = "member.invited member.joined session.started key.created link.created link.edited link.deleted \
        link.purged link.imported domain.added domain.edited domain.removed key.revoked member.reset_issued \
        member.role_changed session.refused session.ended member.removed";
    let (mut actions, mut cursor) = (Vec::new(), Some(String::new()));
    while let Some(from) = cursor {
        let page = team.get(&format!("/audit?limit=4&cursor={from}")).await.expect(200).json;
        actions.extend(
            page["items"]
                .as_array()
                .unwrap()
                .iter()
                .map(|entry| entry["action"].as_str().unwrap().to_owned()),
        );
        cursor = page["next_cursor"].as_str().map(Into::into);
    }
    actions.reverse();
    assert_eq!(actions.join(" "), expected);

    let purge = &team.get("/audit?action=link.purged").await.json["items"][0];
    assert_eq!((&purge["by"], &purge["subject"]), (&json!(admin.email), &json!(code)));
    for (filter, count) in [
        ("action=domain".into(), 3),
        (format!("by={key_id}"), 1),
        (format!("subject={code}-b"), 1),
        (format!("subject={code}&by={}", admin.email), 3),
        ("to=2020-01-01T00:00:00Z".into(), 0),
        ("from=2020-01-01T00:00:00Z&to=2099-01-01T00:00:00Z".into(), 18),
        ("from=2099-01-01T00:00:00Z".into(), 0),
    ] {
        assert_eq!(listed(&team, &format!("/audit?{filter}"), "at").await.len(), count, "{filter}");
    }
    for (format, lines) in [("csv", 19), ("jsonl", 18)] {
        let file = team.get(&format!("/audit?format={format}&limit=1")).await.expect(200).text;
        assert_eq!(file.lines().count(), lines);
        for secret in
            [secret, PASSWORD, "mistyped", "argon2", &key.key, &reset, admin.cookie.as_ref().unwrap()]
        {
            assert!(!file.contains(secret), "{secret}");
        }
    }
}

#[tokio::test]
async fn a_long_log_is_exported_whole_and_no_name_runs_as_a_formula() {
    let app = TestApp::start(Backend::Sqlite).await;
    let key = app.with_key(&app.post("/keys", json!({ "name": "=1+1" })).await.text_at("/key"));
    let operations = vec![json!({ "action": "create", "link": { "url": "example.com" } }); 600];
    key.post("/bulk", json!({ "operations": operations })).await.expect(200);
    let file = app.get("/audit?format=csv").await.expect(200).text;
    assert_eq!((file.lines().count(), file.matches(",'=1+1,").count()), (602, 601));
}
