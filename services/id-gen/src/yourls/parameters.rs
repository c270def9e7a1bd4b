//! A call's parameters, from its query, a form or multipart. The body wins.

use std::collections::HashMap;
use std::time::Duration;

use actix_web::http::header::CONTENT_TYPE;
use actix_web::{HttpRequest, web};
use bytes::Bytes;
use firn_api::Problem;
use url::form_urlencoded;

/// It is read before the key is known, so it is small.
const MAX_BODY_BYTES: usize = 64 << 10;
const BODY_WAIT: Duration = Duration::from_secs(30);

pub(super) struct Parameters(HashMap<String, String>);

impl Parameters {
    pub fn of_query(request: &HttpRequest) -> Self {
        Self(form_urlencoded::parse(request.query_string().as_bytes()).into_owned().collect())
    }

    pub async fn add_body(&mut self, request: &HttpRequest, body: web::Payload) -> Result<(), Problem> {
        let body = tokio::time::timeout(BODY_WAIT, body.to_bytes_limited(MAX_BODY_BYTES))
            .await
            .map_err(|_| Problem::malformed("the body did not arrive within 30 seconds"))?
            .map_err(|_| Problem::too_large("a body holds at most 64 KiB"))?
            .map_err(|error| Problem::malformed(format!("the body was cut short: {error}")))?;
        let media_type = request.headers().get(CONTENT_TYPE).and_then(|value| value.to_str().ok());
        match multer::parse_boundary(media_type.unwrap_or_default()) {
            Ok(boundary) => self
                .add_parts(body, boundary)
                .await
                .map_err(|error| Problem::malformed(format!("the multipart body is damaged: {error}")))?,
            Err(_) => self.0.extend(form_urlencoded::parse(&body).into_owned()),
        }
        Ok(())
    }

    /// An empty one is absent.
    pub fn get(&self, name: &str) -> Option<&str> {
        self.0.get(name).map(|value| value.trim()).filter(|value| !value.is_empty())
    }

    pub fn number(&self, name: &str) -> Result<usize, Problem> {
        let refusal = |_| Problem::invalid(name, "expected a whole number that is not negative");
        self.get(name).map_or(Ok(0), |text| text.parse().map_err(refusal))
    }

    async fn add_parts(&mut self, body: Bytes, boundary: String) -> multer::Result<()> {
        let mut parts = multer::Multipart::new(
            futures_util::stream::iter([Ok::<_, std::convert::Infallible>(body)]),
            boundary,
        );
        while let Some(part) = parts.next_field().await? {
            self.0.insert(part.name().unwrap_or_default().into(), part.text().await?);
        }
        Ok(())
    }
}
