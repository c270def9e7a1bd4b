use firn_testbed::{Backend, TestApp, on_both_stores};
use serde_json::{Value, json};

use super::{counts, exported, fixture, import, own_domain, visit_on};

on_both_stores!(
    a_bad_row_is_reported_with_its_line_and_the_rest_go_on,
    a_link_keeps_its_date_and_its_clicks_which_count_once,
    a_taken_code_is_reported_and_left_alone,
    a_dry_run_changes_nothing_and_foretells_the_real_one,
    rows_without_a_code_are_not_doubled_by_runs_that_race,
    a_protected_link_arrives_disabled_and_a_spent_one_stays_spent,
);

async fn a_bad_row_is_reported_with_its_line_and_the_rest_go_on(backend: Backend) {
    let (app, domain) = (TestApp::start(backend).await, own_domain());
    let file = "code,url\nOne,https://example.com/1\ntwo,not a url\nthree,https://example.com/3\n";
    let report = import(&app, &format!("domain={domain}"), file).await.expect(200).json;
    assert_eq!(counts(&report), [2, 0, 0, 0, 1]);
    assert_eq!((&report["problems"][0]["line"], &report["new_domains"]), (&json!(3), &json!([domain])));
    assert!(report["problems"][0]["reason"].as_str().unwrap().contains("not a URL"), "{report}");
    assert_eq!(visit_on(&app, &domain, "One").await.location(), "https://example.com/1");
    assert_eq!(visit_on(&app, &domain, "three").await.location(), "https://example.com/3");
    visit_on(&app, &domain, "one").await.expect(404);
}

async fn a_link_keeps_its_date_and_its_clicks_which_count_once(backend: Backend) {
    let (app, domain) = (TestApp::start(backend).await, own_domain());
    let file = "Bitlink,Custom Bitlink,Date Created,Long URL,Clicks for all time\n\
                bit.ly/a,bit.ly/A2,01/02/2022,https://example.com/a,\"1,200\"\n\
                bit.ly/b,,01/03/2022,https://example.com/b,0\n\
                bit.ly/c,,01/04/2022,https://example.com/c,34\n";
    for expected in [[4, 0, 0, 0, 0], [0, 4, 0, 0, 0]] {
        let report = import(&app, &format!("domain={domain}"), file).await.expect(200).json;
        assert_eq!(counts(&report), expected);
        assert!(report["notes"][0].as_str().unwrap().starts_with("4 links come from bit.ly"), "{report}");
        assert_eq!(
            app.get(&format!("/stats?domain={domain}")).await.expect(200).json["imported_clicks"],
            1234
        );
    }
    let link = app.get(&format!("/links/a?domain={domain}")).await.expect(200).json;
    assert_eq!(
        (&link["created_at"], &link["imported_clicks"]),
        (&json!("2022-01-02T00:00:00Z"), &json!(1200))
    );
}

async fn a_taken_code_is_reported_and_left_alone(backend: Backend) {
    let (app, domain) = (TestApp::start(backend).await, own_domain());
    let query = format!("domain={domain}");
    import(&app, &query, "code,url\nmenu,example.com/first\ngone,example.com/gone\n").await.expect(200);
    app.delete(&format!("/links/gone?{query}")).await.expect(204);
    let report =
        import(&app, &query, "code,url\nmenu,example.com/second\ngone,example.com/gone\n").await.json;
    assert_eq!(counts(&report), [0, 0, 0, 2, 0]);
    assert!(report["problems"][0]["reason"].as_str().unwrap().contains("example.com/first"), "{report}");
    assert_eq!(visit_on(&app, &domain, "menu").await.location(), "https://example.com/first");
    visit_on(&app, &domain, "gone").await.expect(410);
}

async fn a_dry_run_changes_nothing_and_foretells_the_real_one(backend: Backend) {
    let (app, domain) = (TestApp::start(backend).await, own_domain());
    let file = "code,url\na,example.com/a\na,example.com/other\na,example.com/a\n,example.com/b\n,example.com/b\nc,\n";
    let mut dry = import(&app, &format!("domain={domain}&dry_run=true"), file).await.expect(200).json;
    assert_eq!(counts(&dry), [2, 1, 1, 1, 1]);
    app.get(&format!("/domains/{domain}")).await.expect(404);
    dry["dry_run"] = false.into();
    assert_eq!(import(&app, &format!("domain={domain}"), file).await.json, dry);
    let again = import(&app, &format!("domain={domain}&dry_run=true"), file).await.json;
    assert_eq!(counts(&again), [0, 3, 1, 1, 1]);
}

async fn rows_without_a_code_are_not_doubled_by_runs_that_race(backend: Backend) {
    let app = TestApp::on(backend).flags(&["--code-strategy", "random"]).start().await;
    let query = format!("domain={}", own_domain());
    let file: String = (0..20).map(|n| format!("https://example.com/{n}\n")).collect();
    let runs = futures_util::future::join_all([(); 3].map(|()| import(&app, &query, file.clone()))).await;
    assert_eq!(runs.into_iter().map(|run| counts(&run.expect(200).json)[0]).sum::<u64>(), 20);
    let links = exported(&app, &query).await;
    assert_eq!(links.len(), 20);
    assert!(links.iter().all(|link| link["code"].as_str().unwrap().len() == 7), "{links:?}");
}

