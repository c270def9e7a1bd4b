//! HTTP for the ACME library. Its own client has no time limit, and drops the `Retry-After` of a refusal.

use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use futures_util::future::BoxFuture;
use http::header::RETRY_AFTER;
use http_body_util::BodyExt;
use instant_acme::{BodyWrapper, BytesResponse, Error, HttpClient};
use jiff::Timestamp;
use jiff::fmt::rfc2822::DateTimeParser;
use parking_lot::Mutex;

const LONGEST_WAIT: Duration = Duration::from_secs(7 * 24 * 3600);

#[derive(Clone)]
pub(super) struct Transport {
    pub http: reqwest::Client,
    /// What the last refusal asked for.
    pub wait: Arc<Mutex<Option<Duration>>>,
}

impl HttpClient for Transport {
    fn request(
        &self,
        request: http::Request<BodyWrapper<Bytes>>,
    ) -> BoxFuture<'static, Result<BytesResponse, Error>> {
        let transport = self.clone();
        Box::pin(async move { transport.send(request).await.map_err(|error| Error::Other(error.into())) })
    }
}

impl Transport {
    async fn send(self, request: http::Request<BodyWrapper<Bytes>>) -> anyhow::Result<BytesResponse> {
        let (head, body) = request.into_parts();
        let request = http::Request::from_parts(head, body.collect().await?.to_bytes());
        let (parts, body) = http::Response::from(self.http.execute(request.try_into()?).await?).into_parts();
        if !parts.status.is_success() {
            *self.wait.lock() = parts.headers.get(RETRY_AFTER).and_then(|value| wait(value.to_str().ok()?));
        }
        Ok(BytesResponse { parts, body: Box::new(body.collect().await?.to_bytes()) })
    }
}

/// The header holds seconds, or a date.
fn wait(text: &str) -> Option<Duration> {
    let until =
        || Timestamp::now().duration_until(DateTimeParser::new().parse_timestamp(text).ok()?).try_into().ok();
    Some(text.parse().ok().map(Duration::from_secs).or_else(until)?.min(LONGEST_WAIT))
}
