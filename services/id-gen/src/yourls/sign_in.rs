//! The three ways to sign in: a token, a password, or a digest of the token and the time.

use actix_web::HttpRequest;
use firn_access::{Actor, SignInError, hash_secret};
use firn_api::Problem;
use firn_core::UnixMillis;
use sha2::{Digest, Sha256, Sha384, Sha512};

use super::parameters::Parameters;
use crate::compatible::Compatible;

const GOOD_FOR_SECONDS: u64 = 12 * 3600;

pub(super) async fn actor(
    service: &Compatible,
    request: &HttpRequest,
    parameters: &Parameters,
) -> Result<Actor, Problem> {
    let (sign_ins, client) = (service.context.auth.sign_ins(), service.client(request));
    let refusal = |detail| Problem::unauthorized("invalid_key", detail);
    let (signature, time) =
        match (parameters.get("signature"), parameters.get("timestamp"), parameters.get("password")) {
            (Some(signature), Some(time), _) => (signature, time),
            (Some(key), None, _) | (None, _, Some(key)) => return Ok(sign_ins.with_key(key, client).await?),
            (None, _, None) => {
                return Err(refusal("send an API key of Firn's as `signature`, or as `password`"));
            }
        };
    let now = UnixMillis::now().0 / 1000;
    if !time.parse::<f64>().is_ok_and(|time| (time - now as f64).abs() <= GOOD_FOR_SECONDS as f64) {
        return Err(refusal("`timestamp` must be within 12 hours of now, in seconds since 1970"));
    }
    let digest = digest_for(parameters.get("hash"), signature.len())
        .ok_or_else(|| refusal("`hash` must be md5, sha256, sha384 or sha512"))?;
    // Hashed once more, so that the time of a comparison says nothing about the right signature.
    let given = hash_secret(&signature.to_ascii_lowercase());
    let signed_with = |token: &str| {
        [format!("{time}{token}"), format!("{token}{time}")]
            .iter()
            .any(|text| hash_secret(&digest(text)) == given)
    };
    sign_ins.with_signature(signed_with, client).await.map_err(|error| match error {
        SignInError::Lapsed(_) => refusal(
            "this signature fits no key. A time-limited signature works only with a key that was made with \
             `firn keys create --timed-signatures`, since Firn keeps only a hash of any other",
        ),
        error => error.into(),
    })
}

/// YOURLS has changed its default, so without a name the signature's length decides.
fn digest_for(name: Option<&str>, digits: usize) -> Option<fn(&str) -> String> {
    fn hex_of<D: Digest>(text: &str) -> String {
        hex::encode(D::digest(text))
    }
    Some(match (name.map(str::to_ascii_lowercase).as_deref(), digits) {
        (Some("sha256"), _) | (None, 64) => hex_of::<Sha256>,
        (Some("sha384"), _) | (None, 96) => hex_of::<Sha384>,
        (Some("sha512"), _) | (None, 128) => hex_of::<Sha512>,
        (Some("md5") | None, _) => hex_of::<md5::Md5>,
        _ => return None,
    })
}
