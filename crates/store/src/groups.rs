//! Named rows in groups, written with no condition. Every write can be repeated, and a read sees all that were acknowledged.

use async_trait::async_trait;
use serde::{Deserialize, Serialize};

use crate::Result;

const PAGE: usize = 1000;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct GroupedRow {
    pub group: String,
    pub name: String,
    pub body: String,
}

impl GroupedRow {
    pub fn new(group: impl Into<String>, name: impl Into<String>, body: &impl Serialize) -> Result<Self> {
        Ok(Self { group: group.into(), name: name.into(), body: serde_json::to_string(body)? })
    }
}

#[async_trait]
pub(crate) trait GroupTable: Send + Sync {
    async fn put(&self, rows: Vec<GroupedRow>) -> Result<()>;
    /// The names and bodies that come after the name `after`, in order.
    async fn page(&self, group: &str, after: &str, limit: usize) -> Result<Vec<(String, String)>>;
    async fn remove(&self, group: &str, name: &str) -> Result<()>;
    async fn remove_group(&self, group: &str) -> Result<()>;
}

impl dyn GroupTable {
    /// Visits the rows after the name `after` in order, for as long as `visit` answers `true`.
    pub async fn each(
        &self,
        group: &str,
        after: &str,
        mut visit: impl FnMut(&str, &str) -> bool,
    ) -> Result<()> {
        let mut after = after.to_owned();
        loop {
            let mut page = self.page(group, &after, PAGE).await?;
            let goes_on = page.iter().all(|(name, body)| visit(name, body)) && page.len() == PAGE;
            let Some((last, _)) = page.pop().filter(|_| goes_on) else { return Ok(()) };
            after = last;
        }
    }
}
