//! The checked types.

mod block_list;
mod code;
mod destination;
mod prefix;

use firn_core::domain::HostName;
use firn_core::link::{Origin, State};
use firn_core::{Destination, Domain, Id, Link, LinkKey, UnixMillis};

fn link() -> Link {
    let key = LinkKey { domain: Domain::Default, code: "docs".parse().unwrap() };
    let url = Destination::parse("https://example.com/", &[]).unwrap();
    Link::new(Id::from_bits(7), key, Origin::Chosen, url, UnixMillis(1_000))
}

#[test]
fn a_link_is_active_from_its_start_until_just_before_its_end() {
    let link = Link {
        starts_at: Some(UnixMillis(10)),
        expires_at: Some(UnixMillis(20)),
        max_clicks: Some(2),
        ..link()
    };
    let states =
        [(9, 0), (10, 0), (19, 1), (19, 2), (20, 0)].map(|(now, used)| link.state(UnixMillis(now), used));
    assert_eq!(states, [State::Scheduled, State::Active, State::Active, State::Spent, State::Expired]);
    assert_eq!(Link { disabled: true, ..link }.state(UnixMillis(15), 0), State::Disabled);
}

#[test]
fn the_stored_form_of_a_link_stays_readable() {
    let stored = r#"{"id":"7","domain":"@","code":"docs","origin":"chosen","version":1,"created_at":"1970-01-01T00:00:01Z","updated_at":"1970-01-01T00:00:01Z","url":"https://example.com/","forward_query":true}"#;
    assert_eq!(serde_json::to_string(&link()).unwrap(), stored);
    let from_a_later_version = stored.replace('}', r#","colour":"red"}"#);
    assert_eq!(serde_json::from_str::<Link>(&from_a_later_version).unwrap(), link());
}

#[test]
fn times_are_answered_in_utc_and_need_an_offset() {
    let shown = |text: &str| text.parse::<UnixMillis>().map(|time| time.to_string()).ok();
    assert_eq!(shown("2026-05-10T21:30:00-07:00").as_deref(), Some("2026-05-11T04:30:00Z"));
    assert_eq!(shown("2026-10-15t09:30:00.12z").as_deref(), Some("2026-10-15T09:30:00.120Z"));
    assert_eq!(shown("2026-10-15T09:30:00"), None);
}

#[test]
fn a_host_name_has_one_spelling() {
    let name = |text: &str| text.parse::<HostName>().map(|name| name.to_string()).ok();
    assert_eq!(name(" https://Go.Example.com.:8443/ ").as_deref(), Some("go.example.com"));
    assert_eq!(name("café.example").as_deref(), Some("xn--caf-dma.example"));
    for refused in ["", "@", "a b", "go.example.com/x", "me@example.com", "*.example.com", "a..b", "<b>"] {
        assert_eq!(name(refused), None, "{refused}");
    }
}
