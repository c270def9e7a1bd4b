//! Made-up clicks: those of the past days at the start, and then a few every few seconds.

use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use bytes::Bytes;
use firn_bus::Bus;
use firn_core::link::State;
use firn_core::{Link, UnixMillis};
use firn_proto::clicks::{Click, ClickBatch, FORMAT};
use prost::Message;
use rand::prelude::*;

use super::audience::{AGENTS, COUNTRIES, HOURS, REFERRERS, UNKNOWN_CODES};

pub const DAYS: i64 = 60;
pub const DAY_MS: i64 = 24 * HOUR_MS;
const HOUR_MS: i64 = 3_600_000;
const TRICKLE_EVERY: Duration = Duration::from_secs(4);
const MISSES_A_DAY: f64 = 9.0;

pub struct Traffic {
    /// Each with its clicks on a usual day.
    links: Vec<(Link, f64)>,
    bus: Arc<dyn Bus>,
    random: StdRng,
}

impl Traffic {
    pub fn new(links: Vec<(Link, f64)>, bus: Arc<dyn Bus>) -> Self {
        Self { links, bus, random: StdRng::seed_from_u64(1) }
    }

    /// Answers with the clicks on links that track conversions.
    pub async fn publish_past(&mut self) -> Result<Vec<Click>> {
        let tracked: Vec<_> = self
            .links
            .iter()
            .filter(|(link, _)| link.track_conversions)
            .map(|(link, _)| link.id.get())
            .collect();
        let mut could_convert = Vec::new();
        let now = UnixMillis::now().0;
        for day in (now / DAY_MS - DAYS)..=(now / DAY_MS) {
            // Day 0 was a Thursday.
            let weekday = if matches!(day % 7, 2 | 3) { 0.72 } else { 1.1 };
            let mood = weekday * self.random.random_range(0.9..1.1);
            let mut clicks = Vec::new();
            for (hour, weight) in (0..).zip(HOURS) {
                let share = mood * f64::from(weight) / f64::from(HOURS.iter().sum::<u32>());
                self.fill_hour(day * DAY_MS + hour * HOUR_MS, share, &mut clicks)?;
            }
            clicks.retain(|click| click.at <= now);
            could_convert.extend(clicks.iter().filter(|click| tracked.contains(&click.link_id)).cloned());
            self.publish(clicks).await?;
        }
        Ok(could_convert)
    }

    pub async fn trickle(mut self) -> Result<()> {
        loop {
            tokio::time::sleep(TRICKLE_EVERY).await;
            let (link, _) = self.links.choose_weighted(&mut self.random, |(_, usual)| *usual)?;
            let clicks = visit(&mut self.random, link, UnixMillis::now().0)?;
            self.publish(clicks).await?;
        }
    }

    /// `share` is this hour's part of a usual day.
    fn fill_hour(&mut self, start: i64, share: f64, clicks: &mut Vec<Click>) -> Result<()> {
        let random = &mut self.random;
        for (link, usual) in &self.links {
            let age = (start - link.created_at.0) as f64 / DAY_MS as f64;
            // What is new gets a rush, which fades within days.
            let is_new = link.created_at.0 > UnixMillis::now().0 - (DAYS - 1) * DAY_MS;
            let rush = if is_new { 0.6 + 3.0 * (-age / 2.5).exp() } else { 1.0 };
            let visits = if age < 0.0 { 0 } else { round(random, usual * share * rush) };
            for _ in 0..visits {
                let at = start + random.random_range(0..HOUR_MS);
                clicks.extend(visit(random, link, at)?);
            }
        }
        for _ in 0..round(random, MISSES_A_DAY * share) {
            let missed_code = pick(random, &UNKNOWN_CODES)?.into();
            clicks.push(Click { at: start, missed_code, ..Click::default() });
        }
        Ok(())
    }

    async fn publish(&mut self, clicks: Vec<Click>) -> Result<()> {
        if !clicks.is_empty() {
            let id = Bytes::copy_from_slice(&self.random.random::<[u8; 16]>());
            self.bus.publish(ClickBatch { format: FORMAT, id, clicks }.encode_to_vec().into()).await?;
        }
        Ok(())
    }
}

/// The clicks of one visitor: none if the link is not active, and sometimes two.
fn visit(random: &mut StdRng, link: &Link, at: i64) -> Result<Vec<Click>> {
    if link.state(UnixMillis(at), 0) != State::Active {
        return Ok(Vec::new());
    }
    let (user_agent, os) = pick(random, &AGENTS)?;
    let scanned = link.tags.iter().any(|tag| tag == "print") && user_agent.contains("Mobile");
    let rule = link.rules.iter().find(|rule| match rule.percent {
        Some(percent) => random.random_ratio(percent.into(), 100),
        None => os.is_some_and(|os| rule.when.os.contains(&os)),
    });
    let query = link.url.as_str().split_once('?').map_or("", |(_, query)| query);
    // 2001:db8::/32 is kept for documentation.
    let address = 0x2001_0db8_u128 << 96 | u128::from(random.random::<u32>()) << 64;
    let click = Click {
        at,
        link_id: link.id.get(),
        domain: link.domain.as_stored().to_owned().into(),
        address: address.to_be_bytes().to_vec().into(),
        user_agent: user_agent.into(),
        referrer: if scanned { "" } else { pick(random, &REFERRERS)? }.into(),
        utm: query.to_owned().into(),
        variant: rule.map(|rule| rule.name.clone()).unwrap_or_default().into(),
        country: pick(random, &COUNTRIES)?.into(),
        scanned,
        ..Click::default()
    };
    Ok(vec![click; if random.random_bool(0.2) { 2 } else { 1 }])
}

fn pick<T: Copy>(random: &mut StdRng, weighted: &[(T, u32)]) -> Result<T> {
    Ok(weighted.choose_weighted(random, |(_, weight)| *weight)?.0)
}

/// Up or down by chance, so that a quiet link still gets its share.
fn round(random: &mut StdRng, expected: f64) -> u32 {
    (expected + random.random::<f64>()) as u32
}
