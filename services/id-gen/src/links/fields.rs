//! The fields that a caller can write, and how they change a link.

use std::collections::HashSet;
use std::time::Duration;

use firn_access::{Actor, Turns, password};
use firn_core::conversion::TokenKey;
use firn_core::field::Field;
use firn_core::link::{Preview, RedirectStatus};
use firn_core::rule::{Conditions, Rule};
use firn_core::{Destination, Link, UnixMillis, agent};
use serde::Deserialize;
use utoipa::ToSchema;

use super::{LinkError, Links, checks, utm};
use crate::error::{Failure, Invalid};
use crate::names::name;

const MAX_PASSWORD_BYTES: usize = 1000;
/// Visitors' passwords wait in the same queue, so keys keep it short.
static HASHING: Turns = Turns::new("new passwords", 2, 1, Duration::from_secs(30));

/// Only the fields that are sent change. `null` clears one, or puts its default back.
#[derive(Clone, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct LinkFields {
    /// At most 8,192 bytes. Without a scheme it gains `https://`.
    #[serde(default)]
    #[schema(value_type = String, required = false, examples("https://example.com/spring"))]
    pub url: Field<String>,
    #[serde(default)]
    #[schema(value_type = Option<String>, max_length = 1000)]
    pub title: Field<String>,
    #[serde(default)]
    #[schema(value_type = Option<Vec<String>>, max_items = 50)]
    pub tags: Field<Vec<String>>,
    #[serde(default)]
    #[schema(value_type = Option<bool>)]
    pub disabled: Field<bool>,
    #[serde(default)]
    #[schema(value_type = Option<UnixMillis>)]
    pub starts_at: Field<UnixMillis>,
    #[serde(default)]
    #[schema(value_type = Option<UnixMillis>)]
    pub expires_at: Field<UnixMillis>,
    /// How many people it redirects, counted from when a limit was first set.
    #[serde(default)]
    #[schema(value_type = Option<u64>, minimum = 1)]
    pub max_clicks: Field<u64>,
    /// Where it leads while it is not active.
    #[serde(default)]
    #[schema(value_type = Option<String>)]
    pub fallback_url: Field<String>,
    #[serde(default)]
    #[schema(value_type = Option<RedirectStatus>)]
    pub redirect_status: Field<RedirectStatus>,
    /// Passes the visitor's query on. The default is `true`.
    #[serde(default)]
    #[schema(value_type = Option<bool>)]
    pub forward_query: Field<bool>,
    /// Passes on what follows the code in the visitor's path.
    #[serde(default)]
    #[schema(value_type = Option<bool>)]
    pub forward_path: Field<bool>,
    /// Adds `firn_click=TOKEN` to the destination's query, with which a conversion names its click.
    #[serde(default)]
    #[schema(value_type = Option<bool>)]
    pub track_conversions: Field<bool>,
    /// For the team. No visitor sees it.
    #[serde(default)]
    #[schema(value_type = Option<String>, max_length = 2000)]
    pub note: Field<String>,
    /// Where a visit with more path than the code leads. `{1}`, `{2}` and so on are its segments, and `{path}` is all of them.
    #[serde(default)]
    #[schema(value_type = Option<String>, examples("https://example.com/browse/PROJ-{1}"))]
    pub template: Field<String>,
    /// Visitors press a button first, which mail scanners do not.
    #[serde(default)]
    #[schema(value_type = Option<bool>)]
    pub confirm: Field<bool>,
    #[serde(default)]
    #[schema(value_type = Option<PreviewFields>)]
    pub preview: Field<PreviewFields>,
    /// It can be written, never read.
    #[serde(default)]
    #[schema(value_type = Option<String>, write_only)]
    pub password: Field<String>,
    #[serde(default)]
    #[schema(value_type = Option<Vec<RuleFields>>, max_items = 50)]
    pub rules: Field<Vec<RuleFields>>,
    /// This and the next four are written into the query of `url`.
    #[serde(default)]
    #[schema(value_type = Option<String>)]
    pub utm_source: Field<String>,
    #[serde(default)]
    #[schema(value_type = Option<String>)]
    pub utm_medium: Field<String>,
    #[serde(default)]
    #[schema(value_type = Option<String>)]
    pub utm_campaign: Field<String>,
    #[serde(default)]
    #[schema(value_type = Option<String>)]
    pub utm_term: Field<String>,
    #[serde(default)]
    #[schema(value_type = Option<String>)]
    pub utm_content: Field<String>,
}

#[derive(Clone, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct RuleFields {
    /// The `variant` of the clicks that it takes. The default is `rule-1`, `rule-2` and so on.
    name: Option<String>,
    url: String,
    when: Option<Conditions>,
    /// The share of the visitors reaching this rule that it takes.
    #[schema(maximum = 100)]
    percent: Option<u8>,
}

/// What chats and social networks show for the link. Only the parts that are sent change.
#[derive(Clone, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct PreviewFields {
    #[serde(default)]
    #[schema(value_type = Option<String>, max_length = 300)]
    title: Field<String>,
    #[serde(default)]
    #[schema(value_type = Option<String>, max_length = 1000)]
    description: Field<String>,
    /// The URL of a picture, such as one from `POST /api/v1/images`.
    #[serde(default)]
    #[schema(value_type = Option<String>)]
    image: Field<String>,
}

impl LinkFields {
    /// Whether a link with these fields needs a code that nobody can guess.
    pub(super) fn is_guarded(&self) -> bool {
        self.password.value().is_some() || self.max_clicks.value().is_some()
    }

