//! What a webhook is sent. An event's ID follows from what it tells, so it is the same at every attempt.

use bytes::Bytes;
use firn_core::conversion::{Attribution, Conversion, Money};
use firn_core::link::Origin;
use firn_core::stats::{Block, Click, Dimension, Row};
use firn_core::webhook::{EventType, Format, Webhook};
use firn_core::{Destination, Domain, Id, Link, LinkKey, UnixMillis};
use firn_directory::Directory;
use firn_feed::{ClickWriter, ConversionView, KnownLinks};
use firn_store::webhooks::{Announced, Change};
use serde::Serialize;
use serde_json::json;
use sha2::{Digest, Sha256};

use super::chat;
use crate::api::link_view::LinkView;
use crate::error::Failure;

/// About 90 KB, which is below the smallest limit that common servers set by default.
pub(super) const CLICKS_A_BATCH: usize = 250;

pub(super) struct Message {
    pub id: String,
    pub event: EventType,
    pub body: Bytes,
}

impl Message {
    pub fn text(&self) -> String {
        String::from_utf8_lossy(&self.body).into()
    }
}

fn event_id(essence: impl AsRef<[u8]>) -> String {
    format!("evt_{}", hex::encode(&Sha256::digest(essence)[..16]))
}

pub(super) fn id_of(announced: &Announced) -> String {
    event_id(match &announced.change {
        Change::Created(link) => format!("link {}", link.id),
        Change::Replaced(link, digest) => format!("link {} {} {digest}", link.id, link.version),
        Change::Converted(conversion) => {
            format!("conversion {} {} {}", conversion.id, conversion.refunds.len(), announced.at)
        }
    })
}

/// What a message shows beside its change, as it is now.
#[derive(Default)]
pub(super) struct Beside {
    pub used_clicks: u64,
    /// That of a conversion.
    pub link: Option<Link>,
}

pub(super) fn of_change(
    directory: &Directory,
    format: Format,
    announced: &Announced,
    beside: Beside,
) -> Message {
    let Announced { event, at, change, .. } = announced.clone();
    let body = match (change, format) {
        (Change::Created(link) | Change::Replaced(link, _), Format::Json) => {
            envelope(event, at, LinkView::new(directory, *link, beside.used_clicks))
        }
        (Change::Converted(conversion), Format::Json) => {
            envelope(event, at, ConversionView::new(directory, *conversion, beside.link))
        }
        (Change::Created(link) | Change::Replaced(link, _), _) => {
            chat::of_link(directory, format, event, &link)
        }
        (Change::Converted(conversion), _) => {
            chat::of_conversion(directory, format, &conversion, beside.link)
        }
    };
    Message { id: id_of(announced), event, body: body.into() }
}

fn envelope(event: EventType, at: UnixMillis, data: impl Serialize) -> String {
    json!({ "type": event, "timestamp": at, "data": data }).to_string()
}

/// Batches for a program, and one summary for a chat. The same clicks in any order give the same messages.
pub(super) fn of_clicks(
    directory: &Directory,
    format: Format,
    mut clicks: Block,
    codes: &KnownLinks,
) -> Vec<Message> {
    let place = |row: &Row| (row.at, row.link, row.serial);
    if !clicks.rows.is_sorted_by_key(place) {
        clicks.rows.sort_unstable_by_key(place);
    }
    let (mut writer, event) = (ClickWriter::new(&clicks, codes, directory), EventType::ClicksRecorded);
    let message = |rows: &[Row]| {
        let essence = rows.iter().fold(0u128, |sum, row| sum.wrapping_add(row.id()));
        let body = if format == Format::Json {
            let mut body = Vec::with_capacity(rows.len() * 400);
            let newest = rows[rows.len() - 1].at;
            body.extend(
                format!(r#"{{"type":"{}","timestamp":"{newest}","data":{{"clicks":"#, event.as_str()).bytes(),
            );
            writer.write_all(rows, &mut body);
            body.extend(b"}}");
            body
        } else {
            chat::of_clicks(directory, format, &clicks, codes).into()
        };
        Message { id: event_id(essence.to_le_bytes()), event, body: body.into() }
    };
    clicks
        .rows
        .chunks(if format == Format::Json { CLICKS_A_BATCH } else { usize::MAX })
        .map(message)
        .collect()
}

/// About a link with the ID 0, which no link has. Its JSON also says `"test": true`.
pub(super) fn sample(directory: &Directory, webhook: &Webhook, event: EventType) -> Result<Message, Failure> {
    let (at, id, format) = (UnixMillis::now(), Id::from_bits(0), webhook.format);
    let key = LinkKey { domain: Domain::Default, code: "sample".parse().map_err(Failure::internal)? };
    let url = Destination::parse("https://example.com/", &[]).map_err(Failure::internal)?;
    let link = Link {
        title: Some("A test of this webhook".into()),
        tags: Vec::from_iter(webhook.tag.clone()),
        workspace: webhook.workspace.clone(),
        deleted: event == EventType::LinkDeleted,
        ..Link::new(id, key, Origin::Chosen, url, at)
    };
    let change = match event {
        EventType::ConversionCreated | EventType::ConversionRefunded => {
            Change::Converted(sample_sale(&link, event).into())
        }
        _ => Change::Created(link.clone().into()),
    };
    let (announced, mut clicks) = (Announced { event, at, change, tags: Vec::new() }, Block::default());
    if event == EventType::ClicksRecorded {
        clicks.push(&Click {
            at,
            link: id,
            domain: &link.domain,
            bot: false,
            visitor: None,
            values: Default::default(),
        });
    }
    let of_click =
        of_clicks(directory, format, clicks, &[(id, link.code.clone())].into_iter().collect()).pop();
    let beside = Beside { link: Some(link), ..Beside::default() };
    let mut body = of_click.unwrap_or_else(|| of_change(directory, format, &announced, beside)).text();
    if format == Format::Json {
        body.insert_str(body.len() - 1, r#","test":true"#);
    }
    Ok(Message { id: event_id(rand::random::<[u8; 16]>()), event, body: body.into() })
}

fn sample_sale(link: &Link, event: EventType) -> Conversion {
    let (clicked_at, variant) = (link.created_at, Dimension::Variant.blank().into());
    let refund =
        firn_core::conversion::Refund { external_id: "sample".into(), amount: 4900, created_at: clicked_at };
    Conversion {
        id: "0".repeat(32),
        workspace: link.workspace.clone(),
        external_id: "sample".into(),
        name: "sale".into(),
        click: Attribution { link: link.id, domain: link.domain.clone(), clicked_at, serial: 0, variant },
        created_at: clicked_at,
        money: Some(Money { currency: "EUR".into(), amount: 4900 }),
        refunds: Vec::from_iter((event == EventType::ConversionRefunded).then_some(refund)),
    }
}
