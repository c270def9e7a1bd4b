//! What the referee has been told.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};

use parking_lot::Mutex;

#[derive(Default)]
pub struct Ledger {
    /// Each round has links of its own to visit, so that one round's slack cannot hide another's mistake.
    pub rounds: Mutex<Vec<Arc<Visited>>>,
    /// Every ID that was handed out, a link's too.
    pub ids: Mutex<Vec<String>>,
    /// Every acknowledged creation.
    pub links: Mutex<Vec<Written>>,
    /// For each acknowledged edit and deletion, the link's ID and its new destination.
    pub changes: Mutex<Vec<(String, Option<String>)>>,
    /// Visits that did not get their redirect, for whatever reason.
    pub failed_visits: AtomicU64,
    pub broken: Mutex<Vec<String>>,
    is_closed: AtomicBool,
}

pub struct Visited {
    pub links: Vec<Tally>,
    /// How many of the round's clicks a disk fault is known to have cost.
    pub explained: AtomicU64,
}

#[derive(Default)]
pub struct Tally {
    pub code: String,
    pub url: String,
    pub answered: AtomicU64,
    /// Each visit has a mark of its own, which is its place here.
    pub visits: Mutex<Vec<Fate>>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Fate {
    /// It may have reached Firn, and got no answer from it.
    InDoubt,
    Answered,
}

impl Tally {
    /// Answers with the mark of a visit that is about to be sent.
    pub fn begin_visit(&self) -> usize {
        let mut visits = self.visits.lock();
        visits.push(Fate::InDoubt);
        visits.len() - 1
    }

    pub fn note_answer(&self, mark: usize) {
        self.visits.lock()[mark] = Fate::Answered;
        self.answered.fetch_add(1, Relaxed);
    }
}

#[derive(Clone)]
pub struct Written {
    pub id: String,
    pub code: String,
    /// The last acknowledged destination, and then one that a later request in doubt may have set. `None` is deleted.
    pub possible: Vec<Option<String>>,
}

impl Ledger {
    pub fn round(&self) -> Arc<Visited> {
        self.rounds.lock().last().expect("the first round is opened before the load").clone()
    }

    pub fn answered(&self) -> u64 {
        self.rounds.lock().iter().flat_map(|round| &round.links).map(|link| link.answered.load(Relaxed)).sum()
    }

    pub fn broke(&self, promise: String) {
        let mut broken = self.broken.lock();
        // Every visit to a link would report the same fault.
        if !broken.contains(&promise) {
            broken.push(promise);
        }
    }

    /// Ends the load.
    pub fn close(&self) {
        self.is_closed.store(true, Relaxed);
    }

    pub fn is_open(&self) -> bool {
        !self.is_closed.load(Relaxed)
    }
}
