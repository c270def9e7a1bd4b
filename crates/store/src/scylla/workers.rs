//! Workers on CQL.

pub(super) struct CqlWorkers(#[allow(dead_code)] super::Cql);

impl CqlWorkers {
    pub(super) fn new(cql: super::Cql) -> Self {
        Self(cql)
    }
}

impl crate::workers::WorkerStore for CqlWorkers {}
