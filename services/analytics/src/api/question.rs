//! Whose clicks a request asks about, and which of them. It is narrowed to what the caller may read.

use firn_access::{Action, Actor, Denied, Lapsed, Resource};
use firn_api::Problem;
use firn_core::share::{Share, SharedSubject};
use firn_core::stats::sites::SITE_FILTER;
use firn_core::stats::{DIMENSIONS, Dimension, Filter, Quarter};
use firn_core::{Domain, Link, LinkKey, UnixMillis};
use firn_store::clicks::{Question, Subject};
use serde::Deserialize;
use utoipa::IntoParams;

use super::range::Span;
use super::{Reports, given};

const MAX_TAG_CHARS: usize = 100;

#[derive(Clone, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub(super) struct Whose {
    /// One link, on `domain` or else on the default domain.
    code: Option<String>,
    /// The links that carry this tag now, and those that carried it when they were deleted.
    tag: Option<String>,
    /// Without it, every domain that the key reaches.
    domain: Option<String>,
}

/// Each takes a value as its breakdown shows it.
#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub(super) struct Filters {
    country: Option<String>,
    city: Option<String>,
    referrer: Option<String>,
    /// A row of `referrer_sites`, such as `Facebook`.
    site: Option<String>,
    browser: Option<String>,
    os: Option<String>,
    device: Option<String>,
    source: Option<String>,
    utm_source: Option<String>,
    utm_medium: Option<String>,
    utm_campaign: Option<String>,
    variant: Option<String>,
}

impl From<Filters> for Filter {
    fn from(asked: Filters) -> Self {
        let values: [_; DIMENSIONS] = [
            asked.country,
            asked.city,
            asked.referrer,
            asked.browser,
            asked.os,
            asked.device,
            asked.source,
            asked.utm_source,
            asked.utm_medium,
            asked.utm_campaign,
            asked.variant,
        ];
        let given = |(dimension, value): (_, Option<String>)| {
            Some((dimension, value.filter(|text| !text.is_empty())?))
        };
        let site = asked
            .site
            .filter(|site| !site.is_empty())
            .map(|site| (Dimension::Referrer, format!("{SITE_FILTER}{site}")));
        Self(Dimension::ALL.into_iter().zip(values).filter_map(given).chain(site).collect())
    }
}

impl Reports {
    pub(super) async fn question(
        &self,
        actor: &Actor,
        whose: Whose,
        span: &Span,
        filters: Filters,
    ) -> Result<Question, Problem> {
        Ok(Question {
            subject: self.subject(actor, whose).await?.0,
            range: span.range(),
            filter: filters.into(),
        })
    }

    /// For a question that single clicks answer: narrows it to those that are kept, and says since when they are.
    pub(super) async fn narrow_to_kept(&self, question: &mut Question) -> Result<UnixMillis, Problem> {
        let by_setting = Quarter::at_or_after(UnixMillis::now() - self.retention);
        // The setting may have been shorter before.
        let first = by_setting.max(self.context.store.clicks.kept_from().await?);
        question.range.start = question.range.start.max(first);
        Ok(first.start())
    }

    /// The one that is named, or else all on which the caller may do `action`.
    pub(super) async fn domains(
        &self,
        actor: &Actor,
        action: Action,
        name: Option<&str>,
    ) -> Result<Vec<Domain>, Problem> {
        match name {
            Some(_) => Ok(vec![self.domain(actor, action, name).await?]),
            None => Ok(self.context.directory.domains_for(actor, action)),
        }
    }

    /// The one that is named, or else the default domain.
    pub(super) async fn domain(
        &self,
        actor: &Actor,
        action: Action,
        name: Option<&str>,
    ) -> Result<Domain, Problem> {
        self.context
            .directory
            .resolve_for(actor, action, name)
            .await
            .map_err(|error| error.in_field("domain"))
    }

    /// With the link, if it is one.
    pub(super) async fn subject(
        &self,
        actor: &Actor,
        whose: Whose,
    ) -> Result<(Subject, Option<Link>), Problem> {
        if let Some(share) = actor.share() {
            return self.shared_subject(share, &whose).await;
        }
        let (links, domain, tag) = (&self.context.store.links, given(&whose.domain), given(&whose.tag));
        if let Some(code) = given(&whose.code) {
            if tag.is_some() {
                return Err(Problem::invalid("tag", "ask for a code or for a tag, not for both"));
            }
            let link = self.link(actor, domain, code).await?;
            return Ok((Subject::Links(vec![link.id]), Some(link)));
        }
        let domains = self.domains(actor, Action::ReadReports, domain).await?;
        if tag.is_some_and(|tag| tag.chars().count() > MAX_TAG_CHARS) {
            return Err(Problem::invalid("tag", format!("a tag holds at most {MAX_TAG_CHARS} characters")));
        }
        Ok((actor.clicks_on(&**links, domains, tag).await?, None))
    }

    /// A request may name it, and nothing else.
    async fn shared_subject(&self, share: &Share, whose: &Whose) -> Result<(Subject, Option<Link>), Problem> {
        let links = &self.context.store.links;
        let own = match &share.subject {
            SharedSubject::Link(_, key) => {
                [Some(key.code.as_str()), Some(self.context.directory.domain_name(&key.domain)), None]
            }
            SharedSubject::Tag(tag) => [None, None, Some(tag.as_str())],
        };
        let asked = [&whose.code, &whose.domain, &whose.tag].map(given);
        if asked.into_iter().zip(own).any(|(asked, own)| asked.is_some() && asked != own) {
            return Err(Denied::OnlyShared.into());
        }
        match &share.subject {
            SharedSubject::Link(id, key) => {
                let link =
                    links.get(key).await?.filter(|link| link.id == *id && link.workspace == share.workspace);
                Ok((Subject::Links(vec![*id]), Some(link.ok_or(Lapsed::NotShared)?)))
            }
            SharedSubject::Tag(tag) => {
                let tagged = links.tagged_with_deleted(&share.workspace, tag).await?;
                Ok((Subject::Links(tagged.into_iter().map(|(id, _)| id).collect()), None))
            }
        }
    }

    async fn link(&self, actor: &Actor, domain: Option<&str>, code: &str) -> Result<Link, Problem> {
        let domain = self.domain(actor, Action::ReadReports, domain).await?;
        let code =
            code.parse().map_err(|error| Problem::not_found(format!("no link has that code: {error}")))?;
        let key = LinkKey { domain, code };
        self.context.store.links.find(&key).await?.filter(|link| may_read(actor, link)).ok_or_else(|| {
            let domain = self.context.directory.domain_name(&key.domain);
            Problem::not_found(format!("no link on {domain} has the code {}", key.code))
        })
    }
}

pub(super) fn may_read(actor: &Actor, link: &Link) -> bool {
    link.alias_of.is_none() && actor.may(Action::ReadReports, Resource::Link(link)).is_ok()
}
