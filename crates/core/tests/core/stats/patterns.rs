use firn_core::stats::sites::{by_site, site_of};
use firn_core::stats::{Quarter, Share, hours_of_week};
use jiff::tz::TimeZone;

#[test]
fn a_site_gathers_its_own_hosts_and_no_others() {
    for (host, site) in [
        ("lm.facebook.com", "Facebook"),
        ("facebook.com.example", "facebook.com.example"),
        ("t.co", "X"),
        ("www.google.co.uk", "Google"),
        ("mail.google.com", "Gmail"),
        ("google.example.com", "google.example.com"),
        ("www.example.com", "example.com"),
        ("m.me", "m.me"),
    ] {
        assert_eq!(site_of(host), site);
    }
}

#[test]
fn sites_add_up_to_the_referrers() {
    let shares = |all: &[(&str, u64)]| {
        Vec::from_iter(all.iter().map(|&(value, clicks)| Share { value: value.into(), clicks }))
    };
    let referrers = shares(&[("direct", 9), ("a.example", 4), ("t.co", 3), ("x.com", 2), ("other", 1)]);
    assert_eq!(by_site(&referrers, 1), shares(&[("direct", 9), ("X", 5), ("other", 5)]));
}

#[test]
fn the_hours_of_the_week_are_those_of_the_zone() {
    // A Sunday in UTC, and a quarter past midnight on Monday in India.
    let counts = [(Quarter::of("2026-10-18T18:45:00Z".parse().unwrap()), 2)];
    assert_eq!(hours_of_week(&TimeZone::UTC, &counts)[6][18], 2);
    assert_eq!(hours_of_week(&TimeZone::get("Asia/Kolkata").unwrap(), &counts)[0][0], 2);
}
