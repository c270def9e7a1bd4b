//! Reads a request's JSON and query. What does not parse is a 400, and a bad value is a 422 that names its field.

use std::future::{Ready, ready};
use std::time::Duration;

use actix_web::dev::Payload;
use actix_web::http::StatusCode;
use actix_web::http::header::{CONTENT_LENGTH, HOST};
use actix_web::{FromRequest, HttpMessage, HttpRequest};
use firn_access::Turns;
use futures_util::future::LocalBoxFuture;
use futures_util::{FutureExt, StreamExt};
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::Problem;
use crate::admission::unless_abandoned;
use crate::auth::Caller;

pub const MAX_JSON_BYTES: usize = 1 << 20;
const BODY_WAIT: Duration = Duration::from_secs(30);
const LARGE_JSON_BYTES: usize = 64 << 10;
/// Parsed, a body can take many times its size.
static LARGE_BODIES: Turns = Turns::new("requests of more than 64 KiB", 16, 4, Duration::from_secs(20));

/// A JSON object. It asks for no `Content-Type`, so that a plain `curl -d` works, and no body at all reads as `{}`.
pub struct Json<T>(pub T);

pub struct Query<T>(pub T);

impl<T: DeserializeOwned> FromRequest for Json<T> {
    type Error = Problem;
    type Future = LocalBoxFuture<'static, Result<Self, Problem>>;

    fn from_request(request: &HttpRequest, payload: &mut Payload) -> Self::Future {
        let (request, payload) = (request.clone(), payload.take());
        async move {
            let body = read_body(&request, payload).await?;
            let body = body.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&body).trim_ascii();
            let value = serde_json::from_slice(if body.is_empty() { b"{}" } else { body })
                .map_err(|error| Problem::malformed(format!("the body is not JSON: {error}")))?;
            from_value(value).map(Self)
        }
        .boxed_local()
    }
}

/// The bytes that [`Json`] would parse, within the same limits.
pub async fn read_body(request: &HttpRequest, payload: Payload) -> Result<Vec<u8>, Problem> {
    let reading = async {
        tokio::time::timeout(BODY_WAIT, read(request, payload)).await.map_err(|_| {
            let detail = format!("the body did not arrive within {} seconds", BODY_WAIT.as_secs());
            Problem::new(StatusCode::REQUEST_TIMEOUT, "slow_body", detail)
        })?
    };
    unless_abandoned(request, reading).await
}

/// The length that a request's head gives its body.
pub fn announced_length(request: &HttpRequest) -> Option<u64> {
    request.headers().get(CONTENT_LENGTH)?.to_str().ok()?.parse().ok()
}

/// The host and port that a request is for. HTTP/2 has no `Host` header.
pub fn authority_of(request: &HttpRequest) -> Option<&str> {
    let in_uri = request.uri().authority().map(|authority| authority.as_str());
    in_uri.or_else(|| request.headers().get(HOST)?.to_str().ok())
}

async fn read(request: &HttpRequest, mut payload: Payload) -> Result<Vec<u8>, Problem> {
    let too_large =
        || Problem::too_large(format!("a JSON body holds at most 1 MiB ({MAX_JSON_BYTES} bytes)"));
    if announced_length(request).is_some_and(|length| length > MAX_JSON_BYTES as u64) {
        return Err(too_large());
    }
    let (mut body, mut key) = (Vec::new(), request.extensions().get::<Caller>().map(|caller| caller.id));
    while let Some(chunk) = payload.next().await {
        let chunk = chunk.map_err(|error| Problem::malformed(format!("the body was cut short: {error}")))?;
        if body.len() + chunk.len() > MAX_JSON_BYTES {
            return Err(too_large());
        }
        if let Some(key) = key.take_if(|_| body.len() + chunk.len() > LARGE_JSON_BYTES) {
            let turn = LARGE_BODIES.take(key).await?;
            // It lasts as long as the request, as what is parsed does.
            request.extensions_mut().insert(turn);
        }
        body.extend_from_slice(&chunk);
    }
    Ok(body)
}

/// Reads a JSON object as [`Json`] does.
pub fn from_value<T: DeserializeOwned>(value: Value) -> Result<T, Problem> {
    // Serde would also read a struct from an array, by position.
    if !value.is_object() {
        return Err(Problem::invalid("body", "expected a JSON object"));
    }
    serde_path_to_error::deserialize(value).map_err(|error| bad_value("body", &error))
}

impl<T: DeserializeOwned> FromRequest for Query<T> {
    type Error = Problem;
    type Future = Ready<Result<Self, Problem>>;

    fn from_request(request: &HttpRequest, _: &mut Payload) -> Self::Future {
        let pairs =
            serde_urlencoded::Deserializer::new(form_urlencoded::parse(request.query_string().as_bytes()));
        ready(serde_path_to_error::deserialize(pairs).map(Self).map_err(|error| bad_value("query", &error)))
    }
}

fn bad_value(whole: &str, error: &serde_path_to_error::Error<impl std::fmt::Display>) -> Problem {
    let (path, cause) = (error.path().to_string(), in_plain_words(error.inner().to_string()));
    let missing = cause.strip_prefix("missing field `").and_then(|rest| rest.strip_suffix('`'));
    match (path.as_str(), missing) {
        (".", Some(field)) => Problem::invalid(field, "this field is required"),
        (parent, Some(field)) => Problem::invalid(format!("{parent}.{field}"), "this field is required"),
        (".", None) => Problem::invalid(whole, cause),
        (field, None) if cause.starts_with("unknown field") => {
            Problem::invalid(field, cause).with_code("unknown_field")
        }
        (field, None) => Problem::invalid(field, cause),
    }
}

/// Serde names Rust's types.
fn in_plain_words(cause: String) -> String {
    let expected = match cause.rsplit_once(", expected ").map_or(cause.as_str(), |(_, expected)| expected) {
        "u8" => "a whole number from 0 to 255",
        "u16" | "u32" | "u64" | "usize" => "a whole number that is not negative",
        "i64" | "invalid digit found in string" | "cannot parse integer from empty string" => {
            "a whole number"
        }
        "number too large to fit in target type" => "a smaller number",
        "a sequence" => "a list",
        "a boolean" | "provided string was not `true` or `false`" => "true or false",
        other if other == "a map" || other.starts_with("struct ") => "an object",
        _ => return cause,
    };
    format!("expected {expected}")
}
