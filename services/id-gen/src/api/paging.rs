//! The parameters of a list that has no filter.

use firn_api::Limit;
use serde::Deserialize;
use utoipa::IntoParams;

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
    /// For a list in order of name. Every name comes after the empty one.
    pub fn after(&self) -> &str {
        self.cursor.as_deref().unwrap_or_default()
    }

    /// One more than the page holds, which shows whether there is a next page.
    pub fn wanted(&self) -> usize {
        self.limit.get() + 1
    }
}
