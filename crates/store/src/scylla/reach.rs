//! Which copies of a row a statement waits for. With one datacenter all three come to the same.

use std::sync::Arc;

use scylla::policies::load_balancing::{DefaultPolicy, LoadBalancingPolicy};
use scylla::statement::{Consistency, SerialConsistency, Statement};

#[derive(Clone)]
pub(super) enum Reach {
    /// For shared rows. A write waits for a majority of all copies, and a read only for this region's.
    Usual,
    /// For shared rows whose reader must see every acknowledged write.
    Majority,
    /// For the rows that a region owns. Its own nodes decide, whichever region asks.
    Region(Arc<str>, Arc<dyn LoadBalancingPolicy>),
}

impl Reach {
    pub fn region(datacenter: &str) -> Self {
        Self::Region(
            datacenter.into(),
            DefaultPolicy::builder().prefer_datacenter(datacenter.into()).permit_dc_failover(false).build(),
        )
    }

    pub fn datacenter(&self) -> Option<&str> {
        if let Self::Region(datacenter, _) = self { Some(datacenter) } else { None }
    }

    pub fn statement(&self, text: &str, is_read: bool) -> Statement {
        let mut statement = Statement::new(text);
        let (consistency, serial) = match self {
            Self::Usual if is_read => (Consistency::LocalQuorum, SerialConsistency::Serial),
            Self::Usual | Self::Majority => (Consistency::Quorum, SerialConsistency::Serial),
            Self::Region(_, nodes) => {
                statement.set_load_balancing_policy(Some(nodes.clone()));
                (Consistency::LocalQuorum, SerialConsistency::LocalSerial)
            }
        };
        statement.set_consistency(consistency);
        statement.set_serial_consistency(Some(serial));
        statement
    }
}
