//! A purge is noted in the first shard, whose list of purged links holds for every report. The other shards copy that
//! list, so that each erases its own part of a link's clicks, and a shard that is added later does too.

use std::sync::Arc;

use firn_core::Id;
use firn_core::stats::wire::Reader;

use crate::Result;
use crate::inbox::Note;
use crate::key::{DOMAINS, Family, Scope};
use crate::manifest::Manifest;
use crate::wanted::{Scopes, Wanted};
use crate::worker::Worker;
use crate::writer::Writer;

impl Worker {
    /// In order, those that were purged in `since` or a later epoch.
    pub fn purged_links(&self, manifest: &Manifest, since: i64) -> Result<Vec<Scope>> {
        let mut links = Vec::new();
        self.each_cell(
            &manifest.rollups,
            |_| vec![Wanted::ever(Family::Purged, &Scopes::all())],
            |key, epoch| {
                links.extend((Reader(epoch).number()? as i64 >= since).then_some(key.scope()));
                Ok(())
            },
        )?;
        links.sort_unstable();
        Ok(links)
    }

    /// In order, all that the manifest's runs know as purged.
    pub fn all_purged_links(&self, manifest: &Manifest) -> Result<Arc<[Scope]>> {
        let (known_for, known) = self.state().purged.lock().clone();
        if known_for == manifest.purged_before {
            return Ok(known);
        }
        let purged: Arc<[_]> = self.purged_links(manifest, 0)?.into();
        if !self.may_lack_pages() {
            *self.state().purged.lock() = (manifest.purged_before, purged.clone());
        }
        Ok(purged)
    }

    /// Notes in this shard the purges that `first`, the first shard, has and it lacks.
    pub fn copy_purges(&self, first: &Self, manifest: &Manifest) -> Result<()> {
        if *self.state().purges_copied.lock() == manifest.purged_before {
            return Ok(());
        }
        let (all, own) = (first.all_purged_links(manifest)?, self.all_purged_links(&self.manifest()?)?);
        // A note's domain is only for imported clicks, which no other shard has.
        let note = |&link| Note { link: Id::from_bits(link), domain: DOMAINS.0, imported_clicks: None };
        let lacking: Vec<_> = all.iter().filter(|link| own.binary_search(link).is_err()).map(note).collect();
        self.wait(Writer { tables: self.tables.clone(), caches: &self.caches }.put_notes(&lacking))?;
        *self.state().purges_copied.lock() = manifest.purged_before;
        Ok(())
    }
}
