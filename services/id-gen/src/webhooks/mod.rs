//! The operations on webhooks. `dispatch` sends their events.

mod chat;
mod courier;
mod dispatch;
mod fields;
mod messages;

use std::sync::Arc;
use std::time::Duration;

use firn_access::{Action, Actor, Denied, Resource, Turns};
use firn_core::UnixMillis;
use firn_core::webhook::{EventType, Format, Webhook};
use firn_feed::{Codes, Reader};
use firn_outbound::OutboundSettings;
use firn_runtime::Context;
use firn_store::registry::{Record, Registry};
use firn_store::webhooks::{Delivery, Progress, Sender};
use firn_store::{StoreError, Swap};
use serde_json::json;
use tokio::sync::Notify;

use self::courier::{Courier, new_secret};
pub(crate) use self::fields::WebhookFields;
use self::messages::Message;
use crate::audit::By;
use crate::error::{Failure, Invalid, from_failures};
use crate::links::Links;

/// Each adds a write to every change of a link.
const MAX_WEBHOOKS: usize = 20;
const OLD_SECRET_SIGNS_FOR: Duration = Duration::from_secs(24 * 3600);
static BY_HAND: Turns = Turns::new("test events", 16, 2, Duration::from_secs(20));

pub(crate) struct Webhooks {
    links: Arc<Links>,
    courier: Courier,
    codes: Codes,
    /// Whether no other process can be sending.
    is_alone: bool,
    changed: Notify,
}

