//! A link of its own for each row of a sheet. A row is known by a digest of its cells, under which its link's ID and code
//! are stored before the link is. So a second run, even at the same time, finds or finishes that same link.

use std::collections::{HashMap, HashSet};

use firn_access::{Action, Actor};
use firn_core::code::Strategy;
use firn_core::link::Origin;
use firn_core::{Code, Domain, Id, Link, LinkKey, UnixMillis};
use firn_import::sheet::{Row, Sheet};
use firn_store::links::{Claim, SheetRow};
use futures_util::{StreamExt, TryStreamExt, stream};
use serde_json::json;
use sha2::{Digest, Sha256};

use super::fields::Hashed;
use super::{LinkError, LinkFields, Links, MAX_COLLISIONS, Placement, later_field};
use crate::codes::CodeKind;
use crate::error::{Failure, Invalid, domain_named};

const ROWS_A_WRITE: usize = 500;
const ROWS_AT_ONCE: usize = 32;

pub(crate) enum Shortened {
    Created(LinkKey),
    Existing(LinkKey),
    Refused(String),
}

/// What all of a sheet's links share.
pub(crate) struct Pattern<'a> {
    actor: &'a Actor,
    domain: Domain,
    kind: CodeKind,
    /// Without `url`.
    fields: Hashed,
    /// For every row, in place of a column.
    pub url: Option<String>,
}

/// A row whose link is not known to be stored.
struct Pending {
    place: usize,
    digest: String,
    link: Link,
}

impl Pattern<'_> {
    /// It is stored, so it can never change.
    fn essence(&self, row: &Row, link: &Link) -> [u8; 32] {
        let whose = (&link.workspace, self.actor.links().owner, &link.domain);
        Sha256::digest(json!([whose, link.url, link.tags, row.identity()]).to_string()).into()
    }
}

