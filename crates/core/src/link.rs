//! Links. A link's key and ID never change; every other change raises its version. Its aliases are further codes for it.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::conversion::TokenKey;
use crate::rule::Rule;
use crate::template::Template;
use crate::{Code, Destination, Domain, Id, UnixMillis, Workspace};

/// Its serde form is what the stores and backups hold, so fields are only ever added, with defaults. Begin one with
/// [`Link::new`].
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Link {
    pub id: Id,
    pub domain: Domain,
    pub code: Code,
    pub origin: Origin,
    pub version: u32,
    pub created_at: UnixMillis,
    pub updated_at: UnixMillis,
    pub url: Destination,
    /// The label of the person, or the name of the key, that made it.
    #[serde(default, skip_serializing_if = "is_default")]
    pub created_by: Option<String>,
    /// A tombstone: it holds the code, so that a printed link cannot pass to someone else.
    #[serde(default, skip_serializing_if = "is_default")]
    pub deleted: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    pub title: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub tags: Vec<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub disabled: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    pub starts_at: Option<UnixMillis>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub expires_at: Option<UnixMillis>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub max_clicks: Option<u64>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub fallback_url: Option<Destination>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub redirect_status: RedirectStatus,
    pub forward_query: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    pub forward_path: bool,
    /// An argon2 hash in PHC form.
    #[serde(default, skip_serializing_if = "is_default")]
    pub password_hash: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub rules: Vec<Rule>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub imported_clicks: u64,
    #[serde(default, skip_serializing_if = "is_default")]
    pub workspace: Workspace,
    /// Only if it was ever moved: the workspace that it was made in.
    #[serde(default, skip_serializing_if = "is_default")]
    pub made_in: Option<Workspace>,
    /// The person who made it, directly or with a key, or who was handed it.
    #[serde(default, skip_serializing_if = "is_default")]
    pub owner: Option<Id>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub owner_name: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub track_conversions: bool,
    /// Signs its clicks' tokens. It stays when tracking is turned off, so that those tokens go on counting.
    #[serde(default, skip_serializing_if = "is_default")]
    pub token_key: Option<TokenKey>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub note: Option<String>,
    /// Where a visit with more path than the code leads.
    #[serde(default, skip_serializing_if = "is_default")]
    pub template: Option<Template>,
    /// A visitor must press a button first.
    #[serde(default, skip_serializing_if = "is_default")]
    pub confirm: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    pub preview: Preview,
    /// Each is held by a row whose `alias_of` leads here. This list decides whether that row counts.
    #[serde(default, skip_serializing_if = "is_default")]
    pub aliases: Vec<Code>,
    /// The alias that is shown in place of `code`.
    #[serde(default, skip_serializing_if = "is_default")]
    pub primary: Option<Code>,
    /// The ID and the code of the link that this row is an alias of. Such a row is also a tombstone, so no index has it.
    #[serde(default, skip_serializing_if = "is_default")]
    pub alias_of: Option<(Id, Code)>,
    /// A purge has begun, so it cannot be restored.
    #[serde(default, skip_serializing_if = "is_default")]
    pub purging: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    pub dead_destinations: Vec<DeadDestination>,
}

/// What a chat or a social network shows for a link.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(default)]
#[schema(as = LinkPreview)]
pub struct Preview {
    #[schema(required)]
    pub title: Option<String>,
    #[schema(required)]
    pub description: Option<String>,
    #[schema(required)]
    pub image: Option<Destination>,
}

