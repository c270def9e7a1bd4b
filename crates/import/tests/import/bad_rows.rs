//! A bad row costs that row alone. A file that is not whole gives no links at all.

use firn_import::{FileError, MAX_ROW_BYTES, Options};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::{drafts_with, fixture, read_with, told};

#[track_caller]
fn loses_only_the_middle(file: &str, complaint: &str) {
    let told = told(file);
    assert_eq!([&told[0], &told[2]], ["/a https://example.com/a", "/c https://example.com/c"]);
    assert!(told.len() == 3 && told[1].starts_with(complaint), "{told:?}");
}

#[test]
fn a_bad_row_is_reported_with_its_line_and_the_rest_go_on() {
    let long = format!("b,https://example.com/{}", "x".repeat(MAX_ROW_BYTES));
    for (row, complaint) in [
        ("b,not a url", "4 rejected: url \"not a url\": this is not a URL"),
        ("b,javascript:alert(1)", "4 rejected: url \"javascript:alert(1)\": the scheme"),
        ("b", "4 rejected: the row has no destination"),
        ("b,\"https://example.com/b", "4 rejected: a quote opens"),
        ("b,https://example.com/1,2", "4 rejected: the row has 3 cells for 2 columns"),
        (&long, "4 rejected: the row is longer than the limit of 1 MiB"),
        ("a,https://example.com/other", "4 conflict: line 2 gives this code another destination"),
        ("a,https://example.com/a", "4 skipped: line 2 has the same link"),
    ] {
        let file =
            format!("code,url\r\na,https://example.com/a\r\n\r\n{row}\r\nc,\"https://example.com/c\"\r\n");
        loses_only_the_middle(&file, complaint);
    }
    let link = |code| format!(r#"{{"code": "{code}", "url": "https://example.com/{code}"}}"#);
    loses_only_the_middle(
        &format!("{}\n{{\"url\n{}\n", link("a"), link("c")),
        "2 rejected: this line is not JSON",
    );
    loses_only_the_middle(
        &format!("[\n{},\n{{\"url\": 5}},\n{}]", link("a"), link("c")),
        "3 rejected: url \"5\"",
    );
}

#[test]
fn lines_are_counted_through_a_cell_that_holds_several() {
    let told = told("url,title\nexample.com/a,\"one\ntwo\"\nnope,\n");
    assert_eq!(told[0], "/* https://example.com/a «one\ntwo»");
    assert!(told[1].starts_with("4 rejected"), "{told:?}");
}

#[test]
fn cells_beyond_the_header_are_dropped_only_if_nothing_can_have_moved() {
    assert_eq!(told("url,clicks\nexample.com,5,ask Sales\n"), ["/* https://example.com 5 clicks"]);
    let file = "url,clicks\nexample.com,1,234\n";
    assert!(told(file)[0].contains("--ignore-extra-cells"));
    assert_eq!(
        drafts_with(file, Options { ignore_extra_cells: true, ..Options::default() })[0].imported_clicks,
        1
    );
}

#[test]
fn a_row_without_a_code_that_comes_twice_is_marked() {
    let told = told("url,title\nexample.com,A\nexample.com,B\nexample.com,A\n");
    assert_eq!(told.iter().map(|link| link.ends_with("repeated")).collect::<Vec<_>>(), [false, false, true]);
}

#[test]
fn a_rule_cannot_smuggle_in_a_script() {
    let file =
        String::from_utf8(fixture("firn.jsonl")).unwrap().replace("https://example.com/ios", "javascript:x");
    assert!(told(file)[0].contains("never allowed"));
}

#[test]
fn a_file_that_is_empty_or_cut_is_refused() {
    for file in [&b" \n"[..], &fixture("kutt.json")[..400], &fixture("sheet.xlsx")[..2000]] {
        assert!(matches!(read_with(file, Options::default()), Err(FileError::Malformed(_))));
    }
    let huge = format!("[\n{{\"url\": \"{}\"}}]", "x".repeat(MAX_ROW_BYTES));
    assert!(matches!(read_with(huge, Options::default()), Err(FileError::RowTooLong(2))));
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(8), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn no_damage_makes_the_reader_panic(
        name in prop::sample::select(&["bitly.csv", "yourls-headerless.csv", "shlink.csv", "list.txt", "kutt.json", "_redirects", "nginx.conf", "yourls.sql"][..]),
        edits in prop::collection::vec((any::<prop::sample::Index>(), "[\",;\r\n:/é0-9{}+ -]{0,3}"), 1..12),
    ) {
        let mut bytes = fixture(name);
        for (at, text) in edits {
            let at = at.index(bytes.len());
            bytes.splice(at..=at, text.bytes());
        }
        let outcome = read_with(bytes, Options::default());
        prop_assert!(!matches!(outcome, Err(FileError::Io(_) | FileError::Stopped)));
    }
}
