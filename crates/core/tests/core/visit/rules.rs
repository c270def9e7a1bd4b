use firn_core::platform::{Device, Os};
use firn_core::visit::{Target, Visitor, first_language};
use serde_json::{Value, json};

use super::{at, target};

const NOW: &str = "2026-10-15T12:00:00Z";

fn variant<'a>(target: &'a Target, visitor: &Visitor<'_>) -> &'a str {
    target.choose(at(NOW), || visitor.clone()).variant
}

fn rule(name: &str, mut rest: Value) -> Value {
    (rest["name"], rest["url"]) = (name.into(), "https://example.com/rule".into());
    rest
}

#[test]
fn a_rule_fits_only_when_all_its_conditions_hold() {
    let visitor = Visitor {
        os: Some(Os::Ios),
        device: Some(Device::Mobile),
        language: Some("de-AT"),
        country: Some("AT".into()),
        query: "src=big+poster&x=1",
        identity: Vec::new(),
    };
    for (when, fits) in [
        (json!({ "os": ["Android", "iOS"], "device": ["mobile"], "country": ["at"] }), true),
        (json!({ "os": ["iOS"], "device": ["tablet"] }), false),
        (json!({ "os": ["macOS"] }), false),
        (json!({ "country": ["DE"] }), false),
        (json!({ "language": ["DE"] }), true),
        (json!({ "language": ["de-at"] }), true),
        (json!({ "language": ["de-CH", "d"] }), false),
        (json!({ "query": { "src": "big poster", "x": "1" } }), true),
        (json!({ "query": { "src": "big poster", "x": "2" } }), false),
        (json!({ "from": NOW, "to": "2026-10-15T12:00:00.001Z" }), true),
        (json!({ "from": "2026-10-15T12:00:00.001Z" }), false),
        (json!({ "to": NOW }), false),
    ] {
        let link = target(json!({ "rules": [rule("taken", json!({ "when": when }))] }));
        assert_eq!(variant(&link, &visitor) == "taken", fits, "{when}");
    }
}

#[test]
fn the_first_rule_that_fits_wins_and_an_unknown_visitor_fits_no_condition() {
    let on_ios = json!({ "when": { "os": ["iOS"] } });
    let link = target(json!({ "rules": [rule("first", on_ios.clone()), rule("second", on_ios)] }));
    assert_eq!(variant(&link, &Visitor { os: Some(Os::Ios), ..Visitor::default() }), "first");
    assert_eq!(link.choose(at(NOW), Visitor::default).destination.as_str(), "https://example.com/own");
}

#[test]
fn a_split_takes_its_share_of_those_who_reach_it_and_a_new_rule_moves_nobody() {
    let splits = [rule("a", json!({ "percent": 20 })), rule("b", json!({ "percent": 50 }))];
    let before = target(json!({ "rules": splits }));
    let after = target(json!({ "rules": [rule("none", json!({ "percent": 0 })), splits[0], splits[1]] }));
    let visitors =
        (0..10_000_u32).map(|number| Visitor { identity: number.to_le_bytes().into(), ..Visitor::default() });
    let sides: Vec<_> =
        visitors.map(|visitor| (variant(&before, &visitor), variant(&after, &visitor))).collect();
    assert!(sides.iter().all(|(before, after)| before == after));
    for (side, expected) in [("a", 2000), ("b", 4000), ("", 4000)] {
        let taken = sides.iter().filter(|(taken, _)| *taken == side).count();
        assert!(taken.abs_diff(expected) < 200, "{side:?} took {taken}");
    }
}

#[test]
fn the_first_language_is_the_best_liked() {
    for (header, expected) in [
        ("de-AT,de;q=0.9,en;q=0.8", Some("de-AT")),
        ("en;q=0.5, fr ; q=0.8, *", Some("fr")),
        ("pt, es", Some("pt")),
        ("en;q=0", None),
        ("", None),
    ] {
        assert_eq!(first_language(header), expected, "{header}");
    }
}

#[test]
fn a_language_fits_whatever_script_stands_between_it_and_its_region() {
    for (wanted, sent, fits) in [
        ("zh-TW", "zh-Hant-TW", true),
        ("zh-Hant", "zh-TW", true),
        ("zh-TW", "zh-Hans-CN", false),
        ("sr-RS", "sr-Latn-RS", true),
    ] {
        let link = target(json!({ "rules": [rule("taken", json!({ "when": { "language": [wanted] } }))] }));
        assert_eq!(
            variant(&link, &Visitor { language: Some(sent), ..Visitor::default() }) == "taken",
            fits,
            "{wanted} {sent}"
        );
    }
}
