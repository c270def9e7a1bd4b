//! How much work a process takes on. Beyond it, a quick refusal serves everyone better than a long queue.

use std::num::NonZeroUsize;

use actix_web::body::MessageBody;
use actix_web::dev::{ServiceRequest, ServiceResponse};
use actix_web::middleware::Next;
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use tokio::sync::Semaphore;

use crate::Problem;

const MAX_API_REQUESTS: usize = 512;
/// An idle connection costs some kilobytes, so this bounds their memory.
const MAX_CONNECTIONS: u64 = 16_384;
/// Kept from connections, so that a flood of them cannot starve the journal and the store.
const RESERVED_FILES: u64 = 256;

static API_PLACES: Semaphore = Semaphore::const_new(MAX_API_REQUESTS);

/// It comes after the key is checked, so that strangers cannot take the places.
pub(crate) async fn admit(
    request: ServiceRequest,
    next: Next<impl MessageBody + 'static>,
) -> actix_web::Result<ServiceResponse> {
    let Ok(_place) = API_PLACES.try_acquire() else {
        let detail =
            format!("this server is already answering {MAX_API_REQUESTS} API requests; try again shortly");
        return Ok(request.error_response(Problem::unavailable("overloaded", detail)));
    };
    Ok(next.call(request).await?.map_into_boxed_body())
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
