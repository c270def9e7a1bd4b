use firn_testbed::{Backend, TestApp, unique};
use serde_json::json;

use super::destination_of;

firn_testbed::on_both_stores!(
    slips_in_a_chosen_code_are_forgiven,
    another_case_fits_only_while_one_code_does,
    the_longest_prefix_that_forwards_paths_takes_the_rest,
);

async fn slips_in_a_chosen_code_are_forgiven(backend: Backend) {
    let (app, stem) = (TestApp::start(backend).await, unique("x"));
    for (code, paths) in [
        ("SpringSale", &["SpringSale", "springsale", "SpringSale/", "SpringSale).", "SPRINGSALE,"][..]),
        ("open-day", &["OPEN-DAY"]),
        ("메뉴", &["%EB%A9%94%EB%89%B4"]),
        ("café", &["cafe%CC%81", "CAF%C3%89"]),
        ("a/b+c", &["a/b+c", "a%2Fb%2Bc"]),
    ] {
        let url = format!("https://example.com/{}", unique("page"));
        app.shorten(json!({ "url": url, "code": format!("{stem}{code}") })).await;
        for path in paths {
            assert_eq!(destination_of(&app, &format!("{stem}{path}")).await, url, "{path}");
        }
    }
    let generated = app.shorten(json!({ "url": "https://example.com/" })).await;
    let swapped =
        |letter: char| if letter.is_ascii_alphabetic() { (letter as u8 ^ 0x20) as char } else { letter };
    app.visit(&format!("{generated}.")).await.expect(302);
    app.visit(&generated.chars().map(swapped).collect::<String>()).await.expect(404);
}

async fn another_case_fits_only_while_one_code_does(backend: Backend) {
    let (app, stem) = (TestApp::start(backend).await, unique("x"));
    let [lower, upper, mixed] = ["menu", "MENU", "Menu"].map(|code| format!("{stem}{code}"));
    app.visit(&upper).await.expect(404);
    app.shorten(json!({ "url": "https://example.com/lower", "code": lower })).await;
    for path in [&upper, &mixed] {
        assert_eq!(destination_of(&app, path).await, "https://example.com/lower");
    }

    app.shorten(json!({ "url": "https://example.com/upper", "code": upper })).await;
    assert_eq!(destination_of(&app, &lower).await, "https://example.com/lower");
    assert_eq!(destination_of(&app, &upper).await, "https://example.com/upper");
    app.visit(&mixed).await.expect(404);

    app.delete(&format!("/links/{upper}")).await.expect(204);
    app.visit(&upper).await.expect(410);
    app.delete(&format!("/links/{upper}?purge=true")).await.expect(204);
    assert_eq!(destination_of(&app, &upper).await, "https://example.com/lower");
}

async fn the_longest_prefix_that_forwards_paths_takes_the_rest(backend: Backend) {
    let (app, docs) = (TestApp::start(backend).await, unique("docs"));
    for (code, page, forward_path) in [("", "all", true), ("/v2", "new/", true), ("/v2/faq", "faq", false)] {
        let url = format!("https://example.com/{page}");
        app.shorten(json!({ "url": url, "code": format!("{docs}{code}"), "forward_path": forward_path }))
            .await;
    }
    for (path, page) in [
        ("/", "all"),
        ("/intro/a%20b?x=1", "all/intro/a%20b?x=1"),
        ("/v2/intro", "new/intro"),
        ("/v2/faq", "faq"),
        ("/v2/faq/more", "new/faq/more"),
    ] {
        assert_eq!(
            destination_of(&app, &format!("{docs}{path}")).await,
            format!("https://example.com/{page}")
        );
    }
    app.delete(&format!("/links/{docs}%2Fv2")).await.expect(204);
    app.visit(&format!("{docs}/v2/intro")).await.expect(410);
}
