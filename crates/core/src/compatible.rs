//! Other shorteners' APIs that Firn can answer. Their paths are legal codes, so they are claimed only on request.

use std::fmt;
use std::str::FromStr;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum CompatibleApi {
    Yourls,
    Shlink,
}

impl CompatibleApi {
    pub const ALL: [Self; 2] = [Self::Yourls, Self::Shlink];

    /// The one that has this path, which has no leading slash.
    pub fn at(path: &str) -> Option<Self> {
        let below_rest = path.strip_prefix("rest/");
        let is_versioned = |rest: &str| ["v1/", "v2/", "v3/"].iter().any(|version| rest.starts_with(version));
        match path {
            "yourls-api.php" => Some(Self::Yourls),
            _ => below_rest.filter(|rest| *rest == "health" || is_versioned(rest)).map(|_| Self::Shlink),
        }
    }
}

impl FromStr for CompatibleApi {
    type Err = &'static str;
    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let is_named = |api: &Self| api.to_string().eq_ignore_ascii_case(text.trim());
        Self::ALL.into_iter().find(is_named).ok_or("expected yourls, shlink, or both with a comma between")
    }
}

impl fmt::Display for CompatibleApi {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Yourls => "YOURLS",
            Self::Shlink => "Shlink",
        })
    }
}
