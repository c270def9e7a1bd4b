//! A second import finds what the first one made, whatever has happened since.

use std::fs;

use firn_testbed::{Backend, TestApp, eventually, on_both_stores};
use serde_json::json;

use super::{counts, exported, import, own_domain};

on_both_stores!(
    totals_count_once_and_move_to_the_link_that_can_work,
    a_row_without_a_code_finds_its_link_after_any_edit
);

async fn totals_count_once_and_move_to_the_link_that_can_work(backend: Backend) {
    let app = TestApp::on(backend).private().start().await;
    let file = "Bitlink,Custom Bitlink,Long URL,Clicks for all time\n\
                bit.ly/a,go.example.com/Spring,https://example.com/a,100\n\
                bit.ly/b,,https://example.com/b,20\n";
    for (query, on_own_domain) in
        [("", 100), ("domain=go.example.com", 120), ("domain=go.example.com", 120), ("", 120)]
    {
        import(&app, query, file).await.expect(200);
        eventually("the totals", async || {
            let total =
                async |query| app.get(&format!("/stats?{query}")).await.json["imported_clicks"].clone();
            let totals = [total("").await, total("domain=go.example.com").await];
            if totals == [120, on_own_domain] { Ok(()) } else { Err(totals) }
        })
        .await;
    }
    assert_eq!(app.get("/links/b?domain=bit.ly").await.json["imported_clicks"], 0);
    assert_eq!(app.get("/domains/bit.ly").await.json["unservable"], true);
}

async fn a_row_without_a_code_finds_its_link_after_any_edit(backend: Backend) {
    let (app, query) = (TestApp::start(backend).await, format!("domain={}", own_domain()));
    let file = "url,title\nexample.com/a,A\nexample.com/a,A\nexample.com/b,B\n";
    let report = import(&app, &query, file).await.json;
    assert_eq!(counts(&report), [2, 1, 0, 0, 0]);
    assert!(report["notes"][0].as_str().unwrap().contains("share its link"), "{report}");
    let edit = async |page, fields| {
        let code = app.get(&format!("/links?{query}&url=example.com/{page}")).await.text_at("/items/0/code");
        app.patch(&format!("/links/{code}?{query}"), fields).await.expect(200);
    };
    edit("a", json!({ "tags": ["new"], "title": "Renamed" })).await;
    assert_eq!(counts(&import(&app, &query, format!("{file}example.com/c,C\n")).await.json), [1, 3, 0, 0, 0]);
    edit("b", json!({ "url": "example.com/moved" })).await;
    assert_eq!(counts(&import(&app, &query, file).await.json), [0, 3, 0, 0, 0]);
    assert_eq!(exported(&app, &query).await.len(), 3);
}

#[tokio::test]
async fn rejected_rows_come_back_as_they_were_and_can_be_mended() {
    let (app, folder) = (TestApp::start(Backend::Sqlite).await, tempfile::tempdir().unwrap());
    let [file, rejected] =
        ["links.csv", "rejected.csv"].map(|name| folder.path().join(name).display().to_string());
    fs::write(&file, "Code;Owner;URL;Title\na;Sales;example.com/a;Fine\nb;Café;htp:/typo;=1+1\n").unwrap();
    app.run_failing(&["import", &file, "--rejected", &rejected]);
    let rows = fs::read_to_string(&rejected).unwrap();
    assert!(
        rows.starts_with("\u{feff}import_problem,Code,Owner,URL,Title\r\n\"line 3: URL")
            && rows.ends_with(",b,Café,htp:/typo,'=1+1\r\n"),
        "{rows}"
    );
    fs::write(&rejected, rows.replace(",htp:/typo,", ",example.com/b,")).unwrap();
    app.run(&["import", &rejected]);
    assert_eq!(app.get("/links/b").await.text_at("/title"), "=1+1");
}
