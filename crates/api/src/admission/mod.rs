//! Which API requests a process takes on. Each key has a share, so none can shut out the rest.

mod abandoned;
mod places;

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::pin::Pin;
use std::task::{self, Poll};
use std::time::Duration;

use actix_web::HttpMessage;
use actix_web::body::{BodySize, BoxBody, MessageBody};
use actix_web::dev::{ServiceRequest, ServiceResponse};
use actix_web::middleware::Next;
use actix_web::web::Bytes;
use firn_access::Turns;
use firn_access::attempts::network_of;
use firn_core::Id;
use parking_lot::Mutex;

use self::abandoned::Watch;
pub use self::abandoned::{has_hung_up, note_connection, note_socket, unless_abandoned};
use self::places::{Place, Places};
use crate::Problem;
use crate::auth::{Caller, Stranger, is_revoking};

/// Exports and other answers that hold a page in memory for as long as their client takes to read it.
pub static DOWNLOADS: Turns = Turns::new("downloads", 32, 8, Duration::from_secs(30));

static PLACES: Mutex<Places> = Mutex::new(Places::new(1024));
/// Apart from the rest, so that an admin can always end the key that fills those.
static PLACES_FOR_REVOKING: Mutex<Places> = Mutex::new(Places::new(64));
/// For the open routes, where each network has a share as a key has elsewhere.
static PLACES_FOR_STRANGERS: Mutex<Places> = Mutex::new(Places::new(128));

/// It comes after the key is checked, so that strangers cannot take the places.
pub(crate) fn admit<B: MessageBody + 'static>(
    quick_paths: &[&str],
    request: ServiceRequest,
    next: Next<B>,
) -> impl Future<Output = actix_web::Result<ServiceResponse>> + use<B> {
    let is_read = request.method().is_safe();
    let is_write = !is_read && !quick_paths.contains(&request.match_info().unprocessed());
    async move {
        let place = match take_place(&request, is_write) {
            Ok(place) => place,
            Err(problem) => return Ok(request.error_response(problem)),
        };
        // A write that has begun is finished, so that caches hear of it.
        let watch = is_read.then(|| Watch::over(request.request()));
        let response = match &watch {
            Some(watch) => tokio::select! {
                biased;
                response = next.call(request) => response?,
                problem = watch.until_abandoned() => return Err(problem.into()),
            },
            None => next.call(request).await?,
        };
        Ok(response.map_body(|_, body| match body.size() {
            BodySize::Stream => Streamed { body: body.boxed(), watch, _place: place }.boxed(),
            _ => body.boxed(),
        }))
    }
}

fn take_place(request: &ServiceRequest, is_write: bool) -> Result<Place, Problem> {
    let extensions = request.extensions();
    if let Some(stranger) = extensions.get::<Stranger>() {
        let network = BuildHasherDefault::<DefaultHasher>::new().hash_one(stranger.address.map(network_of));
        return Place::take(&PLACES_FOR_STRANGERS, Id::from_bits(network), is_write).map_err(|_| {
            Problem::unavailable("overloaded", "too many are signing in at once; try again shortly")
        });
    }
    let caller = extensions.get::<Caller>();
    let caller = caller.ok_or_else(|| Problem::unauthorized("missing_key", "this route needs an API key"))?;
    let places = if is_revoking(request, &caller.0) { &PLACES_FOR_REVOKING } else { &PLACES };
    Place::take(places, caller.id, is_write).map_err(overloaded)
}

/// It is held until the value is dropped.
pub(crate) fn place_for(key: Id, is_write: bool) -> Result<impl Sized + 'static, Problem> {
    Place::take(&PLACES, key, is_write).map_err(overloaded)
}

fn overloaded(cause: String) -> Problem {
    Problem::unavailable("overloaded", cause + "; try again shortly")
}

/// Keeps its place to the end, and breaks off when its key is revoked.
struct Streamed {
    body: BoxBody,
    watch: Option<Watch>,
    _place: Place,
}

impl MessageBody for Streamed {
    type Error = Box<dyn std::error::Error>;

    fn size(&self) -> BodySize {
        BodySize::Stream
    }

    fn poll_next(
        mut self: Pin<&mut Self>,
        task: &mut task::Context<'_>,
    ) -> Poll<Option<Result<Bytes, Self::Error>>> {
        match self.watch.as_ref().map_or(Ok(()), Watch::check_key) {
            Ok(()) => Pin::new(&mut self.body).poll_next(task),
            Err(problem) => Poll::Ready(Some(Err(Box::new(problem)))),
        }
    }
}
