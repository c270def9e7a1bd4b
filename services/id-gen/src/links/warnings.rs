//! What is allowed in a link, and is probably not what its author meant.

use std::time::Duration;

use firn_core::link::Origin;
use firn_core::rule::Rule;
use firn_core::{Destination, Link, UnixMillis};
use firn_store::StoreError;
use serde::Serialize;
use utoipa::ToSchema;

use super::Links;

/// A warning is not worth keeping an answer waiting for.
const STORE_WAIT: Duration = Duration::from_secs(1);

#[derive(Serialize, ToSchema)]
pub(crate) struct Warning {
    /// `expired`, `dead`, `similar_code`, `several_urls`, `unreachable`, `shares`, `no_countries` or `hidden`.
    code: &'static str,
    field: String,
    /// A sentence for people.
    message: String,
}

impl Links {
    pub(crate) async fn warnings(&self, link: &Link) -> Vec<Warning> {
        let mut warnings = Vec::new();
        let mut warn = |code, field: &str, message: &str| {
            warnings.push(Warning { code, field: field.into(), message: message.into() })
        };
        if link.expires_at.is_some_and(|end| end <= UnixMillis::now()) {
            warn(
                "expired",
                "expires_at",
                "The expiry has passed, so the link does not lead to its destination.",
            );
        }
        for (field, url) in link.named_destinations() {
            let Some(dead) = link.dead_destinations.iter().find(|dead| dead.url == *url) else { continue };
            let what = dead
                .status
                .map_or("is on a host that does not exist".into(), |status| format!("answers {status}"));
            warn("dead", &field, &format!("{url} {what}. Visitors are still sent there."));
        }
        if let Some(api) = self.hiding_api(link) {
            warn(
                "hidden",
                "code",
                &format!(
                    "The API of {api} answers some or all of this link's visitors, as --compatible-apis asks."
                ),
            );
        }
        if let Ok(Ok(Some(other))) = tokio::time::timeout(STORE_WAIT, self.lookalike(link)).await {
            let which = match other.workspace == link.workspace {
                true => format!("/{} is another link", other.shown_code()),
                false => "This code is taken in other capitals".into(),
            };
            let message =
                format!("{which}. A visitor who types other capitals may get the wrong one, or neither.");
            warn("similar_code", "code", &message);
        }
        for (field, _) in link.named_destinations().filter(|(_, url)| holds_another_url(url)) {
            warn(
                "several_urls",
                &field,
                "A destination seems to hold two URLs. Visitors are sent to both as one address.",
            );
        }
        for (n, rule) in link.rules.iter().enumerate() {
            let (field, number, earlier) = (format!("rules[{n}]"), n + 1, &link.rules[..n]);
            if rule.percent == Some(0)
                || earlier.iter().any(|other| takes_all(other) && other.when.covers(&rule.when))
            {
                warn(
                    "unreachable",
                    &field,
                    &format!("Rule {number} is never used: no visitor is left for it."),
                );
            } else if let Some(share) = mistaken_share(rule, earlier) {
                let message = format!(
                    "Rule {number} takes {share:.0}% of the visitors, since `percent` counts only those that earlier rules left."
                );
                warn("shares", &format!("{field}.percent"), &message);
            }
        }
        if link.rules.iter().any(|rule| takes_all(rule) && rule.when.is_empty() && rule.percent.is_none()) {
            warn(
                "unreachable",
                "url",
                "A rule with no condition takes every visitor, so the main destination is never used.",
            );
        }
        if !self.knows_countries && link.rules.iter().any(|rule| !rule.when.country.is_empty()) {
            let message = "A rule asks for a country, and fits nobody until Firn is started with --fetch-geoip, --geoip or --country-header.";
            warn("no_countries", "rules", message);
        }
        warnings
    }

    /// Another link whose code differs from a chosen code of this one only in its capitals.
    async fn lookalike(&self, link: &Link) -> Result<Option<Link>, StoreError> {
        let mut others = Vec::new();
        for own in link.codes().skip(usize::from(link.origin != Origin::Chosen)) {
            others.extend(self.store.links.find_like(&link.domain, own).await?);
            if let Some(code) = own.folded().parse().ok().filter(|folded| folded != own) {
                others.extend(self.store.links.find(&link.key_with(&code)).await?);
            }
        }
        Ok(others.into_iter().find(|other| other.id != link.id))
    }
}

fn takes_all(rule: &Rule) -> bool {
    rule.percent.is_none_or(|percent| percent == 100)
}

/// The real share of the last of several rules whose percentages add up to 100, as if each were of all visitors.
fn mistaken_share(rule: &Rule, earlier: &[Rule]) -> Option<f64> {
    let split: Vec<u32> = earlier
        .iter()
        .filter(|other| other.when == rule.when)
        .filter_map(|other| other.percent.map(u32::from))
        .collect();
    let own = u32::from(rule.percent?);
    let left: f64 = split.iter().map(|&percent| 1.0 - f64::from(percent) / 100.0).product();
    (!split.is_empty() && (99..=100).contains(&(split.iter().sum::<u32>() + own)))
        .then(|| left * f64::from(own))
}

/// A URL after `=` or `/` is a parameter, or an archive's path.
fn holds_another_url(destination: &Destination) -> bool {
    let url = destination.as_str();
    let mut starts = ["http://", "https://"].into_iter().flat_map(|scheme| url.match_indices(scheme));
    starts.any(|(at, _)| at > 0 && !url[..at].ends_with(['=', '/', '?', '#', ':']))
}
