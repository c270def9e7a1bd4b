//! What clicks are broken down and filtered by.

use std::borrow::Cow;

use super::sites::{SITE_FILTER, site_of};
use super::{Block, Row};

pub const DIMENSIONS: usize = 11;

/// Stands for the values beyond a breakdown's limit.
pub const OTHER: &str = "other";

/// Their numbers are stored.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Dimension {
    Country = 0,
    City = 1,
    Referrer = 2,
    Browser = 3,
    Os = 4,
    Device = 5,
    Source = 6,
    UtmSource = 7,
    UtmMedium = 8,
    UtmCampaign = 9,
    Variant = 10,
}

impl Dimension {
    pub const ALL: [Self; DIMENSIONS] = [
        Self::Country,
        Self::City,
        Self::Referrer,
        Self::Browser,
        Self::Os,
        Self::Device,
        Self::Source,
        Self::UtmSource,
        Self::UtmMedium,
        Self::UtmCampaign,
        Self::Variant,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::Country => "country",
            Self::City => "city",
            Self::Referrer => "referrer",
            Self::Browser => "browser",
            Self::Os => "os",
            Self::Device => "device",
            Self::Source => "source",
            Self::UtmSource => "utm_source",
            Self::UtmMedium => "utm_medium",
            Self::UtmCampaign => "utm_campaign",
            Self::Variant => "variant",
        }
    }

    /// What a click with no value shows. It is never stored: its count is what the other values leave.
    pub fn blank(self) -> &'static str {
        match self {
            Self::Referrer => "direct",
            Self::Source => "link",
            Self::Variant => "default",
            _ => "unknown",
        }
    }

    /// How a text from outside is stored and shown. One that reads like a built-in row, such as `other`, is put in
    /// quotes, so that it keeps a row of its own.
    pub fn literal(self, text: &str) -> Cow<'_, str> {
        let bare = text.trim_matches('"');
        if bare == OTHER || bare == self.blank() { format!("\"{text}\"").into() } else { text.into() }
    }

    /// Firn spells the other values itself, so there a filter can forgive the case.
    fn is_users_text(self) -> bool {
        matches!(self, Self::UtmSource | Self::UtmMedium | Self::UtmCampaign | Self::Variant)
    }

    fn same(self, value: &[u8], wanted: &str) -> bool {
        if let Some(site) = wanted.strip_prefix(SITE_FILTER).filter(|_| self == Self::Referrer) {
            str::from_utf8(value).is_ok_and(|host| site_of(host).eq_ignore_ascii_case(site))
        } else if self.is_users_text() {
            value == wanted.as_bytes()
        } else {
            value.eq_ignore_ascii_case(wanted.as_bytes())
        }
    }
}

/// Values that a click must all have.
#[derive(Debug, Clone, Default)]
pub struct Filter(pub Vec<(Dimension, String)>);

impl Filter {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// A test for the rows of `block`, which compares each text once rather than once a row.
    pub fn for_block(&self, block: &Block) -> impl Fn(&Row) -> bool + use<> {
        let fitting = |(dimension, wanted): &(Dimension, String)| {
            let mut fits: Vec<bool> = block.terms.texts().map(|text| dimension.same(text, wanted)).collect();
            fits[0] = dimension.same(dimension.blank().as_bytes(), wanted);
            (*dimension as usize, fits)
        };
        let tests: Vec<_> = self.0.iter().map(fitting).collect();
        move |row| tests.iter().all(|(dimension, fits)| fits[row.values[*dimension] as usize])
    }
}
