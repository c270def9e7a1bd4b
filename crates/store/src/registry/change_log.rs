//! The change log names the cached records that were last written, so that a process rereads only those.
//!
//! A write and its log entry cannot be one transaction on CQL. So the entry is added as *pending* before the write, and
//! again as done after it. Readers reread the pending ones every time, so a writer's crash hides nothing.

use serde::{Deserialize, Serialize};

use super::{Cached, Record, Registry, Stored};
use crate::{Result, Swap};

const KIND: &str = "change_log";
const NAME: &str = "records";
/// A reader that falls further behind rereads everything.
const ENTRIES_KEPT: usize = 100;

/// How much of the log a reader has seen. The default is nothing.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct LogPosition {
    seen: Option<u64>,
    /// The store's count of them. A record that was read while the region was cut off may be older than the log says.
    stale_reads: u64,
}

/// What may have changed.
pub struct Changes {
    /// `None` is anything.
    entries: Option<Vec<Entry>>,
    /// Ask from here next time, once these are applied.
    pub position: LogPosition,
}

impl Changes {
    /// `None` if any record of this kind may have changed.
    pub fn names<T: Record>(&self) -> Option<Vec<&str>> {
        let entries = self.entries.as_ref()?.iter().filter(|entry| entry.kind == T::KIND);
        Some(entries.map(|entry| entry.name.as_str()).collect())
    }
}

/// Its serde form is stored.
#[derive(Default, Serialize, Deserialize)]
struct Log {
    /// The numbers of the newest entry, and of the newest that was dropped.
    last: u64,
    dropped: u64,
    entries: Vec<Entry>,
}

#[derive(Serialize, Deserialize)]
struct Entry {
    number: u64,
    kind: String,
    name: String,
    is_pending: bool,
}

impl Log {
    /// With `finished`, the entry is done, and replaces the pending one of that number.
    fn add(&mut self, kind: &str, name: &str, finished: Option<u64>) {
        self.entries.retain(|entry| Some(entry.number) != finished);
        self.last += 1;
        let is_pending = finished.is_none();
        self.entries.push(Entry { number: self.last, kind: kind.into(), name: name.into(), is_pending });
        if self.entries.len() > ENTRIES_KEPT {
            self.dropped = self.entries.remove(0).number;
        }
    }

    fn since(mut self, position: LogPosition, stale_reads: u64) -> Changes {
        let seen = position.seen.filter(|_| position.stale_reads == stale_reads);
        let entries = seen.filter(|seen| (self.dropped..=self.last).contains(seen)).map(|seen| {
            self.entries.retain(|entry| entry.is_pending || entry.number > seen);
            self.entries
        });
        Changes { entries, position: LogPosition { seen: Some(self.last), stale_reads } }
    }
}

impl Registry {
    /// Read the records only after this has answered.
    pub async fn changes_since(&self, position: LogPosition) -> Result<Changes> {
        if position.seen.is_none() && self.table.has_older_writers().await? {
            return Ok(Changes { entries: None, position });
        }
        let stale_reads = self.table.stale_reads();
        match self.log().await {
            Ok((log, _)) => Ok(log.since(position, stale_reads)),
            // A process must be able to start in a region that is cut off.
            Err(_) if position.seen.is_none() && self.site().has_several_regions() => {
                Ok(Changes { entries: None, position: LogPosition { seen: Some(u64::MAX), stale_reads } })
            }
            Err(error) => Err(error),
        }
    }

    pub(super) async fn logged_swap<T: Record>(
        &self,
        name: &str,
        old: Option<i64>,
        new: Option<Stored<String>>,
    ) -> Result<Swap> {
        if T::CACHED == Cached::Never || T::CACHED == Cached::OnceUsed && old.is_none() {
            return self.table.swap(T::KIND, name, old, new).await;
        }
        let pending = self.add_to_log(T::KIND, name, None).await?;
        // After an error the write may yet be applied, so its entry stays pending.
        let outcome = self.table.swap(T::KIND, name, old, new).await?;
        // Likewise if this fails.
        let _ = self.add_to_log(T::KIND, name, Some(pending)).await;
        Ok(outcome)
    }

    async fn add_to_log(&self, kind: &str, name: &str, finished: Option<u64>) -> Result<u64> {
        let _turn = self.log_turn.lock().await;
        loop {
            let (mut log, old) = self.log().await?;
            log.add(kind, name, finished);
            let new = Stored { record: serde_json::to_string(&log)?, revision: rand::random() };
            if self.table.swap(KIND, NAME, old, Some(new)).await? == Swap::Done {
                return Ok(log.last);
            }
        }
    }

    /// With its revision.
    async fn log(&self) -> Result<(Log, Option<i64>)> {
        let Some(row) = self.table.get_current(KIND, NAME).await? else { return Ok((Log::default(), None)) };
        // A damaged log must not stop a revocation. One that begins again makes its readers reread everything.
        Ok((serde_json::from_str(&row.record).unwrap_or_default(), Some(row.revision)))
    }
}

#[cfg(test)]
mod tests {
    use firn_core::domain::BlockedHost;

    use super::*;

    fn news(log: &Log, seen: u64) -> Option<String> {
        let copy: Log = serde_json::from_value(serde_json::to_value(log).unwrap()).unwrap();
        copy.since(LogPosition { seen: Some(seen), stale_reads: 0 }, 0)
            .names::<BlockedHost>()
            .map(|names| names.join(" "))
    }

    #[test]
    fn a_write_is_reported_until_a_reader_has_seen_it_done() {
        let mut log = Log::default();
        log.add(BlockedHost::KIND, "crashed", None);
        log.add(BlockedHost::KIND, "finished", None);
        assert_eq!(news(&log, 2).unwrap(), "crashed finished");
        log.add(BlockedHost::KIND, "finished", Some(2));
        assert_eq!(news(&log, 2).unwrap(), "crashed finished");
        assert_eq!(news(&log, 3).unwrap(), "crashed");
    }

    #[test]
    fn a_reader_that_was_given_stale_records_rereads_everything_once() {
        let after_the_cut = Log::default().since(LogPosition { seen: Some(0), stale_reads: 0 }, 3);
        assert!(after_the_cut.entries.is_none());
        assert!(Log::default().since(after_the_cut.position, 3).entries.is_some());
    }

    #[test]
    fn a_reader_that_is_too_far_behind_or_ahead_rereads_everything() {
        let mut log = Log::default();
        (0..ENTRIES_KEPT + 2).for_each(|_| log.add("other", "name", Some(0)));
        assert_eq!([1, 2, log.last + 1].map(|seen| news(&log, seen)), [None, Some(String::new()), None]);
    }
}
