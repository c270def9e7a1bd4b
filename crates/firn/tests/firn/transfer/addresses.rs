//! An old address works after the import, or the report says why not.

use firn_testbed::{Backend, TestApp, on_both_stores};

use super::{counts, import, own_domain, visit_on};

on_both_stores!(dubs_links_match_in_any_case_and_its_root_row_sets_the_domains_root);

async fn dubs_links_match_in_any_case_and_its_root_row_sets_the_domains_root(backend: Backend) {
    let (app, domain) = (TestApp::start(backend).await, own_domain());
    let file = format!(
        "Short link,Destination URL,Clicks\nhttps://{domain},https://example.com/home,40\nhttps://{domain}/GitHub,https://example.com/code,1\n"
    );
    for (query, expected) in [("dry_run=true", [2, 0, 0, 0, 0]), ("", [2, 0, 0, 0, 0]), ("", [0, 2, 0, 0, 0])]
    {
        assert_eq!(counts(&import(&app, query, file.clone()).await.json), expected);
    }
    assert_eq!(visit_on(&app, &domain, "").await.location(), "https://example.com/home");
    assert_eq!(visit_on(&app, &domain, "github").await.location(), "https://example.com/code");
    assert_eq!(counts(&import(&app, "", file.replace("home", "other")).await.json), [0, 1, 0, 1, 0]);
}

#[tokio::test]
async fn verifying_asks_for_the_old_address() {
    let app = TestApp::on(Backend::Sqlite).flags(&["--public-url", "https://example.com/s/"]).start().await;
    let file = tempfile::NamedTempFile::new().unwrap();
    for (row, words) in [
        ("https://example.com/s/jobs,", "1 right, 0 wrong"),
        ("https://example.com/outside,", "https://example.com/outside is outside --public-url"),
        ("https://old.example/y/press,press", "https://old.example/y/press answers 404"),
    ] {
        std::fs::write(&file, format!("shorturl,keyword,url\n{row},https://example.org/\n")).unwrap();
        let output = app.command(&["import", file.path().to_str().unwrap(), "--verify"]).output().unwrap();
        let (printed, works) = (String::from_utf8(output.stdout).unwrap(), words.contains("right"));
        assert!(printed.contains(words), "{printed}");
        assert_eq!(
            [output.status.success(), !printed.contains("old address that will not lead there")],
            [works; 2],
            "{printed}"
        );
    }
    assert_eq!(app.get("/links/jobs").await.text_at("/short_url"), "https://example.com/s/jobs");
}
