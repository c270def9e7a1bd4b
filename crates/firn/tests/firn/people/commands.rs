use firn_testbed::{Backend, TestApp};
use serde_json::json;

use super::{member_named, new_key, open};

#[tokio::test]
async fn an_operator_sets_a_team_up_and_sees_someone_out() {
    let app = TestApp::start(Backend::Sqlite).await;
    assert!(app.run(&["workspaces", "add", "Sales"]).contains("--workspace sales"));
    let run = |line: &str| app.run(&Vec::from_iter(line.split(' ').chain(["--workspace", "sales"])));
    let url = run("members invite heir@example.com --role viewer");
    let token = url.trim().split_once("#token=").unwrap().1;
    assert!(run("members invitations").contains("heir@example.com"));
    open(&app, "/invitations/accept", json!({ "token": token, "name": "Heir", "password": super::PASSWORD }))
        .await
        .expect(201);
    run("members role heir@example.com editor");
    assert!(run("members reset heir@example.com").contains("/app/reset#token="));
    run("members invite mistake@example.com");
    run("members uninvite mistake@example.com");

    let leaver = member_named(&app.within("sales"), "leaver@example.com".into(), "admin").await;
    let ((revoked, _), (kept, kept_id)) = (new_key(&leaver, "read").await, new_key(&leaver, "read").await);
    leaver.shorten(json!({ "url": "example.com", "code": "offer" })).await;
    assert!(
        run("keys").contains("leaver@example.com") && run("members show leaver@example.com").contains("key-")
    );
    let said =
        run(&format!("members remove leaver@example.com --links-to heir@example.com --keep-key {kept_id}"));
    assert!(
        ["handed to heir@example.com: 1", "Keys revoked", "Keys kept"]
            .iter()
            .all(|words| said.contains(words)),
        "{said}"
    );
    assert_eq!([revoked.get("/me").await.status, kept.get("/me").await.status], [401, 200]);
    assert!(
        run("links --created-by heir@example.com").contains("/offer")
            && !app.run(&["links"]).contains("/offer")
    );

    run("domains add go.example --shared");
    run("domains edit go.example --give-to default");
    assert_eq!(app.get("/domains/go.example").await.json["workspace"], "default");
    run("links move offer --to default");
    assert!(app.run(&["links"]).contains("/offer") && run("audit --action link").contains("link.moved"));
    assert_eq!(run("audit --action member.removed -o -").lines().count(), 2);
}
