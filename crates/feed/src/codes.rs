//! The codes of the links that clicks name. A stream of clicks names the same links again and again, so they are remembered.

use std::sync::Arc;
use std::time::{Duration, Instant};

use firn_core::stats::Block;
use firn_core::{Code, Id, Workspace};
use firn_store::StoreError;
use firn_store::links::LinkStore;
use parking_lot::Mutex;

/// A link can move to another workspace, or show another of its codes. The code that it showed before still works.
const REMEMBERED_FOR: Duration = Duration::from_secs(600);
const MAX_REMEMBERED: usize = 200_000;
const LINKS_A_READ: usize = 500;

struct KnownLink {
    code: Code,
    workspace: Workspace,
}

/// Without those that were purged, or have left the workspace.
pub type KnownLinks = foldhash::HashMap<Id, Code>;

pub struct Codes {
    links: Arc<dyn LinkStore>,
    remembered: Mutex<(Instant, foldhash::HashMap<Id, KnownLink>)>,
}

impl Codes {
    pub fn new(links: Arc<dyn LinkStore>) -> Self {
        Self { links, remembered: Mutex::new((Instant::now(), Default::default())) }
    }

    pub async fn of(&self, clicks: &Block, workspace: &Workspace) -> Result<KnownLinks, StoreError> {
        let mut ids: Vec<_> =
            clicks.rows.iter().map(|row| row.link).collect::<foldhash::HashSet<_>>().into_iter().collect();
        let mut codes = KnownLinks::default();
        let mut note = |id, link: &KnownLink| {
            codes.extend((link.workspace == *workspace).then(|| (id, link.code.clone())))
        };
        {
            let (since, known) = &mut *self.remembered.lock();
            if since.elapsed() > REMEMBERED_FOR || known.len() > MAX_REMEMBERED {
                (*since, *known) = (Instant::now(), Default::default());
            }
            ids.retain(|id| known.get(id).map(|link| note(*id, link)).is_none());
        }
        ids.sort_unstable();
        for ids in ids.chunks(LINKS_A_READ) {
            for link in self.links.get_by_ids(ids).await? {
                let known = KnownLink { code: link.shown_code().clone(), workspace: link.workspace };
                note(link.id, &known);
                self.remembered.lock().1.insert(link.id, known);
            }
        }
        Ok(codes)
    }
}