impl Preview {
    pub fn is_empty(&self) -> bool {
        is_default(self)
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct DeadDestination {
    pub url: Destination,
    /// 404 or 410, or `null` if its host name does not exist.
    #[schema(required)]
    pub status: Option<u16>,
    pub since: UnixMillis,
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct LinkKey {
    pub domain: Domain,
    pub code: Code,
}

/// A tag exists while a link carries it. Registering one lists it before any does.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Tag {
    pub name: String,
}

/// Where a code came from. Only a chosen one also matches in another letter case.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum Origin {
    Chosen,
    Generated,
    Imported,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum State {
    Active,
    Scheduled,
    Expired,
    Spent,
    Disabled,
}

/// 301, 302, 307 or 308.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(try_from = "u16")]
#[schema(value_type = u16, examples(302))]
pub struct RedirectStatus(u16);

impl Link {
    /// A first version, with every option at its default.
    pub fn new(id: Id, key: LinkKey, origin: Origin, url: Destination, now: UnixMillis) -> Self {
        Self {
            id,
            domain: key.domain,
            code: key.code,
            origin,
            version: 1,
            created_at: now,
            updated_at: now,
            url,
            created_by: None,
            deleted: false,
            title: None,
            tags: Vec::new(),
            disabled: false,
            starts_at: None,
            expires_at: None,
            max_clicks: None,
            fallback_url: None,
            redirect_status: RedirectStatus::default(),
            forward_query: true,
            forward_path: false,
            password_hash: None,
            rules: Vec::new(),
            imported_clicks: 0,
            workspace: Workspace::DEFAULT,
            made_in: None,
            owner: None,
            owner_name: None,
            track_conversions: false,
            token_key: None,
            note: None,
            template: None,
            confirm: false,
            preview: Preview::default(),
            aliases: Vec::new(),
            primary: None,
            alias_of: None,
            purging: false,
            dead_destinations: Vec::new(),
        }
    }

    pub fn key(&self) -> LinkKey {
        LinkKey { domain: self.domain.clone(), code: self.code.clone() }
    }

    /// The code that people are given.
    pub fn shown_code(&self) -> &Code {
        self.primary.as_ref().unwrap_or(&self.code)
    }

    pub fn shown_key(&self) -> LinkKey {
        self.key_with(self.shown_code())
    }

    /// `code` on the link's domain.
    pub fn key_with(&self, code: &Code) -> LinkKey {
        LinkKey { domain: self.domain.clone(), code: code.clone() }
    }

    /// The one that it was made with, and then its aliases.
    pub fn codes(&self) -> impl Iterator<Item = &Code> {
        [&self.code].into_iter().chain(&self.aliases)
    }

    /// All but the one that is shown.
    pub fn other_codes(&self) -> Vec<Code> {
        self.codes().filter(|code| *code != self.shown_code()).cloned().collect()
    }

    /// Whether it also answers paths below its code.
    pub fn takes_paths(&self) -> bool {
        self.forward_path || self.template.is_some()
    }

    pub fn first_workspace(&self) -> &Workspace {
        self.made_in.as_ref().unwrap_or(&self.workspace)
    }

    /// Its tags, as [`Workspace::index_tag`] gives them.
    pub fn indexed_tags(&self) -> impl Iterator<Item = String> {
        self.tags.iter().map(|tag| self.workspace.index_tag(tag))
    }

    /// `used` is how much of the click limit is gone. A tombstone has no state: check `deleted` first.
    pub fn state(&self, now: UnixMillis, used: u64) -> State {
        if self.disabled {
            State::Disabled
        } else if self.expires_at.is_some_and(|end| end <= now) {
            State::Expired
        } else if self.starts_at.is_some_and(|start| now < start) {
            State::Scheduled
        } else if self.max_clicks.is_some_and(|limit| used >= limit) {
            State::Spent
        } else {
            State::Active
        }
    }

    /// [`Link::destinations`], each with its field, such as `rules[1].url`.
    pub fn named_destinations(&self) -> impl Iterator<Item = (String, &Destination)> {
        let own = [("url".into(), &self.url)].into_iter();
        let fallback = self.fallback_url.iter().map(|url| ("fallback_url".into(), url));
        own.chain(fallback)
            .chain(self.rules.iter().enumerate().map(|(n, rule)| (format!("rules[{n}].url"), &rule.url)))
            .chain(self.template.iter().map(|template| ("template".into(), template.unfilled())))
    }

    /// Everywhere that the link can lead.
    pub fn destinations(&self) -> impl Iterator<Item = &Destination> {
        let rules = self.rules.iter().map(|rule| &rule.url);
        let template = self.template.iter().map(Template::unfilled);
        [&self.url].into_iter().chain(&self.fallback_url).chain(rules).chain(template)
    }
}

impl RedirectStatus {
    pub fn get(self) -> u16 {
        self.0
    }

    pub fn is_permanent(self) -> bool {
        matches!(self.0, 301 | 308)
    }
}

impl Default for RedirectStatus {
    fn default() -> Self {
        Self(302)
    }
}

impl TryFrom<u16> for RedirectStatus {
    type Error = &'static str;
    fn try_from(status: u16) -> Result<Self, Self::Error> {
        matches!(status, 301 | 302 | 307 | 308).then_some(Self(status)).ok_or("expected 301, 302, 307 or 308")
    }
}
