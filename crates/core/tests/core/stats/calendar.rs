use firn_core::stats::{Interval, MAX_POINTS, Quarter, TooManyPoints, series};
use jiff::tz::TimeZone;

/// Each point as its start and its minutes, found by putting 15 clicks in every quarter.
fn periods(zone: &str, interval: Interval, from: &str, to: &str) -> Vec<String> {
    let [from, to] = [from, to].map(|time| Quarter::of(format!("{time}:00Z").parse().unwrap()));
    let counts: Vec<_> = (from.0..to.0).map(|quarter| (Quarter(quarter), 15)).collect();
    let points = series(from..to, interval, &TimeZone::get(zone).unwrap(), &counts).unwrap();
    points.iter().map(|point| format!("{} {}", &point.start.to_string()[5..16], point.clicks)).collect()
}

#[test]
fn a_day_on_which_the_clocks_change_has_23_or_25_hours() {
    let berlin = |from, to| periods("Europe/Berlin", Interval::Day, from, to);
    assert_eq!(berlin("2026-03-28T23:00", "2026-03-30T22:00"), ["03-28T23:00 1380", "03-29T22:00 1440"]);
    assert_eq!(berlin("2026-10-24T22:00", "2026-10-25T23:00"), ["10-24T22:00 1500"]);
}

#[test]
fn a_day_without_a_midnight_begins_when_its_clocks_do() {
    let days = periods("America/Havana", Interval::Day, "2026-03-07T05:00", "2026-03-09T04:00");
    assert_eq!(days, ["03-07T05:00 1440", "03-08T05:00 1380"]);
}

#[test]
fn hours_are_the_zones_own() {
    let hours = |zone, from, to| periods(zone, Interval::Hour, from, to);
    assert_eq!(
        hours("Asia/Kathmandu", "2026-01-01T00:00", "2026-01-01T01:15"),
        ["12-31T23:15 15", "01-01T00:15 60"]
    );
    assert_eq!(
        hours("Europe/Berlin", "2026-10-25T00:00", "2026-10-25T02:00"),
        ["10-25T00:00 60", "10-25T01:00 60"]
    );
    assert_eq!(
        hours("Australia/Lord_Howe", "2026-04-04T14:00", "2026-04-04T16:30"),
        ["04-04T14:00 60", "04-04T15:00 30", "04-04T15:30 60"]
    );
}

#[test]
fn weeks_begin_on_monday_and_months_on_the_first() {
    let utc = |interval| periods("UTC", interval, "2026-02-28T00:00", "2026-03-03T00:00");
    assert_eq!(utc(Interval::Week), ["02-23T00:00 2880", "03-02T00:00 1440"]);
    assert_eq!(utc(Interval::Month), ["02-01T00:00 1440", "03-01T00:00 2880"]);
}

#[test]
fn a_series_may_reach_its_limit_and_not_pass_it() {
    let hours =
        |count: usize| series(Quarter(0)..Quarter(count as u32 * 4), Interval::Hour, &TimeZone::UTC, &[]);
    assert_eq!(hours(MAX_POINTS).unwrap().len(), MAX_POINTS);
    assert_eq!(hours(MAX_POINTS + 1), Err(TooManyPoints));
}
