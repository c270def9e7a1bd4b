//! IDs. An `Id` is below 2^63, so it fits the signed columns of both stores.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// A Snowflake ID. It is a string because JavaScript would round it as a number.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, utoipa::ToSchema)]
#[schema(value_type = String, examples("104148763141017605"))]
pub struct Id(u64);

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("an ID is a whole number from 0 to 2^63-1")]
pub struct IdError;

impl Id {
    /// Keeps the low 63 bits.
    pub const fn from_bits(bits: u64) -> Self {
        Self(bits & i64::MAX as u64)
    }

    pub const fn get(self) -> u64 {
        self.0
    }

    /// As the stores hold it.
    pub const fn signed(self) -> i64 {
        self.0 as i64
    }

    pub const fn from_signed(stored: i64) -> Self {
        Self::from_bits(stored as u64)
    }

    pub fn base62(self) -> String {
        crate::base62::encode(self.0)
    }
}

impl TryFrom<u64> for Id {
    type Error = IdError;
    fn try_from(number: u64) -> Result<Self, IdError> {
        i64::try_from(number).map(Self::from_signed).map_err(|_| IdError)
    }
}

impl FromStr for Id {
    type Err = IdError;
    fn from_str(text: &str) -> Result<Self, IdError> {
        text.parse::<u64>().map_err(|_| IdError)?.try_into()
    }
}

impl fmt::Display for Id {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl Serialize for Id {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for Id {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer)?.parse().map_err(serde::de::Error::custom)
    }
}
