//! Reservations, which lapse by TTL.

use firn_core::Id;

use crate::Result;
use crate::links::{RESERVATION_LIFETIME, Reservation};
use crate::scylla::Cql;

pub(super) async fn get(cql: &Cql, name: &str) -> Result<Option<Reservation>> {
    let select = "SELECT reservation FROM reservations WHERE name = ?";
    let row: Option<(String,)> = cql.row("SELECT reservations", select, (name,)).await?;
    row.map(|(json,)| crate::document::decode(&json)).transpose()
}

pub(super) async fn reserve(
    cql: &Cql,
    name: &str,
    replacing: Option<Id>,
    wanted: &Reservation,
) -> Result<Reservation> {
    let (json, lifetime) = (serde_json::to_string(wanted)?, RESERVATION_LIFETIME.as_secs() as i32);
    let attempt = || async {
        let held = get(cql, name).await?;
        let expected = held.as_ref().map(|held| held.link.id);
        if expected.is_some() && expected != replacing {
            return Ok(held);
        }
        // A null in the condition stands for no row.
        let update =
            "UPDATE reservations USING TTL ? SET link = ?, reservation = ? WHERE name = ? IF link = ?";
        let values = (lifetime, wanted.link.id.signed(), &json, name, expected.map(Id::signed));
        Ok(cql.write_if("UPDATE reservations", update, values).await?.then(|| wanted.clone()))
    };
    cql.until_decided(("reservations", name), attempt).await
}
