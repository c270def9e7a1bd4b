//! Lists are paged by cursor.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Page<T> {
    pub items: Vec<T>,
    /// Pass it as `cursor` to get more. Only `null` ends a list: a page can be short, or empty, and still have one.
    #[schema(required)]
    pub next_cursor: Option<String>,
}

impl<T> Page<T> {
    /// A page of `items`, which begin at the cursor that was asked for and may run past the limit.
    pub fn cut(items: impl IntoIterator<Item = T>, limit: Limit, cursor_of: impl Fn(&T) -> String) -> Self {
        let mut items: Vec<T> = items.into_iter().take(limit.get() + 1).collect();
        let more = items.len() > limit.get();
        items.truncate(limit.get());
        Self { next_cursor: items.last().filter(|_| more).map(cursor_of), items }
    }
}

/// The most items that a page may hold, from 1 to 1,000. The default is 50.
#[derive(Debug, Clone, Copy, Deserialize)]
#[serde(try_from = "i64")]
pub struct Limit(usize);

impl Limit {
    pub const MAX: usize = 1000;

    pub fn get(self) -> usize {
        self.0
    }
}

impl Default for Limit {
    fn default() -> Self {
        Self(50)
    }
}

impl TryFrom<i64> for Limit {
    type Error = String;
    fn try_from(limit: i64) -> Result<Self, String> {
        let limit = usize::try_from(limit).ok().filter(|limit| (1..=Self::MAX).contains(limit));
        limit.map(Self).ok_or_else(|| format!("a page holds from 1 to {} items", Self::MAX))
    }
}
