//! The same clicks as a table of text, already enriched, for another database to be compared on.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::io::Write;

use anyhow::Result;
use bytes::Bytes;
use firn_core::UnixMillis;
use firn_core::agent::{self, Agent};
use firn_core::stats::Quarter;
use firn_proto::clicks::ClickBatch;
use prost::Message;

/// With tabs between link, time, bot, visitor, country, referrer, browser, OS, device and the three UTM values.
pub fn write(batch: Bytes, out: &mut impl Write) -> Result<()> {
    for click in ClickBatch::decode(batch)?.clicks {
        let Agent { bot, browser, os, device, .. } = agent::classify(str::from_utf8(&click.user_agent)?);
        let identity = (Quarter::of(UnixMillis(click.at)).day(), &click.address, &click.user_agent);
        let visitor = if bot { 0 } else { BuildHasherDefault::<DefaultHasher>::default().hash_one(identity) };
        write!(out, "{}\t{}\t{bot}\t{visitor}", click.link_id, UnixMillis(click.at))?;
        let utm = Vec::from_iter(form_urlencoded::parse(&click.utm).map(|(_, value)| value));
        let values = [
            firn_core::country::code(&click.country).unwrap_or_default(),
            str::from_utf8(&click.referrer)?.trim_start_matches("https://").trim_end_matches('/'),
            browser.unwrap_or_default(),
            os.map_or("", |os| os.as_str()),
            device.map_or("", |device| device.as_str()),
        ];
        for value in values.into_iter().chain([0, 1, 2].map(|place| utm.get(place).map_or("", |value| value)))
        {
            write!(out, "\t{value}")?;
        }
        writeln!(out)?;
    }
    Ok(())
}
