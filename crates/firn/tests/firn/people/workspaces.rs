use firn_testbed::{Answer, Api, Backend, TestApp, TestStore, on_both_stores, program, unique};
use reqwest::Method;
use serde_json::json;

use super::{PASSWORD, listed, new_key, new_link, new_member, new_workspace};

on_both_stores!(
    on_a_shared_domain_others_learn_only_that_a_code_is_taken,
    a_moved_link_takes_its_statistics_along_and_leaves_the_old_totals_whole,
    a_backup_holds_workspaces_people_and_the_audit_log_but_no_session,
);

async fn import(api: &Api, file: String) -> Answer {
    Answer::to(api.request(Method::POST, "/import").body(file)).await.expect(200)
}

async fn on_a_shared_domain_others_learn_only_that_a_code_is_taken(backend: Backend) {
    let app = TestApp::start(backend).await;
    let (sales, support, code) = (new_workspace(&app).await, new_workspace(&app).await, unique("docs"));
    let (path, url) = (format!("/links/{code}"), format!("https://example.com/{}", unique("private")));
    let unknown = support.get(&path).await.expect(404).text;
    sales.shorten(json!({ "url": url, "code": code })).await;
    assert_eq!(support.get(&path).await.text, unknown);
    assert_eq!(support.delete(&format!("{path}?purge=true")).await.text, unknown);
    let rows = import(&support, format!("code,url\n{code},https://example.com/other\n")).await;
    assert!(rows.text.contains("is taken") && !rows.text.contains(&url), "{}", rows.text);
    assert_eq!(import(&support, format!("code,url\n{code},{url}\n")).await.json["existing"], 0);

    let again = async |api: &Api, body| {
        Answer::to(api.request(Method::POST, "/links").header("Idempotency-Key", &code).json(body)).await
    };
    let (plain, reusing) = (json!({ "url": "https://example.com/" }), json!({ "url": url, "reuse": true }));
    assert_ne!(again(&sales, &plain).await.text_at("/id"), again(&support, &plain).await.text_at("/id"));
    assert_eq!([again(&sales, &reusing).await.status, again(&support, &reusing).await.status], [200, 201]);

    let taken =
        async || support.post("/links", json!({ "url": "example.com", "code": code })).await.expect(409).text;
    let while_it_lives = taken().await;
    sales.delete(&path).await.expect(204);
    assert_eq!(taken().await, while_it_lives);
}

#[tokio::test]
async fn a_domain_is_its_workspaces_until_it_is_shared_and_links_outlast_a_change_of_hands() {
    let app = TestApp::start(Backend::Sqlite).await;
    let (sales, support) = (new_workspace(&app).await, new_workspace(&app).await);
    let (outsider, _) = new_key(&support, "admin").await;
    let link = json!({ "url": "example.com", "domain": "go.example", "code": "a" });
    let unregistered = outsider.post("/links", link.clone()).await.expect(422).text;
    assert_eq!(
        sales.post("/domains", json!({ "name": "go.example" })).await.expect(201).json["workspace"],
        json!(sales.workspace)
    );
    assert_eq!(outsider.post("/links", link.clone()).await.text, unregistered);
    assert_eq!(outsider.get("/domains").await.json["items"][0]["workspace"], json!(null));
    assert_eq!(listed(&outsider, "/domains", "name").await.len(), 1);
    outsider.delete("/domains/go.example").await.expect(404);
    for name in ["go.example", "www.go.example"] {
        outsider.post("/domains", json!({ "name": name })).await.expect(409);
    }
    outsider.within(sales.workspace.as_ref().unwrap()).get("/links").await.expect(403);
    app.within("never-made").get("/links").await.expect(403);

    sales.patch("/domains/go.example", json!({ "workspace": null })).await.expect(200);
    outsider.shorten(link).await;
    Answer::to(
        app.public(Method::GET, "a").header("Host", "go.example").header("User-Agent", firn_testbed::BROWSER),
    )
    .await
    .expect(302);
    sales.patch("/domains/go.example", json!({ "workspace": sales.workspace })).await.expect(200);
    outsider.await_clicks("", 1).await;
    assert_eq!(listed(&outsider, "/stats/clicks", "domain").await, ["go.example"]);
    outsider.patch("/links/a?domain=go.example", json!({ "title": "Still ours" })).await.expect(200);
    outsider
        .post("/links", json!({ "url": "example.com", "domain": "go.example" }))
        .await
        .expect_problem(422, "not one of this workspace's");
    let moving = support.post("/links/a/move?domain=go.example", json!({ "workspace": "default" })).await;
    moving.expect_problem(422, "share that domain first");
}

