use firn_testbed::{Backend, TestApp, unique};
use serde_json::json;

use super::{FUTURE, get};

firn_testbed::on_both_stores!(each_domain_has_its_own_codes, a_domain_answers_for_its_root_and_unknown_codes);

async fn each_domain_has_its_own_codes(backend: Backend) {
    let (app, domain, code) = (TestApp::start(backend).await, unique("go") + ".example", unique("menu"));
    app.post("/domains", json!({ "name": domain })).await.expect(201);
    app.shorten(json!({ "url": "https://example.com/default", "code": code })).await;
    get(&app, &code, &[("host", &domain)]).await.expect(404);
    app.shorten(json!({ "url": "https://example.com/named", "code": code, "domain": domain })).await;
    for (host, page) in [
        (domain.clone(), "named"),
        (domain.to_uppercase() + ".:8443", "named"),
        (format!("www.{domain}"), "named"),
        ("never-registered.example".into(), "default"),
        ("[::1]".into(), "default"),
    ] {
        let answer = get(&app, &code, &[("host", &host)]).await.expect(302);
        assert_eq!(answer.location(), format!("https://example.com/{page}"), "{host}");
    }

    app.delete(&format!("/domains/{domain}")).await.expect(204);
    for path in [&code, ""] {
        get(&app, path, &[("host", &domain)]).await.expect(410);
    }
}

async fn a_domain_answers_for_its_root_and_unknown_codes(backend: Backend) {
    let (app, domain) = (TestApp::start(backend).await, unique("go") + ".example");
    let targets =
        json!({ "name": domain, "root_url": "example.com/home", "not_found_url": "old.example/s/" });
    app.post("/domains", targets).await.expect(201);
    let visit = async |path| get(&app, path, &[("host", &domain)]).await;
    assert_eq!(visit("").await.expect(302).location(), "https://example.com/home");
    assert_eq!(visit("Old/1?x=%20").await.expect(302).location(), "https://old.example/s/");

    app.patch(&format!("/domains/{domain}"), json!({ "forward_not_found": true })).await.expect(200);
    assert_eq!(visit("Old/1?x=%20").await.expect(302).location(), "https://old.example/s/Old/1?x=%20");
    app.shorten(json!({ "url": "example.com", "code": "soon", "domain": domain, "starts_at": FUTURE })).await;
    assert_eq!(visit("soon").await.expect(302).location(), "https://old.example/s/soon");
    visit(".well-known/security.txt").await.expect(404);
    assert!(visit("robots.txt").await.expect(200).text.contains("Disallow: /api/"));

    app.delete(&format!("/domains/{domain}")).await.expect(204);
    assert_eq!(app.get(&format!("/links/soon?domain={domain}")).await.json["domain_removed"], true);
    app.post("/domains", json!({ "name": domain })).await.expect(201);
    assert_eq!(visit("").await.expect(302).location(), "https://example.com/home");
}

#[tokio::test]
async fn the_operator_can_bring_a_robots_txt() {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, "User-agent: *\nDisallow: /\n").unwrap();
    let app =
        TestApp::on(Backend::Sqlite).flags(&["--robots-txt", file.path().to_str().unwrap()]).start().await;
    assert_eq!(app.visit("robots.txt").await.expect(200).text, "User-agent: *\nDisallow: /\n");
}
