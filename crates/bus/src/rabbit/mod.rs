//! The bus on RabbitMQ.

use std::sync::Arc;

use crate::Bus;

#[derive(Clone)]
pub struct BrokerUrl(());

impl std::str::FromStr for BrokerUrl {
    type Err = String;
    fn from_str(_: &str) -> Result<Self, String> {
        Err("RabbitMQ is not supported yet".into())
    }
}

pub struct RabbitBus;

impl RabbitBus {
    /// Waits for as long as the broker takes to answer.
    pub async fn connect(_url: &BrokerUrl) -> Arc<dyn Bus> {
        unreachable!("no broker URL parses yet")
    }
}
