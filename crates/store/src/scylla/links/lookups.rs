//! Finding a link by its ID, by its destination, or by its code in another letter case.

use firn_core::link::Origin;
use firn_core::{Code, Destination, Domain, Id, Link};

use super::CqlLinks;
use super::lists::Entry;
use super::tags::TagChange;
use crate::Result;
use crate::links::{Cursor, Search, url_hash};

impl CqlLinks {
    pub(super) async fn add_lookups(&self, link: &Link) -> Result<()> {
        let insert = "INSERT INTO link_ids (id, domain, code) VALUES (?, ?, ?)";
        let key = (link.domain.as_stored().to_owned(), link.code.to_string());
        let by_id = async {
            // Most links need no row, which spares a write. Older programs would not find them without one.
            if key == usual_key(link.id) && self.has_whole_indexes().await? {
                return Ok(());
            }
            self.cql.write_gathered("INSERT link_ids", insert, (link.id.signed(), key.0, key.1)).await
        };
        let insert = "INSERT INTO link_spellings (domain, folded, code, id) VALUES (?, ?, ?, ?)";
        tokio::try_join!(
            by_id,
            self.write_spelling("INSERT link_spellings", insert, link),
            self.enter(None, link)
        )
        .map(drop)
    }

    /// Before `new` is written, puts it in every list and index.
    pub(super) async fn enter(&self, old: Option<&Link>, new: &Link) -> Result<()> {
        let tags = old.map_or(TagChange::creating(new), |old| TagChange::replacing(old, new));
        let words = async {
            let is_indexed = old.is_some_and(|old| {
                !old.deleted && old.workspace == new.workspace && Search::text_of(old) == Search::text_of(new)
            });
            if new.deleted || is_indexed { Ok(()) } else { self.index.add(new).await }
        };
        let lists = self.lists.enter(new, !self.has_whole_indexes().await?);
        tokio::try_join!(lists, self.enter_url(new), self.unsettle_tags(&tags), words).map(drop)
    }

    /// After `old` has been replaced or purged. It is only tidiness: readers pass over what is left behind.
    pub(super) async fn leave(&self, old: &Link, new: Option<&Link>) -> Result<()> {
        let tags = new.map_or(TagChange::purging(old), |new| TagChange::replacing(old, new));
        let url = async {
            if old.deleted || new.is_some_and(|new| !new.deleted && url_hash(&new.url) == url_hash(&old.url))
            {
                return Ok(());
            }
            let delete =
                "DELETE FROM link_urls USING TIMESTAMP ? WHERE url = ? AND created_at = ? AND id = ?";
            let values = (i64::from(old.version) + 1, url_hash(&old.url), old.created_at.0, old.id.signed());
            self.cql.write("DELETE link_urls", delete, values).await
        };
        tokio::try_join!(self.lists.leave(old, new), url, self.settle_tags(&tags)).map(drop)
    }

    /// With the link's version as its timestamp, as in the lists.
    pub(super) async fn enter_url(&self, link: &Link) -> Result<()> {
        if link.deleted {
            return Ok(());
        }
        let insert = "INSERT INTO link_urls (url, created_at, id, domain, code) VALUES (?, ?, ?, ?, ?) USING TIMESTAMP ?";
        let (domain, code, version) =
            (link.domain.as_stored().to_owned(), link.code.to_string(), i64::from(link.version));
        let values = (url_hash(&link.url), link.created_at.0, link.id.signed(), domain, code, version);
        self.cql.write_gathered("INSERT link_urls", insert, values).await
    }

    /// Like [`Lists::stretch`](super::lists::Lists::stretch), for the links to a destination.
    pub(super) async fn url_stretch(
        &self,
        url: &Destination,
        before: Cursor,
        wanted: usize,
    ) -> Result<(Vec<Entry>, Option<Cursor>)> {
        let select = "SELECT created_at, id, domain, code FROM link_urls WHERE url = ? AND (created_at, id) < (?, ?) LIMIT ?";
        let entries: Vec<Entry> = self
            .cql
            .rows("SELECT link_urls", select, (url_hash(url), before.0, before.1, wanted as i32))
            .await?;
        let next = entries.last().filter(|_| entries.len() == wanted).map(|last| Cursor(last.0, last.1));
        Ok((entries, next))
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
            self.leave(link, None)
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

    /// The domain and the code that a link with this ID would have.
    pub(super) async fn key_of(&self, id: Id) -> Result<(String, String)> {
        let select = "SELECT domain, code FROM link_ids WHERE id = ?";
        let row: Option<(Option<String>, Option<String>)> =
            self.cql.row("SELECT link_ids", select, (id.signed(),)).await?;
        Ok(row.and_then(|(domain, code)| domain.zip(code)).unwrap_or_else(|| usual_key(id)))
    }

    pub(super) async fn mark_purged(&self, id: Id) -> Result<()> {
        self.cql
            .write("UPDATE link_ids", "UPDATE link_ids SET purged = true WHERE id = ?", (id.signed(),))
            .await
    }

    pub(super) async fn is_marked_purged(&self, id: Id) -> Result<bool> {
        let row = self
            .cql
            .majority()
            .row("SELECT link_ids", "SELECT purged FROM link_ids WHERE id = ?", (id.signed(),))
            .await?;
        Ok(row == Some((Some(true),)))
    }
}

/// That of a link on the default domain whose code is its ID.
fn usual_key(id: Id) -> (String, String) {
    (Domain::Default.as_stored().into(), id.base62())
}
