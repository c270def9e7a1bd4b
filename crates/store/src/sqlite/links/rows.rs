//! Writes a link's row together with its index entries.

use firn_core::link::Origin;
use firn_core::{Code, Domain, Id, Link};
use rusqlite::{Connection, OptionalExtension, Statement, params};

use super::terms;
use crate::document::{self, Document};
use crate::links::{Claim, Event, url_hash};
use crate::{Result, Swap};

const COUNT_BITS: u32 = 16;
pub(super) const SELECT_BY_CODE: &str = "SELECT link FROM links WHERE domain = ? AND code = ?";

/// A link and what is derived from it, worked out before the writer's turn.
pub(super) struct Row {
    link: Document<Link>,
    terms: String,
}

impl Row {
    pub(super) fn of(link: Document<Link>) -> Self {
        Self { terms: terms::of_link(link.value()), link }
    }
}

pub(super) fn get_with(select: &mut Statement<'_>, domain: &Domain, code: &Code) -> Result<Option<Link>> {
    let mut rows = select.query([domain.as_stored(), code.as_str()])?;
    let Some(row) = rows.next()? else { return Ok(None) };
    document::decode(row.get_ref(0)?.as_str().map_err(rusqlite::Error::from)?).map(Some)
}

pub(super) fn insert_all(db: &Connection, rows: &[Row]) -> Result<Vec<Claim>> {
    let mut insert = db.prepare_cached(
        "INSERT INTO links VALUES (?, ?, ?, ?, ?, ?, ?) ON CONFLICT (domain, code) DO NOTHING",
    )?;
    let mut claims = Vec::with_capacity(rows.len());
    let mut added = Vec::with_capacity(rows.len());
    for row in rows {
        let link = row.link.value();
        let position = free_position(db, link)?;
        let folded = (link.origin == Origin::Chosen).then(|| link.code.folded());
        let (domain, code) = (link.domain.as_stored(), link.code.as_str());
        if insert.execute(params![
            position,
            link.id.signed(),
            domain,
            code,
            folded,
            url_hash(&link.url),
            row.link.text()
        ])? > 0
        {
            added.push((position, row));
            claims.push(Claim::Won);
        } else {
            let holder = get_with(&mut *db.prepare_cached(SELECT_BY_CODE)?, &link.domain, &link.code)?;
            claims.push(holder.map_or(Claim::Won, |holder| Claim::against(link, holder)));
        }
    }
    // FTS5 flushes its buffer whenever a row ID goes down.
    added.sort_unstable_by_key(|(position, _)| *position);
    for (position, row) in added {
        index(db, position, row.link.value(), &row.terms)?;
    }
    Ok(claims)
}

fn free_position(db: &Connection, link: &Link) -> Result<i64> {
    let mut last_in = db.prepare_cached("SELECT max(position) FROM links WHERE position BETWEEN ? AND ?")?;
    let mut first = link.created_at.0.clamp(0, (i64::MAX >> COUNT_BITS) - 1_000_000) << COUNT_BITS;
    loop {
        let end = first + (1 << COUNT_BITS) - 1;
        match last_in.query_row([first, end], |row| row.get::<_, Option<i64>>(0))? {
            None => return Ok(first),
            Some(last) if last < end => return Ok(last + 1),
            // An import can give very many links one date. They spill into the next millisecond.
            Some(_) => first = end + 1,
        }
    }
}

pub(super) fn replace(db: &Connection, old: &Link, new: &Link, event: &Document<Event>) -> Result<Swap> {
    let Some((position, stored)) = unindex_if_current(db, old)? else { return Ok(Swap::Stale) };
    db.prepare_cached("UPDATE links SET url_hash = ?, link = ? WHERE position = ?")?.execute(params![
        url_hash(&new.url),
        stored.edited(new)?,
        position
    ])?;
    record(db, old.id, event)?;
    index(db, position, new, &terms::of_link(new))?;
    Ok(Swap::Done)
}

