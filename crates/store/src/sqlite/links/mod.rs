//! Links on SQLite.

mod list;
mod lookups;
pub(super) mod rows;
mod terms;

use async_trait::async_trait;
use firn_core::{Code, Domain, Id, Link, LinkKey, UnixMillis, Workspace};
use rusqlite::{Connection, Params, params};

use super::Db;
use crate::document::{self, Document, Readable};
use crate::links::{
    self, Claim, Cursor, Event, LinkPage, LinkQuery, LinkStore, RESERVATION_LIFETIME, Reservation, Within,
};
use crate::{Result, Swap};

const BULK_LINKS: usize = 1000;

pub(super) struct SqliteLinks {
    db: Db,
    lookups: lookups::Lookups,
}

impl SqliteLinks {
    async fn carriers(
        &self,
        select: &'static str,
        workspace: &Workspace,
        tag: &str,
    ) -> Result<Vec<(Id, Domain)>> {
        let tag = workspace.index_tag(tag);
        self.db
            .read("SELECT link_tags", move |db| {
                let mut select = db.prepare_cached(select)?;
                let links = select.query_map([tag], |row| {
                    Ok((Id::from_signed(row.get(0)?), Domain::from(row.get::<_, String>(1)?)))
                })?;
                Ok(links.collect::<Result<_, _>>()?)
            })
            .await
    }

    pub(super) fn new(db: Db) -> Self {
        Self { db, lookups: lookups::Lookups::default() }
    }
}

#[async_trait]
impl LinkStore for SqliteLinks {
    async fn get(&self, key: &LinkKey) -> Result<Option<Link>> {
        self.lookups.get(&self.db, key).await
    }

    async fn get_by_id(&self, id: Id) -> Result<Option<Link>> {
        let select = "SELECT link FROM links WHERE id = ?";
        self.db.read("SELECT links", move |db| Ok(documents(db, select, [id.signed()])?.pop())).await
    }

    async fn get_by_ids(&self, ids: &[Id]) -> Result<Vec<Link>> {
        let select = "SELECT link FROM links WHERE id IN (SELECT value FROM json_each(?))";
        let ids = serde_json::to_string(&Vec::from_iter(ids.iter().map(|id| id.signed())))?;
        let read = move |db: &Connection| {
            Ok(texts(db, select, [ids])?.iter().filter_map(|text| document::decode_or_skip(text)).collect())
        };
        self.db.clone().in_background().read("SELECT links", read).await
    }

    async fn chosen_like(&self, domain: &Domain, code: &Code) -> Result<Vec<Link>> {
        let select =
            "SELECT link FROM links INDEXED BY links_by_folded WHERE domain = ? AND folded = ? LIMIT 2";
        let values = [domain.as_stored().to_owned(), code.folded()];
        self.db.read("SELECT links", move |db| documents(db, select, values)).await
    }

    async fn insert_all(&self, links: &[Link]) -> Result<Vec<Claim>> {
        self.insert_stored(links::documents(links)?).await
    }

    async fn insert_stored(&self, links: Vec<Document<Link>>) -> Result<Vec<Claim>> {
        let rows: Vec<_> = links.into_iter().map(rows::Row::of).collect();
        if rows.len() >= BULK_LINKS {
            self.db.expect_bulk();
        }
        self.db.write("INSERT links", move |db| rows::insert_all(db, &rows)).await
    }

    async fn replace(&self, old: &Link, new: &Link, event: &Event) -> Result<Swap> {
        let (old, new, event) = (old.clone(), new.clone(), Document::of(event.clone())?);
        self.db.write("UPDATE links", move |db| rows::replace(db, &old, &new, &event)).await
    }

    async fn purge(&self, link: &Link) -> Result<Swap> {
        let link = link.clone();
        self.db.write("DELETE links", move |db| rows::purge(db, &link)).await
    }

    async fn was_purged(&self, id: Id) -> Result<bool> {
        let select = "SELECT 1 FROM purged_links WHERE id = ?";
        self.db
            .read("SELECT purged_links", move |db| Ok(db.prepare_cached(select)?.exists([id.signed()])?))
            .await
    }

    async fn list(&self, query: &LinkQuery) -> Result<LinkPage> {
        self.list_within(&Within::default(), query).await
    }

    async fn list_within(&self, within: &Within, query: &LinkQuery) -> Result<LinkPage> {
        let (within, query) = (within.clone(), query.clone());
        self.db.read("SELECT links", move |db| list::page(db, &within, &query)).await
    }

