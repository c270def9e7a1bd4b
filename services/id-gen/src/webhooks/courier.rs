//! One attempt at a delivery, signed as Standard Webhooks says.

use std::time::{Duration, Instant};

use base64::prelude::{BASE64_STANDARD as BASE64, Engine};
use firn_core::UnixMillis;
use firn_core::webhook::Webhook;
use firn_outbound::{Outbound, OutboundError, OutboundSettings};
use firn_store::webhooks::Delivery;
use hmac::{Hmac, KeyInit, Mac};
use opentelemetry::KeyValue;
use opentelemetry::metrics::Counter;
use sha2::Sha256;

use super::messages::Message;

const SECRET_PREFIX: &str = "whsec_";

pub(super) struct Courier {
    pub outbound: Outbound,
    attempts: Counter<u64>,
}

pub(super) struct Attempt {
    pub delivery: Delivery,
    pub retry_after: Option<Duration>,
}

pub(super) fn new_secret() -> String {
    SECRET_PREFIX.to_owned() + &BASE64.encode(rand::random::<[u8; 32]>())
}

impl Courier {
    pub fn new(settings: &OutboundSettings) -> Self {
        let meter = opentelemetry::global::meter("firn");
        let attempts = meter.u64_counter("firn.webhooks.attempts");
        let attempts = attempts.with_description("Attempts to deliver an event").build();
        // From zero, or Prometheus would miss a series' first increase.
        ["delivered", "failed"]
            .into_iter()
            .for_each(|outcome| attempts.add(0, &[KeyValue::new("outcome", outcome)]));
        Self { outbound: Outbound::new(settings), attempts }
    }

    pub async fn send(&self, webhook: &Webhook, message: &Message) -> Attempt {
        let (at, began) = (UnixMillis::now(), Instant::now());
        let timestamp = (at.0 / 1000).to_string();
        let old = webhook.old_secret.iter().filter(|(_, until)| at < *until).map(|(secret, _)| secret);
        let secrets = [&webhook.secret].into_iter().chain(old);
        let signatures: Vec<_> =
            secrets.filter_map(|secret| signature(secret, &timestamp, message)).collect();
        let headers = [
            ("content-type", "application/json"),
            ("webhook-id", &message.id),
            ("webhook-timestamp", &timestamp),
            ("webhook-signature", &signatures.join(" ")),
        ];
        let answer = match webhook.url.parse() {
            Ok(url) => self.outbound.post(&url, &headers, message.body.clone()).await,
            Err(_) => Err(OutboundError::NotHttp),
        };
        let (status, retry_after, detail) = match answer {
            Ok(answer) => (Some(answer.status), answer.retry_after, answer.excerpt),
            Err(error) => (None, None, error.to_string()),
        };
        let (event_id, duration_ms) = (message.id.clone(), began.elapsed().as_millis() as u64);
        let delivery =
            Delivery { id: String::new(), event_id, event: message.event, at, duration_ms, status, detail };
        self.attempts
            .add(1, &[KeyValue::new("outcome", if delivery.succeeded() { "delivered" } else { "failed" })]);
        Attempt { delivery, retry_after }
    }
}

fn signature(secret: &str, timestamp: &str, message: &Message) -> Option<String> {
    let mut signer =
        Hmac::<Sha256>::new_from_slice(&BASE64.decode(secret.strip_prefix(SECRET_PREFIX)?).ok()?).ok()?;
    signer.update(format!("{}.{timestamp}.", message.id).as_bytes());
    signer.update(&message.body);
    Some(format!("v1,{}", BASE64.encode(signer.finalize().into_bytes())))
}
