//! A workspace's connection to Stripe, which is the secret that Stripe signs its events with. Analytics takes the events.

use firn_access::{Action, Actor, Resource};
use firn_store::conversions::StripeSecret;
use firn_store::registry::Registry;
use serde_json::json;

use crate::audit::{Audit, By};
use crate::error::Invalid;
use crate::webhooks::WebhookError;

pub(crate) struct Stripe {
    pub registry: Registry,
    pub audit: Audit,
}

impl Stripe {
    pub async fn is_connected(&self, actor: &Actor) -> Result<bool, WebhookError> {
        actor.may(Action::ManageWebhooks, Resource::Workspace)?;
        Ok(self.registry.get::<StripeSecret>(actor.workspace().as_str()).await?.is_some())
    }

    pub async fn connect(&self, actor: &Actor, secret: &str) -> Result<(), WebhookError> {
        actor.may(Action::ManageWebhooks, Resource::Workspace)?;
        let secret = secret.trim();
        let is_random =
            |rest: &str| (16..=200).contains(&rest.len()) && rest.bytes().all(|byte| byte.is_ascii_graphic());
        if !secret.strip_prefix("whsec_").is_some_and(is_random) {
            let cause = "expected the endpoint's signing secret, which begins with whsec_. Firn needs no API key of Stripe's";
            return Err(Invalid::new("secret", cause).into());
        }
        self.registry
            .set(&StripeSecret { workspace: actor.workspace().clone(), secret: secret.into() })
            .await?;
        Ok(self.audit.record([By::actor(actor).did("stripe.connected", "Stripe", json!({}))]).await?)
    }

    pub async fn disconnect(&self, actor: &Actor) -> Result<(), WebhookError> {
        actor.may(Action::ManageWebhooks, Resource::Workspace)?;
        if self.registry.remove::<StripeSecret>(actor.workspace().as_str()).await? {
            self.audit.record([By::actor(actor).did("stripe.disconnected", "Stripe", json!({}))]).await?;
        }
        Ok(())
    }
}
