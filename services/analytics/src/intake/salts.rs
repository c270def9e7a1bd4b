//! The salts of the visitor hash. Only today's and yesterday's are ever asked for, so one that is gone stays gone.

use firn_core::UnixMillis;
use firn_core::stats::Quarter;
use firn_store::StoreError;
use firn_store::clicks::ClickStore;
use parking_lot::Mutex;

#[derive(Default)]
pub(crate) struct Salts(Mutex<Option<LiveSalts>>);

#[derive(Clone, Copy)]
pub(super) struct LiveSalts {
    today: u32,
    /// Today's first.
    salts: [[u8; 16]; 2],
}

impl Salts {
    pub(super) async fn at(&self, now: UnixMillis, store: &dyn ClickStore) -> Result<LiveSalts, StoreError> {
        let today = Quarter::of(now).day();
        if let Some(live) = self.0.lock().filter(|live| live.today == today) {
            return Ok(live);
        }
        let salt = |day| store.salt(day, Quarter::first_of_day(day + 2).start());
        let live = LiveSalts { today, salts: [salt(today).await?, salt(today.saturating_sub(1)).await?] };
        *self.0.lock() = Some(live);
        Ok(live)
    }

    /// An idle process must not hold on to a salt either.
    pub(crate) fn forget(&self, now: UnixMillis) {
        self.0.lock().take_if(|live| live.today != Quarter::of(now).day());
    }
}

impl LiveSalts {
    pub fn of(&self, time: UnixMillis) -> Option<&[u8; 16]> {
        self.salts.get(self.today.checked_sub(Quarter::of(time).day())? as usize)
    }
}
