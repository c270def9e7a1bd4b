//! What the routes for domains, keys, tags and blocked hosts have in common.

use firn_runtime::Problem;
use firn_runtime::api::{Limit, Page};
use serde::Deserialize;
use utoipa::IntoParams;

/// Every process holds the domains, keys and blocked hosts whole, and on CQL a kind is one partition.
const MAX_OF_A_KIND: usize = 10_000;

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub(crate) struct Paging {
    #[serde(default)]
    #[param(value_type = Option<u16>, minimum = 1, maximum = 1000)]
    pub limit: Limit,
    pub cursor: Option<String>,
}

impl Paging {
    /// Orders `items` by `position`, which is also their cursor.
    pub(crate) fn page<T>(&self, mut items: Vec<T>, position: impl Fn(&T) -> String) -> Page<T> {
        items.sort_by_cached_key(&position);
        items.retain(|item| self.cursor.as_ref().is_none_or(|cursor| position(item) > *cursor));
        Page::cut(items, self.limit, position)
    }
}

pub(crate) fn require_room(present: usize, kind: &str) -> Result<(), Problem> {
    if present < MAX_OF_A_KIND {
        return Ok(());
    }
    Err(Problem::conflict("limit_reached", format!("a server holds at most {MAX_OF_A_KIND} {kind}")))
}
