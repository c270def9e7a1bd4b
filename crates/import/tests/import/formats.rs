use firn_core::link::Origin;
use firn_import::{FileError, Format, Options};
use serde_json::json;

use crate::{drafts, fixture, read_with, tell, told};

#[track_caller]
fn reads(name: &str, format: Format, expected: &[&str]) {
    let (description, entries) = read_with(fixture(name), Options::default()).unwrap();
    assert_eq!(entries.iter().map(tell).collect::<Vec<_>>(), expected, "{name}");
    assert_eq!(description.format, format, "{name}");
}

#[test]
#[rustfmt::skip]
fn bitly_keeps_both_codes_counts_clicks_once_and_lets_the_newest_row_win() {
    reads("bitly.csv", Format::Bitly, &[
        "bit.ly/3xKq9Zt https://example.com/spring?a=1&b=2 «Spring sale, café edition» 2026-03-04T00:00:00Z",
        "go.example.com/Spring https://example.com/spring?a=1&b=2 «Spring sale, café edition» 2026-03-04T00:00:00Z 1234 clicks",
        "bit.ly/4aB7cDe https://example.com/annual%20plan.pdf «Annual plan» 2026-03-14T00:00:00Z 7 clicks",
        "4 skipped: the link was deleted",
        "5 skipped: line 6 has a newer destination for this short link",
        "go.example.com/menu https://example.com/summer «Summer menu» 2026-06-01T00:00:00Z",
    ]);
    reads("bitly-expiring.csv", Format::Bitly, &[
        "go.example.com/fair https://example.com/fair «Fair» 2022-04-09T00:00:00Z until 2032-05-01T00:00:00Z 12 clicks",
    ]);
    reads("bitly-classic.csv", Format::Bitly, &[
        "bit.ly/1aBcD https://example.com/fair «Fair» 2022-01-28T00:00:00Z 500 clicks",
        "bit.ly/OurFair https://example.com/fair «Fair» 2022-01-28T00:00:00Z",
    ]);
    reads("bitly-tags.csv", Format::Bitly, &[
        "bit.ly/1aBcD https://example.com/fair «Fair» #print #2022 2022-01-28T10:00:00Z 500 clicks",
    ]);
    let rest = "https://example.com/spring «Café» #print #a,b 2025-06-01T08:30:00Z until 2031-01-01T00:00:00Z";
    reads("bitly.json", Format::Bitly, &[
        &format!("bit.ly/3xKq9Zt {rest}"),
        &format!("go.example.com/Spring {rest}"),
        &format!("go.example.com/spring {rest}"),
        "16 skipped: the link was deleted",
    ]);
}

#[test]
#[rustfmt::skip]
fn yourls_keeps_each_keywords_case_with_or_without_a_header() {
    for name in ["yourls.csv", "yourls-headerless.csv"] {
        reads(name, Format::Yourls, &[
            "/Docs https://example.com/docs «The \"docs\"» 2024-05-01T12:00:00Z 4100 clicks",
            "/docs https://example.com/manual 2024-05-22T08:15:30Z",
            "/007 https://example.com/agent «Über uns» 2024-06-03T23:59:59Z 15 clicks",
        ]);
    }
    reads("yourls.json", Format::Yourls, &[
        "s.example.org/Docs https://example.com/docs «Docs» 2024-05-01T12:00:00Z 41 clicks",
        "s.example.org/b https://example.com/b 2024-05-02T12:00:00Z",
    ]);
    reads("yourls-plugin.csv", Format::Yourls, &["/Docs https://example.com/docs 41 clicks"]);
    reads("yourls-bulk.csv", Format::Yourls, &[
        "/Docs https://example.com/docs «The docs»",
        "/b https://example.com/b",
        "/* https://example.com/c «No keyword»",
    ]);
}

#[test]
#[rustfmt::skip]
fn shlink_keeps_its_domains_odd_codes_and_limits() {
    reads("shlink.csv", Format::Shlink, &[
        "s.example.org/0451 https://example.com/door «Door» #home #lock 2024-03-01T09:00:00Z 3 clicks default",
        "b.example.org/c++ https://example.com/cpp 2024-03-02T09:00:00Z",
        "b.example.org/menü https://example.com/menu «Menü» #food 2024-03-03T15:00:00Z 1900 clicks",
    ]);
    reads("shlink-importer.csv", Format::Sheet, &[
        "/a1 https://example.com/a «A» #x #y",
        "b.example.org/b1 https://example.com/b #x #z",
    ]);
    reads("shlink.json", Format::Shlink, &[
        "s.example.org/0451 https://example.com/door #home 2024-03-01T09:00:00Z from 2024-04-01T00:00:00Z \
         until 2034-04-01T00:00:00Z 8 clicks used 8/10 no-query default",
    ]);
}

