//! Clicks on CQL.

pub(super) struct CqlClicks(#[allow(dead_code)] super::Cql);

impl CqlClicks {
    pub(super) fn new(cql: super::Cql) -> Self {
        Self(cql)
    }
}

impl crate::clicks::ClickStore for CqlClicks {}
