//! What each HTTP worker has of its own, so that a visit takes no shared lock.

use std::cell::RefCell;
use std::sync::Arc;

use crate::Shared;
use crate::cache::Front;
use crate::journal::Writer;
use crate::metrics::Tally;

pub struct Worker {
    pub shared: Arc<Shared>,
    pub journal: Writer,
    pub tally: Tally,
    pub front: RefCell<Front>,
}

impl Worker {
    pub fn new(shared: Arc<Shared>) -> Self {
        Self {
            journal: shared.journal.writer(),
            tally: shared.metrics.tally(shared.settings.trace_redirects),
            front: RefCell::new(Front::new(shared.cache.clone())),
            shared,
        }
    }
}
