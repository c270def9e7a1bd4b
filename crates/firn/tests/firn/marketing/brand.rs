//! Posters, and the pages that visitors see.

use std::io::{Cursor, Read};

use firn_testbed::{Backend, on_both_stores};
use reqwest::Method;
use serde_json::json;

use super::{Site, bytes, picture};

on_both_stores!(branded_qr_codes_decode_one_by_one_and_in_a_zip);

/// What a scanner reads, and the colours of a corner and of the middle.
fn scan(png: &[u8]) -> (String, [[u8; 3]; 2]) {
    let image = image::load_from_memory(png).unwrap();
    let (grey, colors, width) = (image.to_luma8(), image.to_rgb8(), image.width());
    let text = crate::links::qr::scan(width as usize, |x, y| grey[(x as u32, y as u32)].0[0] < 128);
    (text, [colors[(0, 0)].0, colors[(width / 2, width / 2)].0])
}

async fn branded_qr_codes_decode_one_by_one_and_in_a_zip(backend: Backend) {
    let site = Site::start(backend, &[]).await;
    for code in ["menu", "MENU", "a/b"] {
        site.link(code, json!({ "tags": ["poster"] })).await.expect(201);
    }
    site.get("/links/menu/qr?logo=true").await.expect_problem(422, "has no logo");
    site.app.run(&["domains", "edit", &site.host, "--logo", &site.file("logo.png", picture(60, 40))]);
    let look = "color=1463d8&background=fff8e7&logo=true";
    let png =
        bytes(site.app.request(Method::GET, &site.on(&format!("/links/menu/qr?format=png&size=200&{look}"))))
            .await;
    assert_eq!(scan(&png), (format!("https://{}/menu?qr=1", site.host), [[0xff, 0xf8, 0xe7], [200, 30, 30]]));
    let svg = site.get(&format!("/links/menu/qr?{look}")).await.expect(200).text;
    assert!(svg.contains("#1463d8") && svg.contains("data:image/png;base64,"), "{svg}");
    for (look, words) in
        [("color=ffee00", "contrast"), ("color=fff&background=000", "swap"), ("color=blue", "hex digits")]
    {
        site.get(&format!("/links/menu/qr?{look}")).await.expect_problem(422, words);
    }

    let file = site.file("codes.zip", "");
    site.run(&[
        "links", "qr", "--tag", "poster", "--format", "png", "--size", "200", "--color", "#1463d8", "--logo",
        "-o", &file,
    ]);
    let mut zip = zip::ZipArchive::new(Cursor::new(std::fs::read(&file).unwrap())).unwrap();
    assert_eq!(zip.len(), 3);
    for (at, (name, code)) in
        [("a_b.png", "a/b"), ("MENU.png", "MENU"), ("menu (", "menu")].into_iter().enumerate()
    {
        let (mut entry, mut png) = (zip.by_index(at).unwrap(), Vec::new());
        entry.read_to_end(&mut png).unwrap();
        assert!(entry.name_raw().starts_with(name.as_bytes()));
        assert_eq!(scan(&png).0, format!("https://{}/{code}?qr=1", site.host));
    }
    site.get("/qr?codes=menu,none").await.expect_problem(404, "none");
}

#[tokio::test]
async fn pages_carry_the_domains_name_and_logo_in_the_visitors_language() {
    let site = Site::start(Backend::Sqlite, &[]).await;
    assert!(site.visit("none").await.text.contains(&format!("<bdi>{}</bdi>", site.host)));
    site.app.run(&[
        "domains",
        "edit",
        &site.host,
        "--brand-name",
        "A & <B>",
        "--logo",
        &site.file("logo.png", picture(8, 8)),
    ]);
    site.link("locked", json!({ "password": "sesame" })).await.expect(201);
    for (asked, html, words) in [
        ("", r#"lang="en" dir="ltr""#, "This link has a password"),
        ("sv, de-AT;q=0.8, en;q=0.5", r#"lang="de""#, "Dieser Link hat ein Passwort"),
        ("zh-TW,zh;q=0.9", r#"lang="zh-Hant""#, "此連結需要密碼"),
        ("zh-CN", r#"lang="zh-Hans""#, "此链接需要密码"),
        ("ar-EG", r#"lang="ar" dir="rtl""#, "كلمة المرور"),
        ("fr;q=0, sv", r#"lang="en""#, "This link has a password"),
    ] {
        let page = site.ask(Method::GET, "locked", &[("accept-language", asked)]).await.expect(200).text;
        assert!(
            [html, words, "<bdi>A &amp; &lt;B&gt;</bdi>"].iter().all(|part| page.contains(part)),
            "{asked}: {page}"
        );
    }
    let page = site.ask(Method::GET, "none", &[("accept-language", "es")]).await.expect(404).text;
    assert!(page.contains("Este enlace no existe"));
    let logo = page.split(r#"<img src="/"#).nth(1).unwrap().split('"').next().unwrap();
    assert_eq!(site.visit(logo).await.expect(200).header("content-type"), "image/png");
    site.app.run(&["domains", "edit", &site.host, "--clear", "logo"]);
    assert!(!site.visit("none").await.text.contains("<img"));
}
