//! What came of the demo's clicks: conversions, a shared report, and a webhook. They go straight into the store too.

use anyhow::Result;
use firn_core::conversion::{Attribution, Conversion, Money, Refund};
use firn_core::share::{Share, SharedSubject};
use firn_core::stats::Dimension;
use firn_core::webhook::{EventType, Format, Webhook};
use firn_core::{Domain, Id, UnixMillis, Workspace};
use firn_proto::clicks::Click;
use firn_runtime::Context;
use firn_store::webhooks::{Delivery, Progress, Sender};
use rand::prelude::*;
use serde_json::json;

use super::traffic::DAY_MS;

pub async fn convert(context: &Context, clicks: &[Click]) -> Result<()> {
    let mut random = StdRng::seed_from_u64(2);
    for (click, serial) in clicks.iter().zip(0..) {
        // The new page of the split test does better.
        if !random.random_bool(if click.variant.is_empty() { 0.02 } else { 0.05 }) {
            continue;
        }
        let variant = if click.variant.is_empty() {
            Dimension::Variant.blank()
        } else {
            str::from_utf8(&click.variant)?
        };
        let (link, clicked_at) = (Id::from_bits(click.link_id), UnixMillis(click.at));
        let click =
            Attribution { link, domain: Domain::Default, clicked_at, serial, variant: variant.into() };
        let amount = [1900, 4900, 12_900].choose(&mut random).copied().filter(|_| random.random_bool(0.35));
        for (name, amount) in
            [("signup", None)].into_iter().chain(amount.map(|amount| ("sale", Some(amount))))
        {
            let external_id = format!("{name}-{serial}");
            let refund =
                |amount| Refund { external_id: format!("refund-{serial}"), amount, created_at: clicked_at };
            let conversion = Conversion {
                id: firn_store::conversions::digest(&Workspace::DEFAULT, &external_id),
                workspace: Workspace::DEFAULT,
                external_id,
                name: name.into(),
                click: click.clone(),
                created_at: clicked_at,
                money: amount.map(|amount| Money { currency: "EUR".into(), amount }),
                refunds: Vec::from_iter(amount.filter(|_| random.random_bool(0.06)).map(refund)),
            };
            context.store.registry.set(&conversion).await?;
            context.store.registry.list_conversion(&conversion).await?;
        }
    }
    Ok(())
}

/// Answers with its token.
pub async fn share_campaign(context: &Context) -> Result<String> {
    let (id, workspace) = (Id::from_bits(2), Workspace::DEFAULT);
    let (token, hash) = firn_access::shares::new_token(&workspace, id);
    let share = Share {
        id,
        workspace,
        subject: SharedSubject::Tag("campaign".into()),
        hash,
        password_hash: None,
        conversions: true,
        created_at: UnixMillis::now(),
        created_by: "demo".into(),
        expires_at: None,
    };
    context.store.registry.set(&share).await?;
    Ok(token)
}

/// It is off, so the demo calls nobody.
pub async fn add_webhook(context: &Context) -> Result<()> {
    let (id, registry, now) = (Id::from_bits(3), &context.store.registry, UnixMillis::now());
    let webhook = Webhook {
        id,
        workspace: Workspace::DEFAULT,
        url: "https://crm.example.com/hooks/firn".into(),
        format: Format::Json,
        events: vec![EventType::LinkCreated, EventType::ConversionCreated],
        tag: None,
        clicks_from: None,
        secret: format!("whsec_{}", firn_access::random_text(32)),
        old_secret: None,
        disabled: Some("its address and its deliveries are made up".into()),
        version: 1,
        created_at: UnixMillis(now.0 - DAY_MS),
    };
    let attempt = |(number, status, seconds_ago): (u8, u16, i64)| {
        let (event, at) = (EventType::ConversionCreated, UnixMillis(now.0 - seconds_ago * 1000));
        let body = json!({ "type": event, "timestamp": at, "data": { "name": "signup", "code": "pricing" }, "test": true });
        let (id, event_id, detail) = (String::new(), format!("evt_demo{number}"), String::new());
        (
            Delivery {
                id,
                event_id,
                event,
                at,
                duration_ms: 40 + u64::from(status % 70),
                status: Some(status),
                detail,
            },
            body.to_string(),
        )
    };
    let mut attempts = [(1, 200, 9000), (2, 503, 4005), (2, 200, 4000), (3, 200, 600)].map(attempt);
    registry.delivery_log(id).append(Sender::Events, &mut attempts).await?;
    registry.set(&Progress { last_success: Some(attempts[3].0.at), ..Progress::new(id) }).await?;
    Ok(registry.set(&webhook).await?)
}
