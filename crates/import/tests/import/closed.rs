//! What was closed stays closed, or its row is rejected.

use crate::{drafts, fixture, told};

fn ending(heading: &str, value: &str) -> String {
    let told = told(format!("url,{heading}\nexample.com,{value}\n")).remove(0);
    told.trim_start_matches("/* https://example.com").trim().into()
}

#[test]
#[rustfmt::skip]
fn every_way_of_saying_closed_closes() {
    for (heading, value) in [
        ("status", "expired"), ("Status", "Archived"), ("status", "410"), ("status", "off"), ("active", "false"),
        ("Is Enabled", "no"), ("state", "paused"), ("expired", "TRUE"), ("disabledAt", "2024-01-01"),
    ] {
        assert_eq!(ending(heading, value), "disabled", "{heading} {value}");
    }
    for (heading, value) in [("status", "Active"), ("status", "301"), ("active", "yes"), ("state", "Ohio"), ("password", "no")] {
        assert_eq!(ending(heading, value), "", "{heading} {value}");
    }
    // Its own date closes it, and a new date can open it.
    assert_eq!(ending("status,expires", "expired,2020-01-01"), "until 2020-01-01T00:00:00Z");
}

#[test]
#[rustfmt::skip]
fn what_may_hide_a_closed_link_is_rejected() {
    for (heading, value) in [
        ("max_clicks", "n/a"), ("expires", "#N/A"), ("status", "under review"), ("active", "maybe"), ("disabled", "NA"),
        ("clicks,max_clicks", "#DIV/0!,5"),
    ] {
        assert!(ending(heading, value).starts_with("2 rejected"), "{heading} {value}");
    }
}

#[test]
fn in_json_any_text_is_a_password() {
    assert_eq!(
        drafts(fixture("dub.json")).iter().map(|link| link.protected).collect::<Vec<_>>(),
        [false, true]
    );
    for (password, protected) in
        [(r#""false""#, true), (r#""0""#, true), (r#""none""#, true), ("false", false)]
    {
        assert_eq!(
            drafts(format!(r#"[{{"url": "example.com", "password": {password}}}]"#))[0].protected,
            protected
        );
    }
}