#[test]
#[rustfmt::skip]
fn the_other_products_are_recognised() {
    reads("dub.csv", Format::Dub, &[
        "d.example.net/Launch https://example.com/launch #@team #social 2025-02-03T04:05:06.789Z 2500 clicks",
        "d.example.net/blog/one https://example.com/blog/1 2025-02-14T00:00:00Z",
    ]);
    reads("kutt.json", Format::Kutt, &[
        "k.example.net/Hello https://example.com/hello «Greeting» 2023-07-01T09:00:00Z until 2033-07-01T09:00:00Z 9 clicks",
        "k.example.net/secret https://example.com/secret 2023-07-02T09:00:00Z protected",
        "k.example.net/spam https://example.com/spam 2023-07-03T09:00:00Z disabled",
    ]);
    reads("rebrandly.json", Format::Rebrandly, &[
        "r.example.net/Jobs https://example.com/jobs «Jobs» #hiring 2021-11-05T16:20:00Z 77 clicks",
    ]);
    reads("rebrandly.csv", Format::Rebrandly, &["r.example.net/Jobs https://example.com/jobs 2021-11-05T16:20:00Z"]);
    reads("shortio.json", Format::ShortIo, &["/Shop https://example.com/shop «Shop» #sale 2022-09-09T09:09:09Z"]);
    reads("shortio.csv", Format::ShortIo, &[
        "i.example.net/Shop https://example.com/shop «Shop» 2022-09-09T09:09:09Z 5 clicks",
    ]);
    reads("shortio-web.csv", Format::ShortIo, &["i.example.net/Shop https://example.com/shop «Shop» 5 clicks"]);
    reads("chhoto.json", Format::Chhoto, &[
        "/v1.2 https://example.com/v1.2 «Release» 6 clicks",
        "/soon https://example.com/soon until 2033-05-18T03:33:20Z",
    ]);
    reads("firn.jsonl", Format::Firn, &[
        "go.example.com/app2 https://example.com/app «'=Apps» #a|b 2026-10-15T09:30:00.250Z 40 clicks used 2/5 default",
        "b.example.org/7H09ny65zE https://example.com/private 2026-10-15T09:30:01Z protected",
    ]);
}

#[test]
#[rustfmt::skip]
fn lists_sheets_and_workbooks_need_no_product() {
    reads("list.txt", Format::List, &[
        "/* https://example.com/one",
        "/* https://example.com/two",
        "/* https://example.com/map/@48.1,11.5,15z",
    ]);
    for name in ["sheet.csv", "sheet.xlsx"] {
        reads(name, Format::Sheet, &[
            "/Café https://example.com/caf%C3%A9 «Café – menu; prices, too» 2026-03-14T00:00:00Z 1234 clicks",
            "/* https://example.com/b?x=1 «Second» 2026-04-02T00:00:00Z",
            "/c https://example.com/c 2026-01-05T00:00:00Z 56 clicks",
        ]);
    }
}

#[test]
fn pages_of_an_api_may_be_joined_in_any_way() {
    for name in ["kutt.json", "yourls.json", "rebrandly.json", "shlink.json"] {
        let page = String::from_utf8(fixture(name)).unwrap();
        let (other, links) = (page.replace(".example.", ".other."), told(&page).len());
        for joined in [format!("{page}{other}"), format!("[{page},{other}]")] {
            assert_eq!(drafts(joined).len(), 2 * links, "{name}");
        }
    }
}

#[test]
#[rustfmt::skip]
fn a_dump_of_yourls_gives_its_link_table_alone_in_the_dumps_zone() {
    reads("yourls.sql", Format::Yourls, &[
        "/Docs https://example.com/docs?a=(1) «It's the \"café\", -- yes» 2024-05-01T10:00:00Z 41 clicks",
        "/007 https://example.com/agent 2024-05-02T10:00:00Z",
        "/b https://example.com/b",
    ]);
    let dump = String::from_utf8(fixture("yourls.sql")).unwrap();
    for (end, words) in [("example.com/agent", "not whole"), ("CREATE TABLE `yourls_url`", "no rows of YOURLS")] {
        let outcome = read_with(&dump[..dump.find(end).unwrap()], Options::default());
        assert!(matches!(&outcome, Err(FileError::Malformed(cause)) if cause.contains(words)), "{outcome:?}");
    }
}

#[test]
fn dubs_links_match_in_any_case_and_keep_their_targeting() {
    let links = drafts(fixture("dub.json"));
    assert!(drafts(fixture("dub.csv")).iter().chain(&links).all(|link| link.origin == Origin::Chosen));
    let rule = |name, page, when| json!({ "name": name, "url": format!("https://example.com/{page}"), "when": when });
    let expected = json!([
        rule("ios", "ios", json!({ "os": ["iOS"] })),
        rule("android", "android", json!({ "os": ["Android"] })),
        rule("DE", "de", json!({ "country": ["DE", "AT"] })),
        rule("FR", "fr", json!({ "country": ["FR"] })),
    ]);
    assert_eq!((json!(links[0].rules), links[1].rules.len()), (expected, 0));
    assert_eq!(drafts("url,android\nexample.com,12\n")[0].rules, []);
}

#[test]
fn golinks_links_pass_the_path_on_and_a_template_is_refused() {
    let links = drafts(fixture("golink.jsonl"));
    assert_eq!(told(fixture("golink.jsonl"))[1], "/bugs https://example.com/issues/ 2023-01-03T03:04:05Z");
    assert!(links.len() == 2 && links.iter().all(|link| link.forward_path && link.origin == Origin::Chosen));
    let template = r#"{"Short": "q", "Long": "https://example.com/?q={{QueryEscape .Path}}", "Owner": ""}"#;
    assert!(told(template)[0].contains("templates"));
}

#[test]
fn a_short_link_where_the_code_goes_gives_its_host_and_its_code() {
    for header in ["", "code,url\n"] {
        assert_eq!(
            told(format!("{header}bit.ly/2abCdE,https://example.com/a\n")),
            ["bit.ly/2abCdE https://example.com/a"]
        );
    }
    for code in ["node.js/docs", "v1.2/notes"] {
        assert_eq!(told(format!("code,url\n{code},example.com\n")), [format!("/{code} https://example.com")]);
    }
}