impl Links {
    /// Refuses what would be wrong with every row.
    pub(crate) async fn pattern<'a>(
        &self,
        actor: &'a Actor,
        placement: Placement,
        mut fields: LinkFields,
    ) -> Result<Pattern<'a>, LinkError> {
        let single = [
            ("code", placement.code.is_some()),
            ("reuse", placement.reuse == Some(true)),
            ("password", fields.password.value().is_some()),
        ];
        if let Some((field, _)) = single.into_iter().find(|(_, is_given)| *is_given) {
            return Err(Invalid::new(field, "this is for a single link, and not for a sheet").into());
        }
        let named = placement.domain.as_deref();
        let domain =
            domain_named::<LinkError>(&self.directory, (actor, Action::ReadLinks), "domain", named).await?;
        let unless_told =
            if fields.is_guarded() { CodeKind::Unguessable } else { CodeKind::By(Strategy::Random) };
        let (kind, url) =
            (placement.strategy.map_or(unless_told, CodeKind::By), std::mem::take(&mut fields.url));
        let pattern =
            Pattern { actor, domain, kind, url: url.value().cloned(), fields: fields.hashed(actor).await? };
        let sample = self.link_for(&pattern, pattern.url.as_deref().unwrap_or("https://sample.invalid/"))?;
        self.check_upgrade(later_field(&sample)).await.map(|()| pattern)
    }

    /// One outcome for each of the sheet's open rows.
    pub(crate) async fn shorten_sheet(
        &self,
        pattern: &Pattern<'_>,
        sheet: &Sheet,
    ) -> Result<Vec<Shortened>, LinkError> {
        let (rows, filled_in): (Vec<_>, HashSet<_>) =
            (sheet.open_rows().collect(), sheet.short_urls().collect());
        let mut outcomes =
            Vec::from_iter(rows.iter().map(|_| Shortened::Refused(Failure::NoFreeCode.to_string())));
        let (mut places, mut copies) = (Vec::from_iter(0..rows.len()), HashMap::<[u8; 32], u32>::new());
        while !places.is_empty() {
            for some in places.chunks(ROWS_A_WRITE) {
                let mut pending = Vec::new();
                for &place in some {
                    let url = rows[place].url.as_ref().map(|own| pattern.url.as_ref().unwrap_or(own));
                    match url.map(|url| self.link_for(pattern, url)) {
                        Err(cause) => outcomes[place] = Shortened::Refused(cause.clone()),
                        Ok(Err(LinkError::Invalid(invalid))) => {
                            outcomes[place] = Shortened::Refused(invalid.to_string())
                        }
                        Ok(link) => {
                            let link = link?;
                            let essence = pattern.essence(rows[place], &link);
                            // Rows that are alike get a link each.
                            let copy = copies.entry(essence).and_modify(|copy| *copy += 1).or_default();
                            pending.push(Pending {
                                place,
                                digest: format!("{}-{copy}", hex::encode(&essence[..16])),
                                link,
                            });
                        }
                    }
                }
                self.store_rows(pattern, pending, &mut outcomes).await?;
                // Reading URLs takes a while, on a thread that may answer redirects too.
                tokio::task::yield_now().await;
            }
            // A like row has that link filled in, so this one goes on to the next.
            places.retain(|&place| matches!(&outcomes[place], Shortened::Existing(key) if filled_in.contains(&*self.directory.short_url(key))));
        }
        Ok(outcomes)
    }

    /// It is admitted, and lacks its ID and its code.
    fn link_for(&self, pattern: &Pattern<'_>, url: &str) -> Result<Link, LinkError> {
        let key = LinkKey { domain: pattern.domain.clone(), code: Code::from_stored("~") };
        let url = self.destinations.parse("url", url)?;
        let mut link = Link::new(Id::from_bits(0), key, Origin::Generated, url, UnixMillis::now());
        self.apply(&pattern.fields, &mut link)?;
        self.admit(pattern.actor, &mut link).map(|()| link)
    }

    async fn store_rows(
        &self,
        pattern: &Pattern<'_>,
        mut rows: Vec<Pending>,
        outcomes: &mut [Shortened],
    ) -> Result<(), LinkError> {
        for collisions in 0..MAX_COLLISIONS {
            let placed =
                stream::iter(rows).map(|row| self.place(pattern, row, collisions)).buffered(ROWS_AT_ONCE);
            let mut missing = Vec::new();
            for (row, stored) in placed.try_collect::<Vec<_>>().await? {
                outcomes[row.place] = match stored {
                    Some(link) if link.deleted => Shortened::Refused(format!(
                        "this row's link {} was deleted; restore it, or purge it to get a new one",
                        link.shown_code()
                    )),
                    Some(link) => Shortened::Existing(link.shown_key()),
                    None => {
                        missing.push(row);
                        continue;
                    }
                };
            }
            if missing.is_empty() {
                break;
            }
            let claims =
                self.insert_all(pattern.actor, missing.iter().map(|row| row.link.clone()).collect()).await?;
            let (won, lost): (Vec<_>, Vec<_>) =
                missing.into_iter().zip(claims).partition(|(_, claim)| *claim == Claim::Won);
            won.into_iter().for_each(|(row, _)| outcomes[row.place] = Shortened::Created(row.link.key()));
            rows = lost.into_iter().map(|(row, _)| row).collect();
        }
        Ok(())
    }

    /// Gives the row's link the ID and the code that are on record for it. Also answers with that link, if it is stored.
    async fn place(
        &self,
        pattern: &Pattern<'_>,
        mut row: Pending,
        collisions: u32,
    ) -> Result<(Pending, Option<Link>), LinkError> {
        let (registry, links) = (&self.store.registry, &self.store.links);
        loop {
            let known = registry.get::<SheetRow>(&row.digest).await?;
            if let Some(SheetRow { link: id, code, created_at, .. }) =
                known.as_ref().map(|known| known.record.clone())
            {
                (row.link.id, row.link.code, row.link.created_at, row.link.updated_at) =
                    (id, code, created_at, created_at);
                match links.get_current(&row.link.key()).await? {
                    Some(link) if link.id == id && pattern.actor.links().admits(&link) => {
                        return Ok((row, Some(link)));
                    }
                    None if !links.was_purged(id).await? => return Ok((row, None)),
                    _ => {}
                }
            }
            let id = self.minter.mint().await?;
            let (code, created_at) =
                (self.codes.generate(pattern.kind, id, collisions).await?, UnixMillis::now());
            let record = SheetRow { digest: row.digest.clone(), link: id, code, created_at };
            if registry.put(known.map(|known| known.revision), &record).await? == firn_store::Swap::Done {
                (row.link.id, row.link.code, row.link.created_at, row.link.updated_at) =
                    (id, record.code, created_at, created_at);
                return Ok((row, None));
            }
        }
    }
}