async fn a_moved_link_takes_its_statistics_along_and_leaves_the_old_totals_whole(backend: Backend) {
    let app = TestApp::start(backend).await;
    let (sales, support, code) = (new_workspace(&app).await, new_workspace(&app).await, unique("moving"));
    import(&sales, format!("code,url,tags,clicks\n{code},https://example.com/wandering,spring,40\n")).await;
    let (mover, path, to) = (
        new_member(&sales, "admin").await,
        format!("/links/{code}"),
        json!({ "workspace": support.workspace }),
    );
    let resident = new_link(&support).await;
    for code in [&code, &code, &resident, &resident] {
        app.visit(code).await.expect(302);
    }
    sales.await_clicks("", 2).await;

    let move_it = async || mover.post(&format!("{path}/move"), to.clone()).await;
    move_it().await.expect(403);
    mover.also_join(&support, "editor").await;
    move_it().await.expect(403);
    support.patch(&mover.path(), json!({ "role": "admin" })).await.expect(200);
    move_it().await.expect(200);
    app.visit(&code).await.expect(302);

    support.await_clicks("", 3).await;
    support.await_clicks("tag=spring", 3).await;
    let top = support.get("/stats/top").await.json;
    assert_eq!(
        (&top["items"][0]["code"], &top["items"][0]["clicks"], &top["items"][1]["clicks"]),
        (&json!(code), &json!(3), &json!(2))
    );
    for list in ["/links?tag=spring", "/links?q=wandering"] {
        assert_eq!(listed(&support, list, "code").await, [&*code]);
    }
    for list in [
        "/links",
        "/links?tag=spring",
        "/links?q=wandering",
        "/stats/top",
        "/stats/clicks",
        "/stats?tag=spring",
        "/export",
    ] {
        assert!(!sales.get(list).await.expect(200).text.contains(&code), "{list}");
    }
    assert!(listed(&sales, "/tags", "name").await.is_empty());
    let totals = async |api: &Api| {
        api.get("/stats")
            .await
            .json
            .as_object()
            .map(|all| [all["clicks"].clone(), all["imported_clicks"].clone()])
    };
    assert_eq!(totals(&sales).await.unwrap(), [2, 40]);
    support.delete(&format!("{path}?purge=true")).await.expect(204);
    assert_eq!([totals(&sales).await.unwrap(), totals(&support).await.unwrap()], [[2, 0], [3, 0]]);
}

async fn a_backup_holds_workspaces_people_and_the_audit_log_but_no_session(backend: Backend) {
    let app = TestApp::on(backend).private().start().await;
    let team = new_workspace(&app).await;
    let (admin, workspace) = (new_member(&team, "admin").await, team.workspace.clone().unwrap());
    let (key, _) = new_key(&admin, "admin").await;
    super::invite(&admin, "later@example.com", "viewer").await;
    admin.post("/domains", json!({ "name": "go.example" })).await.expect(201);
    admin.post("/tags", json!({ "name": "spring" })).await.expect(201);
    let [code, moved, _] = [new_link(&admin).await, new_link(&app).await, new_link(&app).await];
    app.post(&format!("/links/{moved}/move"), json!({ "workspace": workspace })).await.expect(200);
    app.visit(&code).await.expect(302);
    key.await_clicks("", 1).await;

    let (other, file) = (TestStore::private(Backend::Sqlite).await, app.store.folder().join("saved"));
    for (command, store) in [("backup", &app.store), ("restore", &other)] {
        let mut firn = program("firn");
        firn.arg(command)
            .arg(&file)
            .env("FIRN_DATA_DIR", store.folder())
            .envs(store.url().map(|url| ("FIRN_STORE", url)));
        firn_testbed::servers::tools::run(&mut firn).unwrap();
    }
    let restored = TestApp::on(Backend::Sqlite).flags(&["--public-url", &app.base]).start_on(other);
    for path in
        ["/links", "/members", "/invitations", "/domains", "/tags", "/audit", "/stats/top", "/workspaces"]
    {
        assert_eq!(
            restored.with_key(&key.key).get(path).await.expect(200).json,
            key.get(path).await.json,
            "{path}"
        );
    }
    assert_eq!(restored.get("/links").await.json, app.get("/links").await.json);
    let admin = super::Member { api: Api { base: restored.base.clone(), ..admin.api }, ..admin };
    admin.get("/me").await.expect(401);
    admin.sign_in(PASSWORD, None).await.expect(201);
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "needs a CQL server: run `cargo xtask test`"]
async fn on_cql_people_and_workspaces_stay_off_until_the_upgrade_is_finished() {
    let store = TestStore::private(Backend::Cql).await;
    let unfinish = "UPDATE schema_versions SET usable_from = 1 WHERE version = 2";
    firn_testbed::servers::execute_cql(&store.url().unwrap(), unfinish).await.unwrap();
    let app = TestApp::on(Backend::Cql).start_on(store);
    for (path, body) in [
        ("/workspaces", json!({ "name": "sales" })),
        ("/invitations", json!({ "email": "new@example.com", "role": "viewer" })),
        ("/domains", json!({ "name": "go.example", "workspace": null })),
    ] {
        app.post(path, body).await.expect_problem(409, "firn migrate --finish");
    }
    app.shorten(json!({ "url": "example.com", "code": "plain" })).await;
    for (path, body) in [
        ("/links", json!({ "url": "example.com", "confirm": true })),
        ("/links/plain/aliases", json!({ "code": "other" })),
        ("/domains", json!({ "name": "go.example", "brand_name": "Go" })),
    ] {
        app.post(path, body).await.expect_problem(422, "firn migrate --finish");
    }
}
