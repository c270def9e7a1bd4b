//! A webhook's latest attempts. A new one takes the row of the oldest, so nothing needs to be swept.

use std::cmp::Reverse;

use firn_core::webhook::EventType;
use firn_core::{Id, UnixMillis};
use serde::{Deserialize, Serialize};

use crate::Result;
use crate::groups::GroupedRow;
use crate::registry::Registry;

/// Each has rows of its own, so that a flood of clicks does not push the other events out.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Sender {
    Events,
    Clicks,
    Person,
}

impl Sender {
    /// What its rows' names begin with, and how many there are.
    fn rows(self) -> (&'static str, u64) {
        match self {
            Self::Events => ("e", 100),
            Self::Clicks => ("c", 20),
            Self::Person => ("p", 20),
        }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Delivery {
    /// Its sender's letter and its number. It is given when the attempt is logged.
    pub id: String,
    pub event_id: String,
    pub event: EventType,
    pub at: UnixMillis,
    pub duration_ms: u64,
    /// `None` if no answer came.
    pub status: Option<u16>,
    /// The beginning of the answer, or why there was none.
    pub detail: String,
}

impl Delivery {
    pub fn succeeded(&self) -> bool {
        matches!(self.status, Some(200..300))
    }

    fn number(&self) -> u64 {
        self.id.get(1..).and_then(|number| number.parse().ok()).unwrap_or(0)
    }
}

pub struct DeliveryLog<'a> {
    registry: &'a Registry,
    attempts: String,
    /// Apart, since a list does not show them.
    bodies: String,
}

impl Registry {
    pub fn delivery_log(&self, webhook: Id) -> DeliveryLog<'_> {
        let [attempts, bodies] = ["deliveries", "delivery_bodies"].map(|group| format!("{group}/{webhook}"));
        DeliveryLog { registry: self, attempts, bodies }
    }
}

impl DeliveryLog<'_> {
    /// Gives the attempts their IDs, and stores them with their bodies.
    pub async fn append(&self, sender: Sender, attempts: &mut [(Delivery, String)]) -> Result<()> {
        if attempts.is_empty() {
            return Ok(());
        }
        let (letter, kept) = sender.rows();
        let known = self.rows().await?.into_iter().filter(|(name, _)| name.starts_with(letter));
        let next = known.map(|(_, delivery)| delivery.number() + 1).max().unwrap_or(1);
        let (mut rows, first) = (Vec::new(), attempts.len().saturating_sub(kept as usize));
        for ((delivery, body), number) in attempts[first..].iter_mut().zip(next..) {
            delivery.id = format!("{letter}{number}");
            let name = format!("{letter}{:03}", number % kept);
            rows.push(GroupedRow::new(&self.bodies, format!("{name}."), &(&delivery.event_id, body))?);
            rows.push(GroupedRow::new(&self.attempts, name, delivery)?);
        }
        self.registry.groups.put(rows).await
    }

    /// Newest first.
    pub async fn list(&self) -> Result<Vec<Delivery>> {
        let mut all: Vec<_> = self.rows().await?.into_iter().map(|(_, delivery)| delivery).collect();
        all.sort_by_key(|delivery| Reverse((delivery.at, delivery.number())));
        Ok(all)
    }

    /// With its body, unless a later attempt has taken its place.
    pub async fn get(&self, id: &str) -> Result<Option<(Delivery, String)>> {
        let Some((name, delivery)) = self.rows().await?.into_iter().find(|(_, delivery)| delivery.id == id)
        else {
            return Ok(None);
        };
        let row = self.registry.groups.page(&self.bodies, &name, 1).await?.pop();
        let body = row.and_then(|(_, body)| serde_json::from_str::<(String, String)>(&body).ok());
        Ok(body.filter(|(event_id, _)| *event_id == delivery.event_id).map(|(_, body)| (delivery, body)))
    }

    pub(super) async fn clear(&self) -> Result<()> {
        self.registry.groups.remove_group(&self.bodies).await?;
        self.registry.groups.remove_group(&self.attempts).await
    }

    async fn rows(&self) -> Result<Vec<(String, Delivery)>> {
        let rows = self.registry.groups.page(&self.attempts, "", 1000).await?.into_iter();
        Ok(rows.filter_map(|(name, body)| Some((name, serde_json::from_str(&body).ok()?))).collect())
    }
}