#[derive(Debug, thiserror::Error)]
pub(crate) enum WebhookError {
    #[error("no webhook has the ID {0}")]
    NotFound(String),
    #[error("the delivery {0} is not among the latest")]
    NoDelivery(String),
    #[error("a workspace has at most {MAX_WEBHOOKS} webhooks")]
    TooMany,
    #[error("older replicas would send no events: once none runs, run `firn migrate --finish`")]
    UpgradeUnfinished,
    #[error(transparent)]
    Denied(#[from] Denied),
    #[error(transparent)]
    Invalid(#[from] Invalid),
    #[error(transparent)]
    Failed(Failure),
}

from_failures!(WebhookError);

impl Webhooks {
    pub fn new(context: &Context, links: Arc<Links>, outbound: &OutboundSettings) -> Self {
        let (codes, is_alone) =
            (Codes::new(context.store.links.clone()), context.settings.storage.store.is_none());
        Self { links, courier: Courier::new(outbound), codes, is_alone, changed: Notify::new() }
    }

    pub async fn list(&self, actor: &Actor) -> Result<Vec<Webhook>, WebhookError> {
        actor.may(Action::ManageWebhooks, Resource::Workspace)?;
        Ok(self.registry().webhooks(actor.workspace()).await?)
    }

    pub async fn get(&self, actor: &Actor, id: &str) -> Result<Webhook, WebhookError> {
        Ok(self.stored(actor, id).await?.0)
    }

    /// For a webhook that the caller was given.
    pub async fn progress(&self, webhook: &Webhook) -> Result<Option<Progress>, StoreError> {
        self.registry().get_readable(&webhook.id.to_string()).await
    }

    /// It gets the events of all that begins after the answer.
    pub async fn create(&self, actor: &Actor, fields: WebhookFields) -> Result<Webhook, WebhookError> {
        if self.list(actor).await?.len() >= MAX_WEBHOOKS {
            return Err(WebhookError::TooMany);
        }
        if self.registry().upgrade_is_unfinished().await? {
            return Err(WebhookError::UpgradeUnfinished);
        }
        let mut webhook = Webhook {
            id: self.links.minter.mint().await?,
            workspace: actor.workspace().clone(),
            url: String::new(),
            format: Format::Json,
            events: Vec::new(),
            tag: None,
            clicks_from: None,
            secret: new_secret(),
            old_secret: None,
            disabled: None,
            version: 0,
            created_at: UnixMillis::now(),
        };
        self.apply(fields, actor, &mut webhook).await?;
        // First, since it holds the outbox's epoch.
        self.registry().set(&Progress::new(webhook.id)).await?;
        self.registry().set(&webhook).await?;
        self.publish(actor, "webhook.created", &webhook).await.map(|()| webhook)
    }

    /// Any edit ends the pause after a failure.
    pub async fn edit(
        &self,
        actor: &Actor,
        id: &str,
        fields: WebhookFields,
    ) -> Result<Webhook, WebhookError> {
        loop {
            let (mut webhook, revision) = self.stored(actor, id).await?;
            self.apply(fields.clone(), actor, &mut webhook).await?;
            if self.registry().put(Some(revision), &webhook).await? == Swap::Done {
                return self.publish(actor, "webhook.edited", &webhook).await.map(|()| webhook);
            }
        }
    }

    /// For a day, deliveries are signed with the old secret too.
    pub async fn rotate_secret(&self, actor: &Actor, id: &str) -> Result<Webhook, WebhookError> {
        let rotate = |webhook: &mut Webhook| {
            let old = std::mem::replace(&mut webhook.secret, new_secret());
            webhook.old_secret = Some((old, UnixMillis::now() + OLD_SECRET_SIGNS_FOR));
            Ok::<_, StoreError>(())
        };
        let rotated = self.registry().update(&self.get(actor, id).await?.name(), rotate).await?;
        let (_, webhook) = rotated.ok_or_else(|| WebhookError::NotFound(id.into()))?;
        self.publish(actor, "webhook.secret_rotated", &webhook).await.map(|()| webhook)
    }

    pub async fn remove(&self, actor: &Actor, id: &str) -> Result<(), WebhookError> {
        let webhook = self.get(actor, id).await?;
        self.registry().remove_webhook(&webhook).await?;
        self.publish(actor, "webhook.removed", &webhook).await
    }

    /// Newest first.
    pub async fn deliveries(&self, actor: &Actor, id: &str) -> Result<Vec<Delivery>, WebhookError> {
        Ok(self.registry().delivery_log(self.get(actor, id).await?.id).list().await?)
    }

    /// With its body.
    pub async fn delivery(
        &self,
        actor: &Actor,
        id: &str,
        delivery: &str,
    ) -> Result<(Delivery, String), WebhookError> {
        let found = self.registry().delivery_log(self.get(actor, id).await?.id).get(delivery).await?;
        found.ok_or_else(|| WebhookError::NoDelivery(delivery.into()))
    }

    /// With the same ID and body.
    pub async fn resend(&self, actor: &Actor, id: &str, delivery: &str) -> Result<Delivery, WebhookError> {
        let (Delivery { event_id, event, .. }, body) = self.delivery(actor, id, delivery).await?;
        self.send_by_hand(
            actor,
            &self.get(actor, id).await?,
            Message { id: event_id, event, body: body.into() },
        )
        .await
    }

    /// Sends a sample of `event`, or else of the webhook's first.
    pub async fn test(
        &self,
        actor: &Actor,
        id: &str,
        event: Option<EventType>,
    ) -> Result<Delivery, WebhookError> {
        let webhook = self.get(actor, id).await?;
        let event = event.or(webhook.events.first().copied()).unwrap_or(EventType::LinkCreated);
        self.send_by_hand(actor, &webhook, messages::sample(&self.links.directory, &webhook, event)?).await
    }

    async fn send_by_hand(
        &self,
        actor: &Actor,
        webhook: &Webhook,
        message: Message,
    ) -> Result<Delivery, WebhookError> {
        let _turn = BY_HAND.take(actor.id()).await?;
        let mut logged = [(self.courier.send(webhook, &message).await.delivery, message.text())];
        self.registry().delivery_log(webhook.id).append(Sender::Person, &mut logged).await?;
        let [(delivery, _)] = logged;
        Ok(delivery)
    }

    async fn apply(
        &self,
        fields: WebhookFields,
        actor: &Actor,
        webhook: &mut Webhook,
    ) -> Result<(), WebhookError> {
        fields.apply(webhook, actor, &self.courier)?;
        webhook.version += 1;
        if !webhook.events.contains(&EventType::ClicksRecorded) {
            webhook.clicks_from = None;
        } else if webhook.clicks_from.is_none() {
            webhook.clicks_from = Some(Reader::end(&*self.links.store.clicks).await?.into());
        }
        Ok(())
    }

    /// With its revision.
    async fn stored(&self, actor: &Actor, id: &str) -> Result<(Webhook, i64), WebhookError> {
        actor.may(Action::ManageWebhooks, Resource::Workspace)?;
        let missing = || WebhookError::NotFound(id.into());
        let name = Webhook::name_of(actor.workspace(), id.parse().map_err(|_| missing())?);
        self.registry().get(&name).await?.map(|stored| (stored.record, stored.revision)).ok_or_else(missing)
    }

    /// The log names only the host, since the rest of a URL may be a secret.
    async fn publish(&self, actor: &Actor, action: &str, webhook: &Webhook) -> Result<(), WebhookError> {
        self.changed.notify_one();
        let details = json!({ "id": webhook.id, "events": webhook.events });
        self.links.audit.record([By::actor(actor).did(action, host_of(webhook), details)]).await?;
        self.registry().await_subscribers().await;
        Ok(())
    }

    fn registry(&self) -> &Registry {
        &self.links.store.registry
    }
}

pub(crate) fn host_of(webhook: &Webhook) -> String {
    url::Url::parse(&webhook.url).ok().and_then(|url| url.host_str().map(Into::into)).unwrap_or_default()
}