    /// Replaces the password with its hash. It is slow, so it is done once, outside any retry.
    pub(super) async fn hashed(mut self, actor: &Actor) -> Result<Hashed, LinkError> {
        if let Field::Value(text) = self.password {
            if text.is_empty() || text.len() > MAX_PASSWORD_BYTES {
                let cause = format!("a password holds from 1 to {MAX_PASSWORD_BYTES} bytes; null removes it");
                return Err(Invalid::new("password", cause).into());
            }
            let _turn = HASHING.take(actor.id()).await?;
            let hash = password::hash(text).await.map_err(|busy| Failure::Busy(busy.to_string()))?;
            self.password = Field::Value(hash);
        }
        Ok(Hashed(self))
    }
}

/// Fields whose password is a hash.
pub(super) struct Hashed(LinkFields);

impl Links {
    /// The result is still to be checked as a whole.
    pub(super) fn apply(&self, Hashed(fields): &Hashed, link: &mut Link) -> Result<(), Invalid> {
        let fields = fields.clone();
        link.url = self.url_after(&fields, &link.url)?;
        fields.title.store_in(&mut link.title);
        fields.note.store_in(&mut link.note);
        fields.template.try_map(|text| self.destinations.template(&text))?.store_in(&mut link.template);
        fields.confirm.store_or(&mut link.confirm, false);
        let preview = fields.preview.try_map(|parts| self.preview_after(parts, link.preview.clone()))?;
        preview.store_or(&mut link.preview, Preview::default());
        for text in [&mut link.title, &mut link.note, &mut link.preview.title, &mut link.preview.description]
        {
            text.take_if(|text| text.trim().is_empty());
        }
        fields.tags.try_map(tags)?.store_or(&mut link.tags, Vec::new());
        fields.disabled.store_or(&mut link.disabled, false);
        fields.starts_at.store_in(&mut link.starts_at);
        fields.expires_at.store_in(&mut link.expires_at);
        fields.max_clicks.store_in(&mut link.max_clicks);
        fields
            .fallback_url
            .try_map(|url| self.destinations.parse("fallback_url", &url))?
            .store_in(&mut link.fallback_url);
        fields.redirect_status.store_or(&mut link.redirect_status, RedirectStatus::default());
        fields.forward_query.store_or(&mut link.forward_query, true);
        fields.forward_path.store_or(&mut link.forward_path, false);
        fields.track_conversions.store_or(&mut link.track_conversions, false);
        give_token_key(link);
        fields.password.store_in(&mut link.password_hash);
        fields.rules.try_map(|rules| self.rules(rules))?.store_or(&mut link.rules, Vec::new());
        Ok(())
    }

    fn url_after(&self, fields: &LinkFields, current: &Destination) -> Result<Destination, Invalid> {
        let mut url = match &fields.url {
            Field::Absent => current.clone(),
            Field::Null => return Err(Invalid::new("url", "a link cannot be without one")),
            Field::Value(text) => self.destinations.parse("url", text)?,
        };
        for (key, field) in [
            ("utm_source", &fields.utm_source),
            ("utm_medium", &fields.utm_medium),
            ("utm_campaign", &fields.utm_campaign),
            ("utm_term", &fields.utm_term),
            ("utm_content", &fields.utm_content),
        ] {
            // Beside a new URL, a null is a form's empty box, and must not strip what that URL has.
            if field.value().is_some() || (*field == Field::Null && fields.url == Field::Absent) {
                url = self.destinations.parse(
                    key,
                    &utm::with_value(url.as_str(), key, field.value().map(|value| value.trim())),
                )?;
            }
        }
        Ok(url)
    }

    fn preview_after(&self, parts: PreviewFields, mut preview: Preview) -> Result<Preview, Invalid> {
        parts.title.store_in(&mut preview.title);
        parts.description.store_in(&mut preview.description);
        parts
            .image
            .try_map(|url| self.destinations.parse("preview.image", &url))?
            .store_in(&mut preview.image);
        Ok(preview)
    }

    fn rules(&self, rules: Vec<RuleFields>) -> Result<Vec<Rule>, Invalid> {
        if rules.len() > checks::MAX_RULES {
            return Err(checks::too_many_rules());
        }
        let mut taken: HashSet<String> =
            rules.iter().filter_map(|rule| Some(rule.name.as_ref()?.trim().into())).collect();
        let rule = |(n, fields): (usize, RuleFields)| {
            let mut when = fields.when.unwrap_or_default();
            for code in &mut when.country {
                *code = firn_core::country::code(code.as_bytes()).unwrap_or(code).into();
            }
            for name in &mut when.browser {
                *name = agent::browsers()
                    .find(|known| known.eq_ignore_ascii_case(name.trim()))
                    .unwrap_or(name)
                    .into();
            }
            let name = fields.name.map(|name| name.trim().into());
            Ok(Rule {
                name: name
                    .or_else(|| {
                        (n + 1..)
                            .map(|number| format!("rule-{number}"))
                            .find(|name| taken.insert(name.clone()))
                    })
                    .unwrap_or_default(),
                url: self.destinations.parse(&format!("rules[{n}].url"), &fields.url)?,
                when,
                percent: fields.percent,
            })
        };
        rules.into_iter().enumerate().map(rule).collect()
    }
}

pub(crate) fn give_token_key(link: &mut Link) {
    if link.track_conversions {
        link.token_key.get_or_insert_with(|| TokenKey(rand::random()));
    }
}

fn tags(tags: Vec<String>) -> Result<Vec<String>, Invalid> {
    let mut tags = tags.iter().map(|tag| name("tags", tag)).collect::<Result<Vec<_>, _>>()?;
    let mut seen = HashSet::new();
    tags.retain(|tag| seen.insert(tag.clone()));
    Ok(tags)
}