    async fn list_stored(
        &self,
        cursor: Option<Cursor>,
        limit: usize,
    ) -> Result<(Vec<String>, Option<Cursor>)> {
        self.db.read("SELECT links", move |db| list::stored(db, cursor, limit)).await
    }

    async fn tagged(&self, tag: &str) -> Result<Vec<(Id, Domain)>> {
        self.carriers("SELECT id, domain FROM link_tags WHERE tag = ?", &Workspace::DEFAULT, tag).await
    }

    async fn tagged_with_deleted(&self, workspace: &Workspace, tag: &str) -> Result<Vec<(Id, Domain)>> {
        let select = "SELECT id, domain FROM link_tags WHERE tag = ?1
                      UNION ALL SELECT id, domain FROM deleted_link_tags WHERE tag = ?1";
        self.carriers(select, workspace, tag).await
    }

    async fn tags(&self, domains: Option<&[Domain]>, after: &str, limit: usize) -> Result<Vec<String>> {
        self.tags_within(&Workspace::DEFAULT, domains, after, limit).await
    }

    async fn tags_within(
        &self,
        workspace: &Workspace,
        domains: Option<&[Domain]>,
        after: &str,
        limit: usize,
    ) -> Result<Vec<String>> {
        let (workspace, after) = (workspace.clone(), after.to_owned());
        let domains = domains.map(serde_json::to_string).transpose()?;
        let work = move |db: &Connection| list::tags(db, &workspace, domains.as_deref(), &after, limit);
        self.db.read("SELECT link_tags", work).await
    }

    async fn history(&self, id: Id, before: u32, limit: usize) -> Result<Vec<Event>> {
        Ok(self
            .history_stored(id, before, limit)
            .await?
            .iter()
            .filter_map(|text| document::decode_or_skip(text))
            .collect())
    }

    async fn history_stored(&self, id: Id, before: u32, limit: usize) -> Result<Vec<String>> {
        let select =
            "SELECT event FROM link_history WHERE link = ? AND version < ? ORDER BY version DESC LIMIT ?";
        let values = [id.signed(), before.into(), limit as i64];
        self.db.read("SELECT link_history", move |db| texts(db, select, values)).await
    }

    async fn put_history(&self, id: Id, events: &[Event]) -> Result<()> {
        self.put_history_stored(id, links::documents(events)?).await
    }

    async fn put_history_stored(&self, id: Id, events: Vec<Document<Event>>) -> Result<()> {
        let work = move |db: &rusqlite::Transaction<'_>| {
            events.iter().try_for_each(|event| rows::record(db, id, event))
        };
        self.db.write("INSERT link_history", work).await
    }

    async fn reservation(&self, name: &str) -> Result<Option<Reservation>> {
        let name = name.to_owned();
        self.db.read("SELECT reservations", move |db| reservation(db, &name)).await
    }

    async fn reserve(&self, name: &str, replacing: Option<Id>, wanted: &Reservation) -> Result<Reservation> {
        let (name, wanted) = (name.to_owned(), wanted.clone());
        self.db
            .write("INSERT reservations", move |db| {
                if let Some(held) = reservation(db, &name)?.filter(|held| Some(held.link.id) != replacing) {
                    return Ok(held);
                }
                let now = UnixMillis::now();
                // Each reservation clears more lapsed ones than it adds, so the table needs no sweeper.
                db.prepare_cached(
                    "DELETE FROM reservations WHERE rowid IN (SELECT rowid FROM reservations WHERE expires_at <= ? LIMIT 8)",
                )?
                .execute([now.0])?;
                db.prepare_cached("REPLACE INTO reservations VALUES (?, ?, ?)")?
                    .execute(params![name, (now + RESERVATION_LIFETIME).0, serde_json::to_string(&wanted)?])?;
                Ok(wanted)
            })
            .await
    }
}

fn reservation(db: &Connection, name: &str) -> Result<Option<Reservation>> {
    let select = "SELECT reservation FROM reservations WHERE name = ? AND expires_at > ?";
    Ok(documents(db, select, params![name, UnixMillis::now().0])?.pop())
}

/// Runs a query whose one column is JSON.
fn documents<T: Readable>(db: &Connection, select: &str, values: impl Params) -> Result<Vec<T>> {
    texts(db, select, values)?.iter().map(|text| document::decode(text)).collect()
}

fn texts(db: &Connection, select: &str, values: impl Params) -> Result<Vec<String>> {
    Ok(db.prepare_cached(select)?.query_map(values, |row| row.get(0))?.collect::<Result<_, _>>()?)
}
