//! Which link a row of a sheet was given. It is written before the link, so that any later run can finish the job.

use firn_core::{Code, Id, UnixMillis};
use serde::{Deserialize, Serialize};

use crate::registry::Record;

#[derive(Clone, Serialize, Deserialize)]
pub struct SheetRow {
    /// Of the row's cells, which may be about people and are not stored.
    pub digest: String,
    pub link: Id,
    pub code: Code,
    pub created_at: UnixMillis,
}

impl Record for SheetRow {
    const KIND: &'static str = "sheet_row/";
    fn name(&self) -> String {
        self.digest.clone()
    }
}
