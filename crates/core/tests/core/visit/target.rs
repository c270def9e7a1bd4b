use firn_core::conversion::TokenKey;
use firn_core::visit::{Closed, Visitor};
use serde_json::json;

use super::{at, target};

const NOW: &str = "2026-10-15T12:00:00Z";

#[test]
fn a_link_is_open_from_its_start_until_just_before_its_expiry() {
    for (fields, spent, expected) in [
        (json!({}), false, None),
        (json!({ "starts_at": NOW, "expires_at": "2026-10-15T12:00:00.001Z" }), false, None),
        (json!({ "starts_at": "2026-10-15T12:00:00.001Z" }), false, Some(Closed::NotYet)),
        (json!({ "expires_at": NOW }), false, Some(Closed::Expired)),
        (json!({ "max_clicks": 1 }), false, None),
        (json!({ "max_clicks": 1 }), true, Some(Closed::Spent)),
        (json!({ "disabled": true }), false, Some(Closed::Withdrawn)),
        (json!({ "deleted": true, "starts_at": "2030-01-01T00:00:00Z" }), false, Some(Closed::Withdrawn)),
    ] {
        assert_eq!(target(fields.clone()).closed(at(NOW), spent), expected, "{fields}");
    }
}

#[test]
fn a_fallback_is_temporary_and_a_deleted_link_has_none() {
    let fields = |deleted| json!({ "fallback_url": "https://example.com/f", "redirect_status": 301, "deleted": deleted });
    let link = target(fields(false));
    let fallback = link.fallback().unwrap();
    assert_eq!((fallback.status.get(), fallback.max_age, fallback.variant), (302, None, "fallback"));
    assert_eq!(target(fields(true)).fallback(), None);
}

#[test]
fn a_browser_may_keep_only_a_permanent_unguarded_redirect_and_not_past_its_expiry() {
    for (fields, expected) in [
        (json!({ "redirect_status": 307 }), None),
        (json!({ "redirect_status": 308 }), Some(60)),
        (json!({ "redirect_status": 301, "expires_at": "2026-10-15T12:00:10Z" }), Some(10)),
        (json!({ "redirect_status": 301, "max_clicks": 5 }), None),
        (json!({ "redirect_status": 301, "password_hash": "hash" }), None),
    ] {
        assert_eq!(target(fields.clone()).choose(at(NOW), Visitor::default).max_age, expected, "{fields}");
    }
}

#[test]
fn a_link_that_tracks_conversions_takes_no_more_of_the_cache_than_a_plain_one() {
    let key = [7; 16];
    let [tracking, stopped] =
        [true, false].map(|on| target(json!({ "track_conversions": on, "token_key": key })));
    assert_eq!(tracking.heap_bytes(), target(json!({})).heap_bytes());
    assert_eq!((tracking.token_key(), stopped.token_key()), (Some(&TokenKey(key)), None));
}
