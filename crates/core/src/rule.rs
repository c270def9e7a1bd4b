//! Rules that send some visitors of a link elsewhere. The first that fits wins.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::platform::{Device, Os};
use crate::{Destination, UnixMillis};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Rule {
    /// The `variant` of the clicks that this rule takes.
    pub name: String,
    pub url: Destination,
    #[serde(default, skip_serializing_if = "Conditions::is_empty")]
    pub when: Conditions,
    /// The share of the visitors reaching this rule that it takes.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub percent: Option<u8>,
}

/// All of them must hold. Within a list, any value will do.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Conditions {
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub os: Vec<Os>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub device: Vec<Device>,
    /// Names as the statistics show them, such as `Safari` or `Instagram`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub browser: Vec<String>,
    /// Tags such as `de` or `pt-BR`, compared with the visitor's first language. `de` covers `de-AT`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub language: Vec<String>,
    /// ISO 3166 codes of two letters.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub country: Vec<String>,
    /// Query parameters that the visit must carry, with these values.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub query: BTreeMap<String, String>,
    /// Included.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub from: Option<UnixMillis>,
    /// Excluded.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub to: Option<UnixMillis>,
}

impl Conditions {
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }
}
