//! Codes on CQL.

pub(super) struct CqlCodes(#[allow(dead_code)] super::Cql);

impl CqlCodes {
    pub(super) fn new(cql: super::Cql) -> Self {
        Self(cql)
    }
}

impl crate::codes::CodeStore for CqlCodes {}
