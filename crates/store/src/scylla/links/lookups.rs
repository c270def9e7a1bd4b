//! Finding a link by its ID, or by its code in another letter case.

use firn_core::link::Origin;
use firn_core::{Code, Domain, Id, Link};

use super::CqlLinks;
use crate::Result;

impl CqlLinks {
    pub(super) async fn add_lookups(&self, link: &Link) -> Result<()> {
        let insert = "INSERT INTO link_ids (id, domain, code) VALUES (?, ?, ?)";
        let by_id = self.cql.write(
            "INSERT link_ids",
            insert,
            (link.id.signed(), link.domain.as_stored(), link.code.as_str()),
        );
        let insert = "INSERT INTO link_spellings (domain, folded, code, id) VALUES (?, ?, ?, ?)";
        tokio::try_join!(
            by_id,
            self.write_spelling("INSERT link_spellings", insert, link),
            self.lists.enter(link)
        )
        .map(drop)
    }

    pub(super) async fn remove_lookups(&self, link: &Link) -> Result<()> {
        let by_id = self.cql.write(
            "DELETE link_ids",
            "DELETE domain, code FROM link_ids WHERE id = ?",
            (link.id.signed(),),
        );
        let delete = "DELETE FROM link_spellings WHERE domain = ? AND folded = ? AND code = ? AND id = ?";
        tokio::try_join!(
            by_id,
            self.write_spelling("DELETE link_spellings", delete, link),
            self.lists.leave(link, None)
        )
        .map(drop)
    }

    async fn write_spelling(&self, summary: &'static str, text: &'static str, link: &Link) -> Result<()> {
        if link.origin != Origin::Chosen {
            return Ok(());
        }
        self.cql
            .write(
                summary,
                text,
                (link.domain.as_stored(), link.code.folded(), link.code.as_str(), link.id.signed()),
            )
            .await
    }

    pub(super) async fn spellings(&self, domain: &Domain, code: &Code) -> Result<Vec<Link>> {
        let select = "SELECT code, id FROM link_spellings WHERE domain = ? AND folded = ?";
        let rows: Vec<(String, i64)> =
            self.cql.rows("SELECT link_spellings", select, (domain.as_stored(), code.folded())).await?;
        let mut links = Vec::new();
        for (code, id) in rows {
            links.extend(self.pointed_at(id, domain.as_stored(), &code).await?);
            if links.len() == 2 {
                break;
            }
        }
        Ok(links)
    }

    /// The domain and the code.
    pub(super) async fn key_of(&self, id: Id) -> Result<Option<(String, String)>> {
        let select = "SELECT domain, code FROM link_ids WHERE id = ?";
        let row: Option<(Option<String>, Option<String>)> =
            self.cql.row("SELECT link_ids", select, (id.signed(),)).await?;
        Ok(row.and_then(|(domain, code)| domain.zip(code)))
    }

    pub(super) async fn mark_purged(&self, id: Id) -> Result<()> {
        self.cql
            .write("UPDATE link_ids", "UPDATE link_ids SET purged = true WHERE id = ?", (id.signed(),))
            .await
    }

    pub(super) async fn is_marked_purged(&self, id: Id) -> Result<bool> {
        let row = self
            .cql
            .row("SELECT link_ids", "SELECT purged FROM link_ids WHERE id = ?", (id.signed(),))
            .await?;
        Ok(row == Some((Some(true),)))
    }
}
