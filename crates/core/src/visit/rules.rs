//! Which rule takes a visitor.

use std::hash::Hasher;

use siphasher::sip::SipHasher13;

use crate::platform::{Device, Os};
use crate::rule::{Conditions, Rule};
use crate::{Id, UnixMillis};

/// What rules can ask about. A condition on something unknown does not hold.
#[derive(Debug, Clone, Default)]
pub struct Visitor<'a> {
    pub os: Option<Os>,
    pub device: Option<Device>,
    pub language: Option<&'a str>,
    pub country: Option<String>,
    /// As it was sent.
    pub query: &'a str,
    /// The same at each visit of one person. It settles their side of a split.
    pub identity: Vec<u8>,
}

pub(super) fn first_fitting<'a>(
    link: Id,
    rules: &'a [Rule],
    (visitor, browser): &(Visitor<'_>, Option<&str>),
    now: UnixMillis,
) -> Option<&'a Rule> {
    let fits = |&(place, rule): &(usize, &Rule)| {
        holds(&rule.when, visitor, now)
            && any_or_all(&rule.when.browser, |wanted| {
                browser.is_some_and(|own| own.eq_ignore_ascii_case(wanted))
            })
            && rule.percent.is_none_or(|percent| draw(link, rule, &rules[..place], visitor) < percent.into())
    };
    rules.iter().enumerate().find(fits).map(|(_, rule)| rule)
}

fn holds(when: &Conditions, visitor: &Visitor<'_>, now: UnixMillis) -> bool {
    let carries = |(key, value): (&String, &String)| {
        form_urlencoded::parse(visitor.query.as_bytes()).any(|sent| sent.0 == *key && sent.1 == *value)
    };
    when.from.is_none_or(|from| from <= now)
        && when.to.is_none_or(|to| now < to)
        && any_or_all(&when.os, |&os| visitor.os == Some(os))
        && any_or_all(&when.device, |&device| visitor.device == Some(device))
        && any_or_all(&when.language, |range| visitor.language.is_some_and(|tag| covers(range, tag)))
        && any_or_all(&when.country, |country| {
            // The first release stored `UK` as it was written.
            let wanted = crate::country::code(country.as_bytes()).unwrap_or(country);
            visitor.country.as_ref().is_some_and(|theirs| theirs.eq_ignore_ascii_case(wanted))
        })
        && when.query.iter().all(carries)
}

/// An empty list asks for nothing.
fn any_or_all<T>(wanted: &[T], fits: impl FnMut(&T) -> bool) -> bool {
    wanted.is_empty() || wanted.iter().any(fits)
}

/// `de` covers `de-AT`, and not `den`. As in RFC 4647's extended filtering, `zh-TW` covers `zh-Hant-TW`.
fn covers(range: &str, tag: &str) -> bool {
    let (mut wanted, mut sent) = (range.split('-'), tag.split(['-', '_']));
    let is_same = |a: &str, b: &str| a.eq_ignore_ascii_case(b);
    let script = chinese_script(tag);
    wanted.next().zip(sent.next()).is_some_and(|(a, b)| is_same(a, b))
        && wanted.all(|part| {
            script.is_some_and(|script| is_same(script, part)) || sent.any(|own| is_same(own, part))
        })
}

/// Browsers often name only the region, which implies the script.
fn chinese_script(tag: &str) -> Option<&'static str> {
    match tag.to_ascii_lowercase().as_str() {
        "zh-tw" | "zh-hk" | "zh-mo" => Some("Hant"),
        "zh-cn" | "zh-sg" | "zh" => Some("Hans"),
        _ => None,
    }
}

impl Conditions {
    /// Whether these hold for every visit that `other` holds for.
    pub fn covers(&self, other: &Self) -> bool {
        fn each<T>(wide: &[T], narrow: &[T], covers: impl Fn(&T, &T) -> bool) -> bool {
            wide.is_empty()
                || !narrow.is_empty() && narrow.iter().all(|one| wide.iter().any(|any| covers(any, one)))
        }
        each(&self.os, &other.os, Os::eq)
            && each(&self.device, &other.device, Device::eq)
            && each(&self.browser, &other.browser, String::eq)
            && each(&self.country, &other.country, String::eq)
            && each(&self.language, &other.language, |range, tag| covers(range, tag))
            && self.query.iter().all(|(name, value)| other.query.get(name) == Some(value))
            && self.from <= other.from
            && self.to.is_none_or(|end| other.to.is_some_and(|own| own <= end))
    }
}

/// From 0 to 99, alike on every replica and in every version. It goes by the rule's name rather than its place, so
/// that adding a rule moves nobody across an existing split.
fn draw(link: Id, rule: &Rule, earlier: &[Rule], visitor: &Visitor<'_>) -> u64 {
    let namesakes = earlier.iter().filter(|other| other.name == rule.name).count();
    let mut hasher = SipHasher13::new_with_keys(link.get(), namesakes as u64);
    hasher.write(rule.name.as_bytes());
    hasher.write(&[0xff]);
    hasher.write(&visitor.identity);
    hasher.finish() % 100
}

/// The language that an `Accept-Language` header likes best.
pub fn first_language(header: &str) -> Option<&str> {
    best_language(header, |tag| Some(tag).filter(|tag| !matches!(*tag, "" | "*")))
}

/// Of `offered`, the first that covers the best-liked language that any of them does.
pub fn negotiate<'a, T>(header: &str, offered: &'a [T], tag_of: fn(&T) -> &str) -> Option<&'a T> {
    best_language(header, |sent| offered.iter().find(|offer| covers(tag_of(offer), sent)))
}

fn best_language<'a, T>(header: &'a str, accept: impl Fn(&'a str) -> Option<T>) -> Option<T> {
    let mut best = (None, 0.0);
    for entry in header.split(',') {
        let (tag, parameter) = entry.split_once(';').unwrap_or((entry, ""));
        let weight = parameter.split_once('=').map_or(1.0, |(_, q)| q.trim().parse::<f32>().unwrap_or(0.0));
        if weight > best.1
            && let Some(accepted) = accept(tag.trim())
        {
            best = (Some(accepted), weight);
        }
    }
    best.0
}