async fn a_protected_link_arrives_disabled_and_a_spent_one_stays_spent(backend: Backend) {
    let (app, domain) = (TestApp::start(backend).await, own_domain());
    let file = json!([
        {"code": "secret", "url": "example.com", "password": true},
        {"code": "once", "url": "example.com", "visits": 1, "meta": {"maxVisits": 2}},
    ]);
    let report = import(&app, &format!("domain={domain}"), file.to_string()).await.expect(200).json;
    assert!(report["notes"][0].as_str().unwrap().contains("password"), "{report}");
    visit_on(&app, &domain, "secret").await.expect(410);
    visit_on(&app, &domain, "once").await.expect(302);
    visit_on(&app, &domain, "once").await.expect(410);
}

#[tokio::test]
async fn the_rate_limit_does_not_cut_a_file_short() {
    let app = TestApp::on(Backend::Sqlite).flags(&["--rate-limit", "10"]).start().await;
    let rows: String = (0..2000).map(|n| format!("c{n},https://example.com/{n}\n")).collect();
    assert_eq!(counts(&import(&app, "", format!("code,url\n{rows}")).await.json), [2000, 0, 0, 0, 0]);
    assert_eq!(exported(&app, "").await.len(), 2000);
}

#[tokio::test]
async fn a_key_imports_only_where_it_may_and_only_an_admin_adds_domains() {
    let app = TestApp::start(Backend::Sqlite).await;
    app.post("/domains", json!({"name": "ours.example"})).await.expect(201);
    let key = async |body| app.with_key(&app.post("/keys", body).await.expect(201).text_at("/key"));
    let reader = key(json!({"name": "reader", "scopes": ["read"]})).await;
    let writer = key(json!({"name": "writer", "scopes": ["write"]})).await;
    let held = key(json!({"name": "held", "scopes": ["admin"], "domains": ["ours.example"]})).await;
    let file = "short url,url\nours.example/a,example.com\nnew.example/b,example.com\nc,example.com\n";

    import(&reader, "", file).await.expect(403);
    import(&writer, "domain=new.example", file).await.expect_problem(403, "admin");
    assert_eq!(counts(&import(&held, "", file).await.json), [1, 0, 0, 0, 2]);
    assert_eq!(counts(&import(&writer, "", file).await.json), [1, 1, 0, 0, 1]);
    app.get("/domains/new.example").await.expect(404);
    assert_eq!(exported(&held, "").await.len(), 1);
    held.get("/export?domain=127.0.0.1").await.expect(403);
}

#[tokio::test]
async fn rows_pass_the_checks_of_any_link_but_a_long_title_is_only_cut() {
    let app = TestApp::start(Backend::Sqlite).await;
    app.post("/blocked-hosts", json!({"name": "bad.example"})).await.expect(201);
    let file = format!(
        "code,url,title\na,https://www.bad.example/\nloop,{}/loop\nlong,example.com,{}\n",
        app.base,
        "é".repeat(1001)
    );
    let report = import(&app, "", file).await.json;
    assert_eq!(counts(&report), [1, 0, 0, 0, 2]);
    assert_eq!(report["notes"], json!(["1 link comes with the title cut to 1000 characters."]));
    assert_eq!(app.get("/links/long").await.text_at("/title"), "é".repeat(1000));
}

#[tokio::test]
async fn shlinks_default_domain_is_the_default_one_unless_its_host_is_registered() {
    let (app, file) = (TestApp::start(Backend::Sqlite).await, std::fs::read(fixture("shlink.csv")).unwrap());
    let report = import(&app, "", file.clone()).await.json;
    assert_eq!(report["new_domains"], json!(["b.example.org"]));
    assert!(report["notes"][0].as_str().unwrap().starts_with("Links on a new domain"), "{report}");
    app.get("/links/0451").await.expect(200);
    app.post("/domains", json!({"name": "s.example.org"})).await.expect(201);
    import(&app, "", file).await.expect(200);
    assert_eq!(visit_on(&app, "s.example.org", "0451").await.location(), "https://example.com/door");
}

#[tokio::test]
async fn a_file_that_cannot_be_read_is_refused_whole_with_what_would_settle_it() {
    let app = TestApp::start(Backend::Sqlite).await;
    import(&app, "", "").await.expect_problem(400, "empty");
    import(&app, "", r#"[{"url": "https://example.com"}, {"url"#).await.expect_problem(400, "not whole JSON");
    import(&app, "timezone=Mars", "example.com").await.expect_problem(422, "timezone");
    let unclear = import(&app, "stream=all", "url,date\nexample.com,01/02/2026\n").await;
    assert_eq!(unclear.expect_problem(422, "--date-order").json["field"], "date_order");
    assert_eq!(exported(&app, "").await, [] as [Value; 0]);
}

#[tokio::test]
async fn a_stream_gives_rows_and_progress_and_ends_with_the_report() {
    let app = TestApp::start(Backend::Sqlite).await;
    let kinds = async |query| {
        let text = import(&app, query, "url\nexample.com\nnope\n").await.expect(200).text;
        text.lines().map(|line| line.split('"').nth(1).unwrap().to_owned()).collect::<Vec<_>>()
    };
    assert_eq!(kinds("stream=all").await, ["row", "row", "progress", "report"]);
    assert_eq!(kinds("stream=problems").await, ["row", "progress", "report"]);
}
