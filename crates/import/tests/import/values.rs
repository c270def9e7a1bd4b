use firn_import::Options;

use crate::{drafts, drafts_with, told};

fn with(heading: &str, value: &str) -> String {
    format!("url\t{heading}\nhttps://example.com\t{value}\n")
}

#[test]
#[rustfmt::skip]
fn the_usual_spellings_of_a_date_are_the_same_instant() {
    let days = [
        "2026-03-14", "2026/3/14", "2026.03.14", "20260314", "3/14/2026", "03/14/26", "14/03/2026", "14.3.2026",
        "14-03-2026", "14 March 2026", "14-Mar-26", "Mar 14, 2026", "Saturday, March 14th, 2026", "46095",
        "2026年3月14日", "3/14/2026 12:00 AM", "3/14/2026 0:00",
    ];
    let times = [
        "2026-03-14T15:30:00Z", "2026-03-14 15:30", "2026-03-14T15:30:00.000", "2026-03-14T16:30:00+0100",
        "2026-03-14 10:30:00 -05:00", "2026-03-14 15:30:00 UTC", "3/14/2026 3:30:00 PM", "14.03.2026, 15:30",
        "March 14, 2026 at 3:30pm", "Sat, 14 Mar 2026 15:30:00 GMT", "Sat Mar 14 15:30:00 UTC 2026",
        "Sat Mar 14 2026 21:00:00 GMT+0530 (India Standard Time)", "1773502200", "1773502200000", "20260314153000",
        "46095.6458333333",
    ];
    for (spellings, instant) in [(&days[..], "2026-03-14T00:00:00Z"), (&times[..], "2026-03-14T15:30:00Z")] {
        for spelling in spellings {
            assert_eq!(told(with("created", spelling)), [format!("/* https://example.com {instant}")], "{spelling}");
        }
    }
}

#[test]
fn the_zone_applies_only_to_times_that_name_none() {
    let created = |spelling| {
        let options =
            Options { timezone: "Europe/Berlin".to_owned().try_into().unwrap(), ..Options::default() };
        drafts_with(with("created", spelling), options)[0].created_at.unwrap().to_string()
    };
    assert_eq!(created("2026-07-01 12:00:00"), "2026-07-01T10:00:00Z");
    assert_eq!(created("2026-07-01T12:00:00Z"), "2026-07-01T12:00:00Z");
}

#[test]
fn the_usual_spellings_of_a_count_are_the_same_number() {
    for spelling in [
        "1234",
        "1,234",
        "1.234",
        "1 234",
        "1\u{202f}234",
        "1'234",
        "1234.0",
        "1.234,00",
        "1.234E+03",
        "１，２３４",
    ] {
        assert_eq!(drafts(with("clicks", spelling))[0].imported_clicks, 1234, "{spelling}");
    }
    assert_eq!(drafts(with("clicks", "1,000"))[0].imported_clicks, 1000);
    assert_eq!(drafts(with("clicks", "12,34,567"))[0].imported_clicks, 1_234_567);
}

#[test]
fn a_placeholder_is_no_value() {
    for (heading, blank) in [("clicks", "N/A"), ("expires", "Never"), ("created", "0000-00-00 00:00:00")] {
        assert_eq!(told(with(heading, blank)), ["/* https://example.com"]);
    }
}

#[test]
#[rustfmt::skip]
fn a_value_that_cannot_be_read_rejects_its_row_by_name() {
    for (heading, value) in [
        ("max_clicks", "1.5"), ("max_clicks", "-3"), ("max_clicks", "1.2K"), ("max_clicks", "99999999999999999999"),
        ("created", "2026-02-30"), ("created", "yesterday"), ("created", "1969-12-31"), ("created", "2026"),
        ("created", "2026-03-14 10:00 IST"), ("expires", "31/31/2026"), ("code", "a?b"), ("code", "1.23E+11"),
        ("domain", "not a host"), ("disabled", "perhaps"),
    ] {
        let told = told(with(heading, value));
        assert!(told[0].starts_with(&format!("2 rejected: {heading} \"{value}\"")), "{told:?}");
    }
}
