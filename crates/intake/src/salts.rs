//! The salts of the visitor hash. Only today's and yesterday's are ever asked for, so one that is gone stays gone.

use firn_core::UnixMillis;
use firn_core::stats::Quarter;
use firn_store::StoreError;
use firn_store::clicks::ClickStore;
use parking_lot::Mutex;

pub(crate) struct Salts {
    live: Mutex<Option<LiveSalts>>,
    for_any_day: bool,
}

#[derive(Clone, Copy)]
pub(super) struct LiveSalts {
    today: u32,
    /// Today's first.
    salts: [[u8; 16]; 2],
    for_any_day: bool,
}

impl Salts {
    pub(super) fn new(for_any_day: bool) -> Self {
        Self { live: Mutex::default(), for_any_day }
    }

    pub(super) async fn at(&self, now: UnixMillis, store: &dyn ClickStore) -> Result<LiveSalts, StoreError> {
        let today = Quarter::of(now).day();
        if let Some(live) = self.live.lock().filter(|live| live.today == today) {
            return Ok(live);
        }
        let salt = |day| store.salt(day, Quarter::first_of_day(day + 2).start());
        let salts = [salt(today).await?, salt(today.saturating_sub(1)).await?];
        Ok(*self.live.lock().insert(LiveSalts { today, salts, for_any_day: self.for_any_day }))
    }

    /// An idle process must not hold on to a salt either.
    pub(crate) fn forget(&self, now: UnixMillis) {
        self.live.lock().take_if(|live| live.today != Quarter::of(now).day());
    }
}

impl LiveSalts {
    pub fn of(&self, time: UnixMillis) -> Option<[u8; 16]> {
        let age = self.today.checked_sub(Quarter::of(time).day())?;
        let stand_in = || (u128::from_le_bytes(self.salts[0]) ^ u128::from(age)).to_le_bytes();
        self.salts.get(age as usize).copied().or_else(|| self.for_any_day.then(stand_in))
    }
}
