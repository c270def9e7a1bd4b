//! What a link must satisfy, however it comes in.

use std::collections::HashSet;

use firn_core::destination::{DestinationError, NEVER_ALLOWED};
use firn_core::link::Origin;
use firn_core::rule::{Conditions, Rule};
use firn_core::{Code, Destination, Domain, Link, UnixMillis};
use firn_runtime::Problem;
use percent_encoding::percent_decode_str;
use url::Position;

use super::Links;

pub(crate) const MAX_TITLE_CHARS: usize = 1000;
const MAX_TAGS: usize = 50;
const MAX_NAME_CHARS: usize = 100;
pub(super) const MAX_RULES: usize = 50;
const MAX_CONDITION_VALUES: usize = 250;
/// The largest whole number that JavaScript holds exactly.
const MAX_CLICKS: u64 = (1 << 53) - 1;

impl Links {
    pub(crate) fn destination(&self, field: &str, text: &str) -> Result<Destination, Problem> {
        Destination::parse(text, &self.settings.allow_schemes).map_err(|error| {
            let code = match error {
                DestinationError::TooLong => "url_too_long",
                DestinationError::Scheme(_) | DestinationError::UnsafeScheme(_) => "scheme_not_allowed",
                _ => "invalid_url",
            };
            Problem::invalid(field, error).with_code(code)
        })
    }

    pub(crate) fn check_unblocked(&self, field: &str, destination: &Destination) -> Result<(), Problem> {
        match self.context.directory.snapshot().blocker_of(destination) {
            Some(host) => Err(Problem::invalid(field, format!("links to {host} are blocked here"))
                .with_code("blocked_host")),
            None => Ok(()),
        }
    }

    /// `before` is the version being edited. What it already led to is not judged again, so that a link to a host
    /// that was blocked later can still be disabled or deleted.
    pub(crate) fn check(&self, link: &Link, before: Option<&Link>) -> Result<(), Problem> {
        if link.title.as_ref().is_some_and(|title| title.chars().count() > MAX_TITLE_CHARS) {
            return Err(Problem::invalid(
                "title",
                format!("a title holds at most {MAX_TITLE_CHARS} characters"),
            ));
        }
        if link.tags.len() > MAX_TAGS {
            return Err(Problem::invalid("tags", format!("a link has at most {MAX_TAGS} tags")));
        }
        link.tags.iter().try_for_each(|tag| name("tags", tag).map(drop))?;
        check_order("expires_at", link.starts_at, link.expires_at, "it must be after starts_at")?;
        if link.max_clicks.is_some_and(|limit| !(1..=MAX_CLICKS).contains(&limit)) {
            return Err(Problem::invalid(
                "max_clicks",
                format!("expected from 1 to {MAX_CLICKS}, or null for no limit"),
            ));
        }
        check_rules(&link.rules)?;

        let own = [("url".into(), &link.url)].into_iter();
        let fallback = link.fallback_url.iter().map(|url| ("fallback_url".into(), url));
        let of_rules = link.rules.iter().enumerate().map(|(n, rule)| (format!("rules[{n}].url"), &rule.url));
        for (field, destination) in own.chain(fallback).chain(of_rules) {
            if !before.is_some_and(|before| before.destinations().any(|known| known == destination)) {
                self.check_unblocked(&field, destination)?;
            }
            if self.leads_back(link, destination) {
                return Err(Problem::invalid(field, "a link cannot point at itself").with_code("self_link"));
            }
        }
        Ok(())
    }

    /// The decoded path that `destination` asks of `domain`, with no leading slash, if it leads there at all.
    pub(crate) fn path_on(&self, domain: &Domain, destination: &Destination) -> Option<String> {
        let url = destination.to_url().filter(|url| matches!(url.scheme(), "http" | "https"))?;
        let directory = &self.context.directory;
        let authority = url[Position::BeforeHost..Position::AfterPort].trim_end_matches('.');
        let base = if *domain == Domain::Default { directory.public_url().path() } else { "" };
        let path = url.path().strip_prefix(base).filter(|_| authority == directory.domain_name(domain))?;
        Some(percent_decode_str(path.strip_prefix('/').unwrap_or(path)).decode_utf8_lossy().into_owned())
    }

