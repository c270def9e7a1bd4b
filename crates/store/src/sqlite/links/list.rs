//! Lists. A page walks one index, newest first, for a bounded stretch, so its cost does not grow with the table.

use firn_core::Link;
use rusqlite::types::Value;
use rusqlite::{Connection, OptionalExtension, params};

use super::terms;
use crate::links::{Cursor, LinkPage, LinkQuery, url_hash};
use crate::{Result, document};

/// How many proposed links a page may turn down before it hands back a cursor.
const MAX_PASSED_OVER: usize = 20_000;

pub(super) fn page(db: &Connection, query: &LinkQuery) -> Result<LinkPage> {
    let (select, value) = narrowest_index(query);
    let mut select = db.prepare_cached(select)?;
    let mut rows = select.query(params![value, query.cursor.map_or(i64::MAX, |cursor| cursor.0)])?;
    let mut page = LinkPage::default();
    let (mut covered, mut passed_over) = (None, 0);
    while let Some(row) = rows.next()? {
        let link =
            document::decode_or_skip::<Link>(&row.get::<_, String>(1)?).filter(|link| query.admits(link));
        if (link.is_some() && page.links.len() == query.limit) || passed_over == MAX_PASSED_OVER {
            page.next = covered;
            break;
        }
        covered = Some(Cursor(row.get(0)?, 0));
        match link {
            Some(link) => page.links.push(link),
            None => passed_over += 1,
        }
    }
    Ok(page)
}

pub(super) fn stored(
    db: &Connection,
    cursor: Option<Cursor>,
    limit: usize,
) -> Result<(Vec<String>, Option<Cursor>)> {
    let mut select = db.prepare_cached(
        "SELECT position, link FROM links WHERE position < ? ORDER BY position DESC LIMIT ?",
    )?;
    let rows = select.query_map([cursor.map_or(i64::MAX, |cursor| cursor.0), limit as i64], |row| {
        Ok((row.get::<_, i64>(0)?, row.get::<_, String>(1)?))
    })?;
    let (positions, texts): (Vec<i64>, Vec<String>) = rows.collect::<Result<_, _>>()?;
    let next = positions.last().filter(|_| texts.len() == limit).map(|&last| Cursor(last, 0));
    Ok((texts, next))
}

fn narrowest_index(query: &LinkQuery) -> (&'static str, Value) {
    if let Some(url) = &query.url {
        let select = "SELECT position, link FROM links INDEXED BY links_by_url
                      WHERE url_hash = ?1 AND position < ?2 ORDER BY position DESC";
        (select, url_hash(url).into())
    } else if let Some(terms) = query.search.as_ref().and_then(terms::of_search) {
        let select = "SELECT position, link FROM link_terms CROSS JOIN links ON position = link_terms.rowid
                      WHERE link_terms MATCH ?1 AND link_terms.rowid < ?2 ORDER BY link_terms.rowid DESC";
        (select, terms.into())
    } else if let Some(tag) = &query.tag {
        let select = "SELECT position, link FROM link_tags CROSS JOIN links USING (position)
                      WHERE tag = ?1 AND link_tags.position < ?2 ORDER BY link_tags.position DESC";
        (select, tag.clone().into())
    } else if let Some([domain]) = query.domains.as_deref() {
        let select = "SELECT position, link FROM links INDEXED BY links_by_domain
                      WHERE domain = ?1 AND position < ?2 ORDER BY position DESC";
        (select, domain.as_stored().to_owned().into())
    } else {
        ("SELECT position, link FROM links WHERE position < ?2 ORDER BY position DESC", Value::Null)
    }
}

/// `domains` is a JSON array. Each tag is one seek, however many links carry it.
pub(super) fn tags(
    db: &Connection,
    domains: Option<&str>,
    mut after: String,
    limit: usize,
) -> Result<Vec<String>> {
    let mut next = db.prepare_cached(
        "SELECT tag FROM link_tags WHERE tag > ?1 AND (?2 IS NULL OR domain IN (SELECT value FROM json_each(?2)))
         ORDER BY tag LIMIT 1",
    )?;
    let mut tags = Vec::new();
    while tags.len() < limit
        && let Some(tag) =
            next.query_row(params![after, domains], |row| row.get::<_, String>(0)).optional()?
    {
        after.clone_from(&tag);
        tags.push(tag);
    }
    Ok(tags)
}
