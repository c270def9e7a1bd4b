//! What a link must satisfy, however it comes in.

use std::collections::HashSet;

use firn_core::compatible::CompatibleApi;
use firn_core::link::Origin;
use firn_core::rule::{Conditions, Rule};
use firn_core::{Code, Destination, Link, UnixMillis, agent, country};

use super::{LinkError, Links};
use crate::error::{Fault, Invalid};
use crate::loops::Loops;
use crate::names::name;

pub(crate) const MAX_TITLE_CHARS: usize = 1000;
pub(crate) const MAX_NOTE_CHARS: usize = 2000;
const MAX_ALIASES: usize = 20;
const MAX_TAGS: usize = 50;
pub(super) const MAX_RULES: usize = 50;
const MAX_CONDITION_VALUES: usize = 250;
/// The largest whole number that JavaScript holds exactly.
const MAX_CLICKS: u64 = (1 << 53) - 1;

impl Links {
    /// `before` is the version being edited. What it already led to is not judged again, so that a link to a host
    /// that was blocked later can still be disabled or deleted.
    pub(crate) fn check(&self, link: &Link, before: Option<&Link>) -> Result<(), Invalid> {
        let mut new_codes =
            link.codes().filter(|code| before.is_none_or(|before| before.codes().all(|old| old != *code)));
        if let Some(api) = new_codes.find_map(|code| self.api_at(code.as_str())) {
            return Err(Invalid::new(
                "code",
                format!("the API of {api} has this path, as --compatible-apis asks"),
            ));
        }
        if link.aliases.len() > MAX_ALIASES {
            return Err(Invalid::new("code", format!("a link has at most {MAX_ALIASES} further codes")));
        }
        for (field, what, text, most) in [
            ("title", "title", &link.title, MAX_TITLE_CHARS),
            ("note", "note", &link.note, MAX_NOTE_CHARS),
            ("preview.title", "preview's title", &link.preview.title, 300),
            ("preview.description", "preview's description", &link.preview.description, 1000),
        ] {
            if text.as_ref().is_some_and(|text| text.chars().count() > most) {
                return Err(Invalid::new(field, format!("a {what} holds at most {most} characters")));
            }
        }
        if link
            .preview
            .image
            .as_ref()
            .is_some_and(|url| !url.as_str().to_ascii_lowercase().starts_with("http"))
        {
            return Err(Invalid::new("preview.image", "expected the http or https URL of a picture")
                .because(Fault::Scheme));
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
        let below = |code| self.api_at(&format!("{code}/v3/")).filter(|_| link.takes_paths());
        link.codes().find_map(|code| self.api_at(code.as_str()).or_else(|| below(code)))
    }

    fn api_at(&self, path: &str) -> Option<CompatibleApi> {
        CompatibleApi::at(path).filter(|api| self.compatible_apis.contains(api))
    }

    /// The server as it will be with these links, for finding loops that pass through other links.
    pub(crate) fn loops_with<'a>(&'a self, links: impl IntoIterator<Item = &'a Link>) -> Loops<'a> {
        let links = links
            .into_iter()
            .flat_map(|link| link.codes().map(move |code| (link.key_with(code), link)))
            .collect();
        Loops { store: &*self.store.links, destinations: &self.destinations, links, domain: None }
    }

    /// `field` is what replicas of the first release do not know, if the write has any such thing.
    pub(crate) async fn check_upgrade(&self, field: Option<&str>) -> Result<(), LinkError> {
        match field {
            Some(field) if self.store.registry.upgrade_is_unfinished().await? => {
                Err(Invalid::too_new(field).into())
            }
            _ => Ok(()),
        }
    }

    pub(super) async fn check_loops(&self, link: &Link) -> Result<(), LinkError> {
        self.loops_with([link]).of_link(link).await?.map_or(Ok(()), |circle| Err(circle.into()))
    }

    /// By any spelling that a visitor would be forgiven.
    fn leads_back(&self, link: &Link, destination: &Destination) -> bool {
        let Some(path) = self.destinations.path_on(&link.domain, destination) else { return false };
        link.codes().any(|own| {
            let in_any_case = link.origin == Origin::Chosen || *own != link.code;
            let is_own = |text: &str| {
                text.parse()
                    .is_ok_and(|code: Code| code == *own || (in_any_case && code.folded() == own.folded()))
            };
            let segments = own.as_str().split('/').count();
            let prefix = path.match_indices('/').nth(segments - 1).map(|(end, _)| &path[..end]);
            // A template may well send `/search` on to `/search/all`.
            let takes_it =
                link.forward_path || link.template.as_ref().is_some_and(|own| own.unfilled() == destination);
            is_own(&path)
                || is_own(path.trim_end_matches(|c| "/.,;:!?)]'\"".contains(c)))
                || prefix.is_some_and(|prefix| takes_it && is_own(prefix))
        })
    }
}

/// The first field in use that the first release does not know.
pub(crate) fn later_field(link: &Link) -> Option<&'static str> {
    let fields = [
        ("track_conversions", link.track_conversions),
        ("note", link.note.is_some()),
        ("template", link.template.is_some()),
        ("confirm", link.confirm),
        ("preview", !link.preview.is_empty()),
        ("code", !link.aliases.is_empty()),
        ("rules", link.rules.iter().any(|rule| !rule.when.browser.is_empty())),
        ("dead_destinations", !link.dead_destinations.is_empty()),
    ];
    fields.into_iter().find_map(|(field, is_used)| is_used.then_some(field))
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
    let lengths = [
        when.os.len(),
        when.device.len(),
        when.language.len(),
        when.country.len(),
        when.browser.len(),
        when.query.len(),
    ];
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
    if let Some(unknown) =
        when.browser.iter().find(|name| agent::browsers().all(|known| !known.eq_ignore_ascii_case(name)))
    {
        let known = Vec::from_iter(agent::browsers()).join(", ");
        return refuse(
            "browser",
            &format!("Firn cannot tell the browser {unknown:.20}; expected one of {known}"),
        );
    }
    if when.query.iter().any(|(key, value)| key.is_empty() || key.len() + value.len() > 1000) {
        return refuse("query", "a parameter needs a name, and holds at most 1000 bytes with its value");
    }
    check_order(&format!("{field}.to"), when.from, when.to, "it must be after from")
}
