//! How much work a process takes on. Beyond it, a quick refusal serves everyone better than a long queue.

use std::num::NonZeroUsize;
use std::time::{Duration, Instant};

use actix_web::body::MessageBody;
use actix_web::dev::{ServiceRequest, ServiceResponse};
use actix_web::middleware::Next;
use parking_lot::Mutex;
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

use crate::Problem;

const MAX_API_REQUESTS: usize = 512;
/// With this many slow ones the store is behind, and a further write would only lengthen its queue.
const MAX_SLOW_REQUESTS: usize = 64;
const SLOW: Duration = Duration::from_secs(3);
/// An idle connection costs some kilobytes, so this bounds their memory.
const MAX_CONNECTIONS: u64 = 16_384;
/// Kept from connections, so that a flood of them cannot starve the journal and the store.
const RESERVED_FILES: u64 = 256;

static ANSWERING: Mutex<Answering> = Mutex::new(Answering(Vec::new()));

/// When each request began, oldest first.
struct Answering(Vec<Instant>);

impl Answering {
    fn enter(&mut self, is_write: bool, now: Instant) -> Result<(), String> {
        if self.0.len() >= MAX_API_REQUESTS {
            return Err(format!("this server is already answering {MAX_API_REQUESTS} API requests"));
        }
        if is_write && self.0.get(MAX_SLOW_REQUESTS - 1).is_some_and(|&began| now - began > SLOW) {
            return Err(format!("{MAX_SLOW_REQUESTS} API requests have waited for more than {SLOW:?}"));
        }
        self.0.push(now);
        Ok(())
    }

    fn leave(&mut self, began: Instant) {
        if let Ok(place) = self.0.binary_search(&began) {
            self.0.remove(place);
        }
    }
}

struct Place(Instant);

impl Place {
    fn take(is_write: bool) -> Result<Self, String> {
        let mut answering = ANSWERING.lock();
        // Under the lock, which keeps the times in order.
        let now = Instant::now();
        answering.enter(is_write, now).map(|()| Self(now))
    }
}

impl Drop for Place {
    fn drop(&mut self) {
        ANSWERING.lock().leave(self.0);
    }
}

/// It comes after the key is checked, so that strangers cannot take the places.
pub(crate) fn admit<B: MessageBody + 'static>(
    quick_paths: &[&str],
    request: ServiceRequest,
    next: Next<B>,
) -> impl Future<Output = actix_web::Result<ServiceResponse>> + use<B> {
    let is_write = !request.method().is_safe() && !quick_paths.contains(&request.match_info().unprocessed());
    async move {
        match Place::take(is_write) {
            Ok(_place) => Ok(next.call(request).await?.map_into_boxed_body()),
            Err(cause) => {
                Ok(request.error_response(Problem::unavailable("overloaded", cause + "; try again shortly")))
            }
        }
    }
}

/// Raises the limit on open files as far as it may: the usual 1,024 is there for programs that use `select`.
pub(crate) fn connections_for_each(workers: NonZeroUsize) -> usize {
    let limit = getrlimit(Resource::Nofile);
    // Where that is refused, the present limit stands.
    let _ = setrlimit(Resource::Nofile, Rlimit { current: limit.maximum, ..limit });
    let files = getrlimit(Resource::Nofile).current.unwrap_or(u64::MAX);
    let connections = files.saturating_sub(RESERVED_FILES).max(files / 2).min(MAX_CONNECTIONS);
    (connections as usize / workers).max(1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn writes_are_refused_behind_a_slow_queue_and_everything_when_it_is_full() {
        let (mut answering, began) = (Answering(Vec::new()), Instant::now());
        let later = began + SLOW * 2;
        (0..MAX_SLOW_REQUESTS).for_each(|_| answering.enter(true, began).unwrap());
        assert!(answering.enter(true, later).unwrap_err().contains("have waited"));
        answering.enter(false, later).unwrap();

        answering.leave(began);
        (MAX_SLOW_REQUESTS..MAX_API_REQUESTS).for_each(|_| answering.enter(true, later).unwrap());
        assert!(answering.enter(false, later).unwrap_err().contains("already answering"));
    }
}
