//! How the cache learns that links have changed.

use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::SeqCst;
use std::task::{Context, Poll, Wake, Waker};

use firn_bus::Change;
use futures_util::StreamExt;
use futures_util::stream::{self, BoxStream};
use parking_lot::Mutex;
use tokio::sync::Notify;
use tokio::sync::broadcast::Receiver;
use tokio::sync::broadcast::error::RecvError;

/// The bus's changes, for anyone to apply. The sender rings the bell before its call returns, so a visit that follows
/// an edit in this process sees the edit, however late a background task would have run.
pub struct Feed {
    changes: Mutex<BoxStream<'static, Change>>,
    bell: Arc<Bell>,
    /// How many rings have been dealt with.
    answered: AtomicU64,
}

struct Bell {
    rings: AtomicU64,
    listener: Notify,
}

impl Wake for Bell {
    fn wake(self: Arc<Self>) {
        self.rings.fetch_add(1, SeqCst);
        self.listener.notify_one();
    }
}

impl Feed {
    pub fn new(receiver: Receiver<Change>) -> Self {
        let changes = stream::unfold(receiver, async |mut receiver| {
            // Tokio's budget would otherwise end a drain early.
            match tokio::task::unconstrained(receiver.recv()).await {
                Ok(change) => Some((change, receiver)),
                Err(RecvError::Lagged(_)) => Some((Change::Missed, receiver)),
                Err(RecvError::Closed) => None,
            }
        });
        Self {
            changes: Mutex::new(changes.fuse().boxed()),
            // The first drain hangs the bell.
            bell: Arc::new(Bell { rings: AtomicU64::new(1), listener: Notify::new() }),
            answered: AtomicU64::new(0),
        }
    }

    pub async fn news(&self) {
        self.bell.listener.notified().await;
    }

    /// Takes no lock unless there is news.
    pub fn drain(&self, mut apply: impl FnMut(Change)) {
        if self.bell.rings.load(SeqCst) == self.answered.load(SeqCst) {
            return;
        }
        let mut changes = self.changes.lock();
        let rings = self.bell.rings.load(SeqCst);
        let waker = Waker::from(self.bell.clone());
        while let Poll::Ready(Some(change)) = changes.poll_next_unpin(&mut Context::from_waker(&waker)) {
            apply(change);
        }
        self.answered.store(rings, SeqCst);
    }
}
