//! The requests that are being answered. Beyond a limit, a quick refusal serves everyone better than a long queue.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use firn_core::Id;
use parking_lot::Mutex;

/// With this many slow ones the store is behind, and a further write would only lengthen its queue.
const MAX_SLOW_REQUESTS: usize = 64;
const SLOW: Duration = Duration::from_secs(3);

pub(super) struct Places {
    free: usize,
    /// When each of a key's requests began, oldest first.
    by_key: BTreeMap<Id, Vec<Instant>>,
}

pub(super) struct Place {
    among: &'static Mutex<Places>,
    key: Id,
    began: Instant,
}

impl Places {
    pub const fn new(places: usize) -> Self {
        Self { free: places, by_key: BTreeMap::new() }
    }

    /// A key never holds more places than it leaves free, so there is one for the next key.
    fn enter(&mut self, key: Id, is_write: bool, now: Instant) -> Result<(), String> {
        let own = self.by_key.get(&key).map_or(&[][..], Vec::as_slice);
        if own.len() >= self.free {
            return Err(format!("this server is already answering {} API requests of this key", own.len()));
        }
        if is_write && own.get(MAX_SLOW_REQUESTS - 1).is_some_and(|&began| now - began > SLOW) {
            return Err(format!(
                "{MAX_SLOW_REQUESTS} API requests of this key have waited for more than {SLOW:?}"
            ));
        }
        self.by_key.entry(key).or_default().push(now);
        self.free -= 1;
        Ok(())
    }

    fn leave(&mut self, key: Id, began: Instant) {
        let own = self.by_key.entry(key).or_default();
        if let Ok(place) = own.binary_search(&began) {
            own.remove(place);
            self.free += 1;
        }
        if own.is_empty() {
            self.by_key.remove(&key);
        }
    }
}

impl Place {
    pub fn take(among: &'static Mutex<Places>, key: Id, is_write: bool) -> Result<Self, String> {
        let mut places = among.lock();
        // Under the lock, which keeps the times in order.
        let began = Instant::now();
        places.enter(key, is_write, began).map(|()| Self { among, key, began })
    }
}

impl Drop for Place {
    fn drop(&mut self) {
        self.among.lock().leave(self.key, self.began);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_key_that_is_behind_has_its_own_writes_refused_and_no_others() {
        let (mut places, began) = (Places::new(1024), Instant::now());
        let ([slow, other], later) = ([1, 2].map(Id::from_bits), began + SLOW * 2);
        (0..MAX_SLOW_REQUESTS).for_each(|_| places.enter(slow, true, began).unwrap());
        assert!(places.enter(slow, true, later).unwrap_err().contains("have waited"));
        places.enter(slow, false, later).unwrap();
        places.enter(other, true, later).unwrap();
        places.leave(slow, began);
        places.enter(slow, true, later).unwrap();
    }

    #[test]
    fn each_greedy_key_gets_half_of_what_is_free() {
        let (mut places, now) = (Places::new(1024), Instant::now());
        let mut grab =
            |key| (0..2000).filter(|_| places.enter(Id::from_bits(key), false, now).is_ok()).count();
        assert_eq!([1, 2, 3, 4].map(&mut grab), [512, 256, 128, 64]);
        places.leave(Id::from_bits(1), now);
        assert!(places.enter(Id::from_bits(1), false, now).unwrap_err().contains("already answering"));
    }
}
