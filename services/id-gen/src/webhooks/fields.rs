//! The fields of a webhook that a caller can write.

use firn_access::Actor;
use firn_core::field::Field;
use firn_core::webhook::{EventType, Format, Webhook};
use serde::Deserialize;
use url::Url;
use utoipa::ToSchema;

use super::courier::Courier;
use crate::error::{Fault, Invalid};
use crate::names::name;

const MAX_URL_BYTES: usize = 2000;

/// A new webhook needs `url` and `events`. An edit changes only the fields that are sent.
#[derive(Clone, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct WebhookFields {
    url: Option<String>,
    events: Option<Vec<EventType>>,
    /// Only the events of links that carry it.
    #[serde(default)]
    #[schema(value_type = Option<String>)]
    tag: Field<String>,
    /// Without it, the URL decides.
    format: Option<Format>,
    /// `false` turns on one that was turned off, and sends what was waiting.
    disabled: Option<bool>,
}

impl WebhookFields {
    pub(super) fn apply(
        self,
        webhook: &mut Webhook,
        actor: &Actor,
        courier: &Courier,
    ) -> Result<(), Invalid> {
        if let Some(text) = self.url {
            let url = parse(&text, courier)?;
            (webhook.format, webhook.url) = (format_for(&url), url.into());
        }
        if webhook.url.is_empty() {
            return Err(Invalid::new("url", "this field is required"));
        }
        webhook.format = self.format.unwrap_or(webhook.format);
        if let Some(events) = self.events {
            webhook.events = EventType::ALL.into_iter().filter(|event| events.contains(event)).collect();
        }
        if webhook.events.is_empty() {
            let names = EventType::ALL.map(EventType::as_str).join(", ");
            return Err(Invalid::new("events", format!("name at least one of {names}")));
        }
        self.tag.try_map(|tag| name("tag", &tag))?.store_in(&mut webhook.tag);
        if let Some(is_off) = self.disabled {
            webhook.disabled = is_off.then(|| format!("{} turned it off", actor.name()));
        }
        Ok(())
    }
}

fn parse(text: &str, courier: &Courier) -> Result<Url, Invalid> {
    let refuse = |cause: &dyn ToString| Invalid::new("url", cause.to_string()).because(Fault::Url);
    let url = Url::parse(text.trim())
        .map_err(|_| refuse(&"expected a URL such as https://example.com/hooks/firn"))?;
    if url.as_str().len() > MAX_URL_BYTES {
        return Err(refuse(&format!("it holds at most {MAX_URL_BYTES} bytes")));
    }
    courier.outbound.check(&url).map(|()| url).map_err(|error| refuse(&error))
}

fn format_for(url: &Url) -> Format {
    let host = url.host_str().unwrap_or_default();
    let is_discord =
        ["discord.com", "discordapp.com"].iter().any(|own| format!(".{host}").ends_with(&format!(".{own}")));
    match () {
        // Slack's workflows, at other paths, take any JSON.
        () if host == "hooks.slack.com" && url.path().starts_with("/services/") => Format::Slack,
        () if is_discord && url.path().ends_with("/slack") => Format::Slack,
        () if is_discord => Format::Discord,
        () => Format::Json,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_chat_is_known_by_its_url() {
        let urls = [
            "hooks.slack.com/services/T/B/x",
            "ptb.discord.com/api/webhooks/1/x",
            "notdiscord.com/api/webhooks/1/x",
        ];
        let formats = urls.map(|url| format_for(&format!("https://{url}").parse().unwrap()));
        assert_eq!(formats, [Format::Slack, Format::Discord, Format::Json]);
    }
}
