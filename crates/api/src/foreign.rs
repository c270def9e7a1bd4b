//! Routes outside `/api/v1`, in another product's form. They sign callers in themselves, and are then held to the same
//! limits as Firn's own.

use actix_web::dev::HttpServiceFactory;
use actix_web::middleware::{Condition, from_fn};
use actix_web::{FromRequest, Handler, HttpMessage, HttpRequest, Responder, web};
use firn_access::Actor;

use crate::Problem;
use crate::admission::place_for;
use crate::auth::{Authenticator, Caller};
use crate::observe::observe_request;
use crate::scope::{cors, private_answers};

/// `handler` gets every method, and must call [`admit`] before it does anything for a key.
#[expect(clippy::disallowed_methods, reason = "the handler checks access, through the operations")]
pub fn routes<Args: FromRequest + 'static, H: Handler<Args, Output: Responder + 'static>>(
    patterns: &[&'static str],
    cors_origins: &[String],
    handler: H,
) -> impl HttpServiceFactory + use<Args, H> {
    web::resource(patterns.to_vec())
        .to(handler)
        .wrap(private_answers())
        .wrap(Condition::new(!cors_origins.is_empty(), cors(cors_origins)))
        .wrap(from_fn(observe_request))
}

/// Counts the request against the key's rate, and gives it one of the key's places for as long as it lives.
pub fn admit(
    auth: &Authenticator,
    request: &HttpRequest,
    actor: &Actor,
    is_write: bool,
) -> Result<(), Problem> {
    auth.sign_ins().count_request(actor)?;
    let place = place_for(actor.id(), is_write)?;
    request.extensions_mut().insert(place);
    request.extensions_mut().insert(Caller(actor.clone()));
    Ok(())
}
