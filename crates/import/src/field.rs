//! The things that a column can hold, and the headings that they go by.

use std::str::FromStr;

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Field {
    Url,
    Code,
    ShortUrl,
    CustomUrl,
    Domain,
    DefaultDomain,
    Title,
    Tags,
    CreatedAt,
    UpdatedAt,
    StartsAt,
    ExpiresAt,
    Clicks,
    MaxClicks,
    UsedClicks,
    Status,
    Deleted,
    Disabled,
    Password,
    FallbackUrl,
    RedirectStatus,
    ForwardQuery,
    ForwardPath,
    Rules,
    Routing,
    Origin,
}

/// Headings in their [`plain`] form, the likeliest first. A column goes to the first field that wants it, so `link`
/// is the destination only if nothing else is.
#[rustfmt::skip]
pub(super) const HEADINGS: [(Field, &[&str]); 26] = [
    (Field::Url, &[
        "longurl", "destinationurl", "originalurl", "targeturl", "longlink", "destination", "target", "redirectto",
        "redirecturl", "destinationlink", "originallink", "fullurl", "url", "urls", "link", "links", "long",
    ]),
    (Field::Code, &[
        "code", "shortcode", "keyword", "slashtag", "slug", "alias", "customcode", "customalias", "customslug",
        "backhalf", "path", "originalpath", "key", "short",
    ]),
    (Field::ShortUrl, &["shorturl", "shortlink", "bitlink", "shortenedurl", "shortenedlink", "link"]),
    (Field::CustomUrl, &["customlink", "customlinks", "custombitlink", "custombitlinks", "customurl"]),
    (Field::Domain, &["domain", "domainfullname", "shortdomain"]),
    (Field::DefaultDomain, &["defaultdomain"]),
    (Field::Title, &["title", "name", "description", "notes"]),
    (Field::Tags, &["tags", "tag", "labels"]),
    (Field::CreatedAt, &[
        "createdat", "datecreated", "created", "createdon", "createddate", "creationdate", "timestamp", "date",
    ]),
    (Field::UpdatedAt, &["updatedat", "lastedit"]),
    (Field::StartsAt, &["startsat", "validsince", "metavalidsince", "validfrom"]),
    (Field::ExpiresAt, &[
        "expiresat", "expirationdate", "expirationat", "expiration", "expirytime", "expirydate", "expiry", "expires",
        "expirein", "validuntil", "metavaliduntil",
    ]),
    (Field::Clicks, &[
        "importedclicks", "clicksforalltime", "engagementsmaxhistory", "totalclicks", "totalengagements", "clicks",
        "engagements", "visitssummarytotal", "visits", "visitscount", "visitcount", "clickcount", "hits",
    ]),
    (Field::MaxClicks, &["maxclicks", "maxvisits", "metamaxvisits", "clickslimit"]),
    (Field::UsedClicks, &["usedclicks"]),
    (Field::Status, &["status"]),
    (Field::Deleted, &["isdeleted", "deleted"]),
    (Field::Disabled, &["disabled", "banned"]),
    (Field::Password, &["haspassword", "password"]),
    (Field::FallbackUrl, &["fallbackurl", "expiredurl"]),
    (Field::RedirectStatus, &["redirectstatus"]),
    (Field::ForwardQuery, &["forwardquery"]),
    (Field::ForwardPath, &["forwardpath"]),
    (Field::Rules, &["rules"]),
    (Field::Routing, &["dynamicroutingdestinations", "hasredirectrules", "testvariants"]),
    (Field::Origin, &[]),
];

impl Field {
    pub(crate) fn is_named(self, heading: &str) -> bool {
        HEADINGS[self as usize].1.contains(&plain(heading).as_str())
    }

    /// As `--column` spells it.
    pub fn name(self) -> String {
        serde_json::to_value(self).ok().and_then(|name| name.as_str().map(String::from)).unwrap_or_default()
    }
}

impl FromStr for Field {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        let wanted = plain(name);
        let by_name = HEADINGS.iter().find(|(field, _)| plain(&field.name()) == wanted);
        let found = by_name.or_else(|| HEADINGS.iter().find(|(field, _)| field.is_named(name)));
        found.map(|(field, _)| *field).ok_or_else(|| {
            let names = HEADINGS.map(|(field, _)| field.name()).join(", ");
            format!(
                "expected FIELD=COLUMN, where {} is not one of these fields: {names}",
                crate::error::excerpt(name)
            )
        })
    }
}

/// Letters and digits in lower case, up to a remark in brackets such as Bitly's range of dates.
pub(crate) fn plain(heading: &str) -> String {
    let heading = heading.split(['(', '[', '（']).find(|part| !part.trim().is_empty()).unwrap_or_default();
    heading.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}
