//! Batches that no consumer could store. They wait for an operator until the retention period ends.

use std::time::Duration;

use lapin::BasicProperties;
use lapin::message::Delivery;
use lapin::options::{BasicAckOptions, BasicGetOptions, BasicRejectOptions, QueuePurgeOptions};

use super::BrokerUrl;
use super::publisher::{Route, seconds_now};
use super::session::{Session, in_time};
use crate::BoxError;

/// How many young letters one sweep looks past for older ones.
const LOOK_PAST: usize = 1000;

pub struct DeadLetters {
    url: BrokerUrl,
    session: Session,
}

impl DeadLetters {
    /// Tries once.
    pub async fn open(url: &BrokerUrl) -> Result<Self, BoxError> {
        Ok(Self { url: url.clone(), session: Session::open(url, "dead letters").await? })
    }

    pub async fn count(&self) -> Result<u32, BoxError> {
        self.session.depth(self.url.dead_letters()).await
    }

    /// Queues each one for analytics again, and says how many there were. Those that fail again come back, so it
    /// takes no more than were there at the start.
    pub async fn replay(&self) -> Result<u32, BoxError> {
        let waiting = self.count().await?;
        for replayed in 0..waiting {
            let Some(letter) = oldest(&self.session, &self.url).await? else { return Ok(replayed) };
            // It starts its count of deliveries afresh.
            let sent_at = letter.properties.timestamp().unwrap_or_else(seconds_now);
            let properties = BasicProperties::default().with_timestamp(sent_at);
            in_time(Route::Clicks.send(&self.session, &self.url, &letter.data, properties)).await??;
            in_time(letter.ack(BasicAckOptions::default())).await?;
        }
        Ok(waiting)
    }

    /// Throws them all away, and says how many there were.
    pub async fn discard(&self) -> Result<u32, BoxError> {
        in_time(self.session.channel.queue_purge(self.url.dead_letters(), QueuePurgeOptions::default())).await
    }

    pub async fn close(self) {
        self.session.close().await;
    }
}

/// A queue's own time to live could never be changed, and the retention period can.
pub(super) async fn expire(session: &Session, url: &BrokerUrl, retention: Duration) -> Result<(), BoxError> {
    let cutoff = seconds_now().saturating_sub(retention.as_secs());
    // The young ones are held until the end, since a replay leaves the queue out of order.
    let mut young = Vec::new();
    for _ in 0..session.depth(url.dead_letters()).await? {
        let Some(letter) = oldest(session, url).await? else { break };
        // One with no time is not from Firn, and holds no visitor's address.
        let sent_at = letter.properties.timestamp();
        if sent_at.is_some_and(|sent_at| sent_at.max(died_at(&letter).unwrap_or(0)) <= cutoff) {
            in_time(letter.ack(BasicAckOptions::default())).await?;
        } else {
            young.push(letter.acker);
        }
        if young.len() == LOOK_PAST {
            break;
        }
    }
    for letter in young {
        in_time(letter.reject(BasicRejectOptions { requeue: true })).await?;
    }
    Ok(())
}

/// By the broker's clock, so that a publisher whose own is behind cannot make a letter old.
fn died_at(letter: &Delivery) -> Option<u64> {
    let deaths = letter.properties.headers().as_ref()?.inner().get("x-death")?.as_array()?;
    deaths.as_slice().first()?.as_field_table()?.inner().get("time")?.as_timestamp()
}

async fn oldest(session: &Session, url: &BrokerUrl) -> Result<Option<Delivery>, BoxError> {
    let found = in_time(session.channel.basic_get(url.dead_letters(), BasicGetOptions::default())).await?;
    Ok(found.map(|message| message.delivery))
}
