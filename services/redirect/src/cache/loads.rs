//! Reads from the store. Visitors who ask one question share one read, unless the link has changed since it began.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use firn_core::LinkKey;
use firn_core::error::causes;
use firn_store::StoreError;
use foldhash::fast::RandomState;
use parking_lot::Mutex;
use tokio::sync::watch;
use tracing::Instrument;

use super::stamps::Stamp;
use super::{ABSENCE_LIFETIME, Answer, Cache, Cached, Freshness, Key, Question, Unavailable};

const DEADLINE: Duration = Duration::from_secs(5);
/// How long a read may hold up visitors who could be answered from a stale entry.
const PATIENCE: Duration = Duration::from_millis(500);
/// After a failure they are not held up at all, for this long.
const WARY_FOR: Duration = Duration::from_secs(1);
/// Beyond this many reads, a code that is not cached gets 503 at once.
pub(super) const MAX_LOADS: usize = 1024;
/// Cached links have room of their own, so that a scan cannot keep them stale.
const MAX_RELOADS: usize = 1024;

#[derive(Default)]
pub struct Loads(Mutex<State>);

#[derive(Default)]
struct State {
    running: HashMap<(Key, Stamp), Load, RandomState>,
    /// How many of them are for a cached link.
    reloads: usize,
    failed_at: Option<Instant>,
    warned_at: Option<Instant>,
}

#[derive(Clone)]
struct Load {
    began: Instant,
    /// Closed without an answer if the read fails.
    answer: watch::Receiver<Option<Answer>>,
}

/// Takes a load off the list however its task ends.
struct Running {
    cache: Arc<Cache>,
    name: (Key, Stamp),
    is_reload: bool,
}

impl Drop for Running {
    fn drop(&mut self) {
        let mut state = self.cache.loads.0.lock();
        state.running.remove(&self.name);
        state.reloads -= usize::from(self.is_reload);
    }
}

impl Cache {
    /// With `has_stale_link` it gives up early, and the read goes on for later visitors.
    pub(super) async fn load(
        self: &Arc<Self>,
        question: Question,
        link: LinkKey,
        key: Key,
        has_stale_link: bool,
    ) -> Result<Answer, Unavailable> {
        let (now, name) = (Instant::now(), (key, self.stamps.take(&link)));
        let (mut load, sender, is_wary) = {
            let mut state = self.loads.0.lock();
            let is_wary = state.failed_at.is_some_and(|failure| now < failure + WARY_FOR);
            let is_full = if has_stale_link {
                state.reloads >= MAX_RELOADS
            } else {
                state.running.len() - state.reloads >= MAX_LOADS
            };
            match state.running.get(&name) {
                Some(load) => (load.clone(), None, is_wary),
                None if is_full => return Err(Unavailable),
                None => {
                    let (sender, answer) = watch::channel(None);
                    let load = Load { began: now, answer };
                    state.running.insert(name.clone(), load.clone());
                    state.reloads += usize::from(has_stale_link);
                    (load, Some(sender), is_wary)
                }
            }
        };
        if let Some(sender) = sender {
            // The worker owns this task: handing it to another thread would cost more than the read.
            let running = Running { cache: self.clone(), name, is_reload: has_stale_link };
            tokio::spawn(running.read(question, link, now, sender).in_current_span());
        }
        let answered = async { load.answer.wait_for(Option::is_some).await.ok()?.clone() };
        let answer = match (has_stale_link, is_wary) {
            (false, _) => answered.await,
            (true, false) => {
                tokio::time::timeout_at((load.began + PATIENCE).into(), answered).await.ok().flatten()
            }
            (true, true) => None,
        };
        answer.ok_or(Unavailable)
    }
}

impl Running {
    async fn read(
        self,
        question: Question,
        link: LinkKey,
        began: Instant,
        to: watch::Sender<Option<Answer>>,
    ) {
        let (cache, (key, stamp)) = (&self.cache, &self.name);
        let read = tokio::time::timeout(DEADLINE, cache.source.ask(question, &link)).await;
        // Links that were loaded together should not all lapse together.
        let fresh_for = |lifetime: Duration| Freshness {
            stamp: *stamp,
            until: began + lifetime.mul_f32(rand::random_range(0.8..1.0)),
        };
        let answer = match read.unwrap_or_else(|late| Err(StoreError::NotSent(late.into()))) {
            Ok(Some(link)) => {
                Answer::Link(Arc::new(Cached::new(key.clone(), link, fresh_for(cache.lifetime))))
            }
            Ok(None) => Answer::Absent(fresh_for(ABSENCE_LIFETIME)),
            Err(error) => return cache.loads.note_failure(&error),
        };
        cache.remember(key, &answer);
        to.send_replace(Some(answer));
    }
}

impl Loads {
    fn note_failure(&self, error: &StoreError) {
        let (now, mut state) = (Instant::now(), self.0.lock());
        // One unreadable link says nothing about the others.
        if !matches!(error, StoreError::Corrupt(_)) {
            state.failed_at = Some(now);
        }
        if state.warned_at.is_none_or(|warning| now > warning + DEADLINE) {
            state.warned_at = Some(now);
            drop(state);
            tracing::warn!(error = causes(error), "cannot read a link; cached links go on redirecting");
        }
    }
}