pub(super) fn record(db: &Connection, id: Id, event: &Document<Event>) -> Result<()> {
    db.prepare_cached("REPLACE INTO link_history VALUES (?, ?, ?)")?.execute(params![
        id.signed(),
        event.value().version,
        event.text()
    ])?;
    Ok(())
}

pub(super) fn purge(db: &Connection, link: &Link) -> Result<Swap> {
    let Some((position, _)) = unindex_if_current(db, link)? else { return Ok(Swap::Stale) };
    db.execute("DELETE FROM links WHERE position = ?", [position])?;
    db.execute("INSERT OR IGNORE INTO purged_links VALUES (?)", [link.id.signed()])?;
    db.execute("DELETE FROM link_history WHERE link = ?", [link.id.signed()])?;
    Ok(Swap::Done)
}

fn index(db: &Connection, position: i64, link: &Link, terms: &str) -> Result<()> {
    if link.deleted {
        for tag in link.indexed_tags() {
            db.prepare_cached("INSERT OR IGNORE INTO deleted_link_tags VALUES (?, ?, ?)")?
                .execute(params![tag, link.id.signed(), link.domain.as_stored()])?;
        }
        return Ok(());
    }
    for tag in link.indexed_tags() {
        db.prepare_cached("INSERT OR IGNORE INTO link_tags VALUES (?, ?, ?, ?)")?.execute(params![
            tag,
            position,
            link.id.signed(),
            link.domain.as_stored()
        ])?;
    }
    db.prepare_cached("INSERT INTO link_terms (rowid, terms) VALUES (?, ?)")?
        .execute(params![position, terms])?;
    Ok(())
}

/// Adds what schema version 1 did not index: the tags of tombstones, words without their accents, and the words of
/// rules and fallbacks. The terms that a link loses by this stay, and only propose it in vain.
pub(in crate::sqlite) fn index_for_version_2(db: &Connection) -> Result<()> {
    let mut select = db.prepare(
        r#"SELECT position, link FROM links WHERE link GLOB '*[^ -~]*' OR link GLOB '*%[C-Fc-f]*'
           OR instr(link, '"rules"') OR instr(link, '"fallback_url"') OR instr(link, '"deleted"')"#,
    )?;
    let mut rows = select.query([])?;
    while let Some(row) = rows.next()? {
        if let Some(link) = document::decode_or_skip::<Link>(&row.get::<_, String>(1)?) {
            index(db, row.get(0)?, &link, &terms::of_link(&link))?;
        }
    }
    Ok(())
}

/// Takes the stored link out of the indexes and answers with it and its position, if it has the ID and version of
/// `expected`.
fn unindex_if_current(db: &Connection, expected: &Link) -> Result<Option<(i64, Document<Link>)>> {
    let found: Option<(i64, String)> = db
        .prepare_cached("SELECT position, link FROM links WHERE id = ?")?
        .query_row([expected.id.signed()], |row| row.try_into())
        .optional()?;
    let Some((position, json)) = found else { return Ok(None) };
    let document = Document::<Link>::read(json)?;
    let stored = document.value();
    if stored.version != expected.version {
        return Ok(None);
    }
    if stored.deleted {
        for tag in stored.indexed_tags() {
            db.prepare_cached("DELETE FROM deleted_link_tags WHERE tag = ? AND id = ?")?
                .execute(params![tag, stored.id.signed()])?;
        }
    } else {
        for tag in stored.indexed_tags() {
            db.prepare_cached("DELETE FROM link_tags WHERE tag = ? AND position = ?")?
                .execute(params![tag, position])?;
        }
        db.prepare_cached("INSERT INTO link_terms (link_terms, rowid, terms) VALUES ('delete', ?, ?)")?
            .execute(params![position, terms::of_link(stored)])?;
    }
    Ok(Some((position, document)))
}
