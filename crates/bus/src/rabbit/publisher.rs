//! Sends messages and waits for their confirmation. One is in flight at a time, because the broker's return of an
//! unroutable message does not say which one it was.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use lapin::options::BasicPublishOptions;
use lapin::types::ShortString;
use lapin::{BasicProperties, Confirmation};
use opentelemetry::Context;
use tokio::sync::Mutex;
use tracing::Instrument;

use super::session::Session;
use super::{BrokerUrl, telemetry};
use crate::BoxError;

const SEND_WITHIN: Duration = Duration::from_secs(10);
const PERSISTENT: u8 = 2;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Route {
    Clicks,
    Changes,
}

pub(super) struct Publisher {
    url: BrokerUrl,
    route: Route,
    /// Opened when it is first needed, and again after a failure.
    line: Mutex<Option<Line>>,
}

struct Line {
    session: Session,
    /// A message was sent and never answered, so the next answer may be for that one.
    in_doubt: bool,
}

impl Route {
    fn destination(self, url: &BrokerUrl) -> ShortString {
        match self {
            Self::Clicks => url.clicks(),
            Self::Changes => url.changes(),
        }
    }

    pub async fn send(
        self,
        session: &Session,
        url: &BrokerUrl,
        body: &[u8],
        properties: BasicProperties,
    ) -> lapin::Result<Result<(), &'static str>> {
        if self == Self::Clicks {
            session.until_queues_are_saved().await;
        }
        let (exchange, key, properties) = match self {
            Self::Clicks => ("".into(), url.clicks(), properties.with_delivery_mode(PERSISTENT)),
            Self::Changes => (url.changes(), "".into(), properties),
        };
        let options = BasicPublishOptions { mandatory: self == Self::Clicks, ..Default::default() };
        Ok(match session.channel.basic_publish(exchange, key, options, body, properties).await?.await? {
            Confirmation::Ack(None) => Ok(()),
            Confirmation::Ack(Some(_)) => Err("the queue is gone"),
            Confirmation::Nack(_) | Confirmation::NotRequested => Err("the queue is full or unavailable"),
        })
    }
}

impl Publisher {
    pub fn new(url: BrokerUrl, route: Route) -> Self {
        Self { url, route, line: Mutex::default() }
    }

    pub async fn send(&self, body: &[u8], cause: Context) -> Result<(), BoxError> {
        let destination = self.route.destination(&self.url);
        let span = telemetry::sending(destination.as_str(), cause);
        let properties =
            BasicProperties::default().with_timestamp(seconds_now()).with_headers(telemetry::headers(&span));
        let sending = tokio::time::timeout(SEND_WITHIN, self.send_in_turn(body, properties));
        let outcome = sending.instrument(span.clone()).await;
        let outcome = outcome.unwrap_or_else(|_| Err(format!("no answer within {SEND_WITHIN:?}").into()));
        telemetry::sent(&span, destination.as_str(), outcome.is_ok());
        outcome
    }

    async fn send_in_turn(&self, body: &[u8], properties: BasicProperties) -> Result<(), BoxError> {
        let mut slot = self.line.lock().await;
        let open = slot.take().filter(|line| line.session.is_open());
        // A blocked connection cannot even be closed, so replacing it would only pile them up.
        let is_blocked = open.as_ref().is_some_and(|line| line.session.connection.status().blocked());
        let line = slot.insert(match open.filter(|line| is_blocked || !line.in_doubt) {
            Some(line) => line,
            None => Line { session: Session::open(&self.url, "publisher").await?, in_doubt: false },
        });
        if is_blocked {
            return Err("the broker is short of memory or disk".into());
        }
        line.in_doubt = true;
        self.route.send(&line.session, &self.url, body, properties).await??;
        line.in_doubt = false;
        Ok(())
    }

    pub async fn close(&self) {
        if let Some(line) = self.line.try_lock().ok().and_then(|mut slot| slot.take()) {
            line.session.close().await;
        }
    }
}

pub(super) fn seconds_now() -> u64 {
    SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_secs()
}
