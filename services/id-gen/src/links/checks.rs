//! What a link must satisfy, however it comes in.

use std::collections::HashSet;

use firn_core::compatible::CompatibleApi;
use firn_core::link::Origin;
use firn_core::rule::{Conditions, Rule};
use firn_core::{Code, Destination, Link, UnixMillis, country};

use super::{LinkError, Links};
use crate::error::{Fault, Invalid};
use crate::loops::Loops;
use crate::names::name;

pub(crate) const MAX_TITLE_CHARS: usize = 1000;
const MAX_TAGS: usize = 50;
pub(super) const MAX_RULES: usize = 50;
const MAX_CONDITION_VALUES: usize = 250;
/// The largest whole number that JavaScript holds exactly.
const MAX_CLICKS: u64 = (1 << 53) - 1;

impl Links {
    /// `before` is the version being edited. What it already led to is not judged again, so that a link to a host
    /// that was blocked later can still be disabled or deleted.
    pub(super) fn check(&self, link: &Link, before: Option<&Link>) -> Result<(), Invalid> {
        if let Some(api) = self.api_at(link.code.as_str()).filter(|_| before.is_none()) {
            return Err(Invalid::new(
                "code",
                format!("the API of {api} has this path, as --compatible-apis asks"),
            ));
        }
        if link.title.as_ref().is_some_and(|title| title.chars().count() > MAX_TITLE_CHARS) {
            return Err(Invalid::new("title", format!("a title holds at most {MAX_TITLE_CHARS} characters")));
        }
        if link.tags.len() > MAX_TAGS {
            return Err(Invalid::new("tags", format!("a link has at most {MAX_TAGS} tags")));
        }
        link.tags.iter().try_for_each(|tag| name("tags", tag).map(drop))?;
        check_order("expires_at", link.starts_at, link.expires_at, "it must be after starts_at")?;
        if link.max_clicks.is_some_and(|limit| !(1..=MAX_CLICKS).contains(&limit)) {
            return Err(Invalid::new(
                "max_clicks",
                format!("expected from 1 to {MAX_CLICKS}, or null for no limit"),
            ));
        }
        if before.is_none_or(|before| before.rules != link.rules) {
            check_rules(&link.rules)?;
        }
        for (field, destination) in link.named_destinations() {
            if !before.is_some_and(|before| before.destinations().any(|known| known == destination)) {
                self.destinations.check(&field, destination)?;
            }
            if self.leads_back(link, destination) {
                return Err(Invalid::new(field, "a link cannot point at itself").because(Fault::Loop));
            }
        }
        Ok(())
    }

    /// The API that answers in this link's place, or for some of the paths that it would pass on.
    pub(crate) fn hiding_api(&self, link: &Link) -> Option<CompatibleApi> {
        let below = || self.api_at(&format!("{}/v3/", link.code)).filter(|_| link.forward_path);
        self.api_at(link.code.as_str()).or_else(below)
    }

    fn api_at(&self, path: &str) -> Option<CompatibleApi> {
        CompatibleApi::at(path).filter(|api| self.compatible_apis.contains(api))
    }

    /// The server as it will be with these links, for finding loops that pass through other links.
    pub(crate) fn loops_with<'a>(&'a self, links: impl IntoIterator<Item = &'a Link>) -> Loops<'a> {
        let links = links.into_iter().map(|link| (link.key(), link)).collect();
        Loops { store: &*self.store.links, destinations: &self.destinations, links, domain: None }
    }

    pub(super) async fn check_tracking(&self, link: &Link) -> Result<(), LinkError> {
        if link.track_conversions && self.store.registry.upgrade_is_unfinished().await? {
            let cause = "older replicas would add no token: once none runs, run `firn migrate --finish`";
            return Err(Invalid::new("track_conversions", cause).into());
        }
        Ok(())
    }

    pub(super) async fn check_loops(&self, link: &Link) -> Result<(), LinkError> {
        self.loops_with([link]).of_link(link).await?.map_or(Ok(()), |circle| Err(circle.into()))
    }

    /// By any spelling that a visitor would be forgiven.
    fn leads_back(&self, link: &Link, destination: &Destination) -> bool {
        let Some(path) = self.destinations.path_on(&link.domain, destination) else { return false };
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

pub(super) fn too_many_rules() -> Invalid {
    Invalid::new("rules", format!("a link has at most {MAX_RULES} rules"))
}

fn check_order(
    field: &str,
    start: Option<UnixMillis>,
    end: Option<UnixMillis>,
    cause: &str,
) -> Result<(), Invalid> {
    if start.zip(end).is_some_and(|(start, end)| end <= start) {
        Err(Invalid::new(field, cause))
    } else {
        Ok(())
    }
}

fn check_rules(rules: &[Rule]) -> Result<(), Invalid> {
    if rules.len() > MAX_RULES {
        return Err(too_many_rules());
    }
    let mut names = HashSet::new();
    for (n, rule) in rules.iter().enumerate() {
        let field = format!("rules[{n}].name");
        name(&field, &rule.name)?;
        if rule.name == "fallback" {
            return Err(Invalid::new(field, "statistics use this name for the fallback URL"));
        }
        if !names.insert(&rule.name) {
            return Err(Invalid::new(
                field,
                "another rule has this name, so statistics could not tell them apart",
            ));
        }
        if rule.percent.is_some_and(|percent| percent > 100) {
            return Err(Invalid::new(format!("rules[{n}].percent"), "expected from 0 to 100"));
        }
        check_conditions(&format!("rules[{n}].when"), &rule.when)?;
    }
    Ok(())
}

fn check_conditions(field: &str, when: &Conditions) -> Result<(), Invalid> {
    let refuse = |part: &str, cause: &str| Err(Invalid::new(format!("{field}.{part}"), cause));
    let lengths =
        [when.os.len(), when.device.len(), when.language.len(), when.country.len(), when.query.len()];
    if lengths.into_iter().any(|length| length > MAX_CONDITION_VALUES) {
        return Err(Invalid::new(field, format!("a condition lists at most {MAX_CONDITION_VALUES} values")));
    }
    let is_subtag =
        |part: &str| (1..=8).contains(&part.len()) && part.bytes().all(|byte| byte.is_ascii_alphanumeric());
    // No browser sends a language's name, such as `German`.
    let is_tag = |tag: &String| {
        tag.len() <= 35 && tag.split('-').all(is_subtag) && tag.find('-').unwrap_or(tag.len()) <= 3
    };
    if !when.language.iter().all(is_tag) {
        return refuse("language", "expected language tags such as de or pt-BR");
    }
    if let Some(unknown) = when.country.iter().find(|code| country::code(code.as_bytes()).is_none()) {
        return refuse(
            "country",
            &format!("{unknown:.20} is no country; expected ISO 3166 codes of two letters, such as AT"),
        );
    }
    if when.query.iter().any(|(key, value)| key.is_empty() || key.len() + value.len() > 1000) {
        return refuse("query", "a parameter needs a name, and holds at most 1000 bytes with its value");
    }
    check_order(&format!("{field}.to"), when.from, when.to, "it must be after from")
}
