//! The parameters of a list that has no filter.

use firn_api::{Limit, Page, Problem};
use firn_store::links::Cursor;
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

    /// For a list that was read whole. `position` is unique, and gives the order.
    pub fn cut<T>(&self, items: impl IntoIterator<Item = T>, position: impl Fn(&T) -> String) -> Page<T> {
        let mut items: Vec<_> =
            items.into_iter().filter(|item| position(item).as_str() > self.after()).collect();
        items.sort_by_cached_key(&position);
        Page::cut(items, self.limit, position)
    }

    /// One more than the page holds, which shows whether there is a next page.
    pub fn wanted(&self) -> usize {
        self.limit.get() + 1
    }
}

pub(crate) fn read_cursor(text: Option<String>) -> Result<Option<Cursor>, Problem> {
    let cursor = text.filter(|text| !text.trim().is_empty()).map(|text| text.parse()).transpose();
    cursor.map_err(|error| Problem::invalid("cursor", error))
}
