//! Lists. A page walks one index, newest first, for a bounded stretch, so its cost does not grow with the table.

use firn_core::{Link, Workspace};
use rusqlite::types::Value;
use rusqlite::{Connection, OptionalExtension, params};

use super::terms;
use crate::links::{Cursor, LinkPage, LinkQuery, Only, Within, url_hash};
use crate::{Result, document};

/// How many proposed links a page may turn down before it hands back a cursor.
const MAX_PASSED_OVER: usize = 20_000;

pub(super) fn page(db: &Connection, within: &Within, query: &LinkQuery) -> Result<LinkPage> {
    let (select, value) = narrowest_index(within, query);
    let mut select = db.prepare_cached(select)?;
    let mut rows = select.query(params![
        value,
        within.workspace.as_str(),
        query.cursor.map_or(i64::MAX, |cursor| cursor.0)
    ])?;
    let mut page = LinkPage::default();
    let (mut covered, mut passed_over) = (None, 0);
    while let Some(row) = rows.next()? {
        let link = document::decode_or_skip::<Link>(&row.get::<_, String>(1)?)
            .filter(|link| within.admits(link) && query.admits(link));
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

/// The statement takes the value, the workspace and the cursor.
fn narrowest_index(within: &Within, query: &LinkQuery) -> (&'static str, Value) {
    let workspace = &within.workspace;
    let domain = if let Some([domain]) = query.domains.as_deref() {
        Some(domain.as_stored().to_owned())
    } else {
        None
    };
    if within.only == Some(Only::Deleted) {
        let select = r#"SELECT position, link FROM links INDEXED BY deleted_links
                        WHERE instr(link, '"deleted"') AND workspace = ?2 AND position < ?3 ORDER BY position DESC"#;
        (select, Value::Null)
    } else if within.only == Some(Only::Dead) {
        let select = r#"SELECT position, link FROM links INDEXED BY dead_links
                        WHERE instr(link, '"dead_destinations"') AND workspace = ?2 AND position < ?3
                        ORDER BY position DESC"#;
        (select, Value::Null)
    } else if let Some(url) = &query.url {
        let select = "SELECT position, link FROM links INDEXED BY links_by_url
                      WHERE url_hash = ?1 AND workspace = ?2 AND position < ?3 ORDER BY position DESC";
        (select, url_hash(url).into())
    } else if let Some(terms) = query.search.as_ref().and_then(|search| terms::of_search(workspace, search)) {
        let select = "SELECT position, link FROM link_terms CROSS JOIN links ON position = link_terms.rowid
                      WHERE link_terms MATCH ?1 AND link_terms.rowid < ?3 ORDER BY link_terms.rowid DESC";
        (select, terms.into())
    } else if let Some(owner) = within.owner {
        let select = "SELECT position, link FROM links INDEXED BY links_by_owner
                      WHERE owner = ?1 AND workspace = ?2 AND position < ?3 ORDER BY position DESC";
        (select, owner.to_string().into())
    } else if let Some(tag) = &query.tag {
        let select = "SELECT position, link FROM link_tags CROSS JOIN links USING (position)
                      WHERE tag = ?1 AND link_tags.position < ?3 ORDER BY link_tags.position DESC";
        (select, workspace.index_tag(tag).into())
    } else if domain.is_none() {
        let select = "SELECT position, link FROM links INDEXED BY links_by_workspace
                      WHERE workspace = ?2 AND position < ?3 ORDER BY position DESC";
        (select, Value::Null)
    } else if workspace.is_default() {
        let select = "SELECT position, link FROM links INDEXED BY links_by_domain
                      WHERE domain = ?1 AND position < ?3 ORDER BY position DESC";
        (select, domain.into())
    } else {
        let select = "SELECT position, link FROM links INDEXED BY links_by_part
                      WHERE domain = ?1 AND workspace = ?2 AND workspace <> 'default' AND position < ?3
                      ORDER BY position DESC";
        (select, domain.into())
    }
}

/// `domains` is a JSON array. Each tag is one seek, however many links carry it.
pub(super) fn tags(
    db: &Connection,
    workspace: &Workspace,
    domains: Option<&str>,
    after: &str,
    limit: usize,
) -> Result<Vec<String>> {
    let mut next = db.prepare_cached(
        "SELECT tag FROM link_tags WHERE tag > ?1 AND (?2 IS NULL OR domain IN (SELECT value FROM json_each(?2)))
         ORDER BY tag LIMIT 1",
    )?;
    let (mut tags, mut after) = (Vec::new(), workspace.index_tag(after));
    while tags.len() < limit
        && let Some(indexed) =
            next.query_row(params![after, domains], |row| row.get::<_, String>(0)).optional()?
        && let Some(tag) = workspace.tag_of(&indexed)
    {
        tags.push(tag.to_owned());
        after = indexed;
    }
    Ok(tags)
}