    /// By any spelling that a visitor would be forgiven.
    fn leads_back(&self, link: &Link, destination: &Destination) -> bool {
        let Some(path) = self.path_on(&link.domain, destination) else { return false };
        let is_own = |text: &str| {
            let same = |code: Code| {
                code == link.code || (link.origin == Origin::Chosen && code.folded() == link.code.folded())
            };
            text.parse().is_ok_and(same)
        };
        let segments = link.code.as_str().split('/').count();
        let prefix = path.match_indices('/').nth(segments - 1).map(|(end, _)| &path[..end]);
        is_own(&path)
            || is_own(path.trim_end_matches(|c| "/.,;:!?)]'\"".contains(c)))
            || prefix.is_some_and(|prefix| link.forward_path && is_own(prefix))
    }
}

/// The name of a tag, a rule or a key, trimmed.
pub(crate) fn name(field: &str, text: &str) -> Result<String, Problem> {
    let text = text.trim();
    if text.is_empty() || text.chars().count() > MAX_NAME_CHARS {
        Err(Problem::invalid(field, format!("a name holds from 1 to {MAX_NAME_CHARS} characters")))
    } else if text.contains(char::is_control) {
        Err(Problem::invalid(field, "a name cannot hold a line break or another control character"))
    } else {
        Ok(text.into())
    }
}

pub(super) fn scheme(text: &str) -> Result<String, String> {
    let scheme = text.trim().trim_end_matches([':', '/']).to_ascii_lowercase();
    if NEVER_ALLOWED.contains(&scheme.as_str()) {
        return Err(format!("{scheme} can never be allowed"));
    }
    let is_scheme = url::Url::parse(&format!("{scheme}://x")).is_ok_and(|url| url.scheme() == scheme);
    if is_scheme { Ok(scheme) } else { Err("expected schemes such as tel,mailto".into()) }
}

pub(super) fn too_many_rules() -> Problem {
    Problem::invalid("rules", format!("a link has at most {MAX_RULES} rules"))
}

fn check_order(
    field: &str,
    start: Option<UnixMillis>,
    end: Option<UnixMillis>,
    cause: &str,
) -> Result<(), Problem> {
    if start.zip(end).is_some_and(|(start, end)| end <= start) {
        Err(Problem::invalid(field, cause))
    } else {
        Ok(())
    }
}

fn check_rules(rules: &[Rule]) -> Result<(), Problem> {
    if rules.len() > MAX_RULES {
        return Err(too_many_rules());
    }
    let mut names = HashSet::new();
    for (n, rule) in rules.iter().enumerate() {
        let field = format!("rules[{n}].name");
        name(&field, &rule.name)?;
        if rule.name == "fallback" {
            return Err(Problem::invalid(field, "statistics use this name for the fallback URL"));
        }
        if !names.insert(&rule.name) {
            return Err(Problem::invalid(
                field,
                "another rule has this name, so statistics could not tell them apart",
            ));
        }
        if rule.percent.is_some_and(|percent| percent > 100) {
            return Err(Problem::invalid(format!("rules[{n}].percent"), "expected from 0 to 100"));
        }
        check_conditions(&format!("rules[{n}].when"), &rule.when)?;
    }
    Ok(())
}

fn check_conditions(field: &str, when: &Conditions) -> Result<(), Problem> {
    let refuse = |part: &str, cause: &str| Err(Problem::invalid(format!("{field}.{part}"), cause));
    let lengths =
        [when.os.len(), when.device.len(), when.language.len(), when.country.len(), when.query.len()];
    if lengths.into_iter().any(|length| length > MAX_CONDITION_VALUES) {
        return Err(Problem::invalid(
            field,
            format!("a condition lists at most {MAX_CONDITION_VALUES} values"),
        ));
    }
    let is_subtag =
        |part: &str| (1..=8).contains(&part.len()) && part.bytes().all(|byte| byte.is_ascii_alphanumeric());
    if !when.language.iter().all(|tag| tag.len() <= 35 && tag.split('-').all(is_subtag)) {
        return refuse("language", "expected language tags such as de or pt-BR");
    }
    if !when.country.iter().all(|code| code.len() == 2 && code.bytes().all(|byte| byte.is_ascii_uppercase()))
    {
        return refuse("country", "expected ISO 3166 codes of two letters, such as AT");
    }
    if when.query.iter().any(|(key, value)| key.is_empty() || key.len() + value.len() > 1000) {
        return refuse("query", "a parameter needs a name, and holds at most 1000 bytes with its value");
    }
    check_order(&format!("{field}.to"), when.from, when.to, "it must be after from")
}
