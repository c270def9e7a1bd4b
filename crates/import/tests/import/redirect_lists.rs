//! Netlify's `_redirects` and nginx's maps.

use firn_core::link::Origin;
use firn_import::{FileError, Options};

use crate::{drafts, fixture, read_with, told};

#[test]
fn netlifys_lines_keep_their_status_and_their_splat() {
    let file = fixture("_redirects");
    assert_eq!(
        told(&file),
        [
            "/docs https://example.com/docs",
            "/café https://example.com/menu?a=1,2",
            "/blog https://blog.example.com/"
        ]
    );
    let manner: Vec<_> =
        drafts(file).iter().map(|link| (link.redirect_status.get(), link.forward_path)).collect();
    assert_eq!(manner, [(301, false), (302, false), (308, true)]);
}

#[test]
fn an_nginx_map_is_read_whole_or_as_the_file_that_it_includes() {
    let file = fixture("nginx.conf");
    assert_eq!(
        told(&file),
        [
            "/Docs https://example.com/docs#top",
            "/café https://example.com/menu;v=1",
            "/v1.2 https://example.com/v1.2"
        ]
    );
    let origins: Vec<_> = drafts(&file).iter().map(|link| link.origin).collect();
    assert_eq!(origins, [Origin::Chosen, Origin::Chosen, Origin::Imported]);
    assert_eq!(told("/docs\thttps://example.com/docs;\n"), ["/docs https://example.com/docs"]);
    assert!(matches!(read_with(&file[..120], Options::default()), Err(FileError::Malformed(_))));
}

#[test]
fn a_line_that_no_link_can_stand_for_is_rejected_with_the_reason() {
    for (line, words) in [
        ("/a /b", "path on the old site"),
        ("/a https://example.com/a 200", "serves a page"),
        ("/a https://example.com/a 302 Country=de", "condition"),
        ("/a id=:id https://example.com/:id 301", "condition"),
        ("/a/:year https://example.com/:year", "placeholder"),
        ("/* https://example.com/ 302", "--not-found-url"),
    ] {
        let told = told(format!("/one https://example.com/1 301\n{line}\n"));
        assert!(told.len() == 2 && told[1].starts_with("2 rejected") && told[1].contains(words), "{told:?}");
    }
    for (line, words) in [
        ("~^/a/(.*)$ https://example.com/$1;", "pattern"),
        ("/a https://example.com$request_uri;", "variable"),
        ("/a?x=1 https://example.com/;", "query"),
        ("default https://example.com/;", "--not-found-url"),
    ] {
        let told = told(format!("map $request_uri $to {{\n{line}\n}}\n"));
        assert!(told.len() == 1 && told[0].starts_with("2 rejected") && told[0].contains(words), "{told:?}");
    }
}

#[test]
fn a_table_that_looks_a_little_like_one_stays_a_table() {
    for file in [
        "/docs\thttps://example.com/docs\n",
        "/docs, https://example.com/docs\n",
        "/docs;https://example.com/docs;\n",
    ] {
        assert_eq!(told(file), ["/docs https://example.com/docs"], "{file}");
        assert_eq!(drafts(file)[0].redirect_status.get(), 302, "{file}");
    }
}
