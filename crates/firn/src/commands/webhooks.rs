//! `firn webhooks`.

use anyhow::{Result, ensure};
use firn_core::webhook::EventType;
use reqwest::{Method, RequestBuilder};
use serde::Serialize;
use serde_json::{Value, json};

use crate::client::{Client, Connection, segment};
use crate::input::given;
use crate::output::{Output, cell, harmless, listing, record};

#[derive(clap::Args)]
pub struct Webhooks {
    #[command(subcommand)]
    action: Option<Action>,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    connection: Connection,
}

#[derive(clap::Subcommand)]
enum Action {
    /// List the webhooks. This is the default
    List,
    /// Add a webhook, and print its secret, this once
    #[command(alias = "create", mut_arg("events", |flag| flag.required(true)))]
    Add {
        url: String,
        #[command(flatten)]
        fields: Fields,
    },
    /// Change a webhook, or turn it off or on. What waits for it is tried again at once
    Edit {
        id: String,
        #[arg(long)]
        url: Option<String>,
        #[command(flatten)]
        fields: Fields,
        /// Take the events of every link again
        #[arg(long, conflicts_with = "tag")]
        no_tag: bool,
    },
    /// Remove a webhook, and drop what waits for it
    Remove { id: String },
    /// Send a sample event, and fail unless it arrives
    Test {
        id: String,
        /// Its type [default: the webhook's first]
        #[arg(long, value_parser = EventType::ALL.map(EventType::as_str))]
        event: Option<String>,
    },
    /// List the latest deliveries, or show one with its body
    Deliveries { id: String, delivery: Option<String> },
    /// Send a delivery again, and fail unless it arrives
    Resend { id: String, delivery: String },
    /// Make a new secret, and print it. The old one signs too for 24 hours
    Rotate { id: String },
}

#[derive(clap::Args, Serialize)]
struct Fields {
    /// A type of event to send; repeat it for more
    #[arg(long = "event", alias = "events", value_name = "TYPE", value_delimiter = ',', value_parser = EventType::ALL.map(EventType::as_str))]
    events: Option<Vec<String>>,
    /// Only the events of links that carry this tag
    #[arg(long)]
    tag: Option<String>,
    /// The form of the messages [default: by the URL]
    #[arg(long, value_parser = ["json", "slack", "discord"])]
    format: Option<String>,
    /// Turn it off, or with =false on again
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    disabled: Option<bool>,
}

impl Webhooks {
    pub async fn run(self) -> Result<()> {
        let (client, output) = (self.connection.client()?, self.output);
        let path = |id: &str, rest: &str| format!("/webhooks/{}{rest}", segment(id));
        match self.action.unwrap_or(Action::List) {
            Action::List => output.show(&client.list_all("/webhooks").await?, |page| {
                let advice = "No webhooks. Add one with `firn webhooks add URL --event link.created`.";
                listing(&page.items, &["id", "url", "events", "tag", "state", "detail"], advice)
            }),
            Action::Add { url, fields } => {
                let mut fields = given(&fields)?;
                fields.insert("url".into(), url.into());
                show_secret(output, &client.json(client.post("/webhooks").json(&fields)).await?)
            }
            Action::Edit { id, url, fields, no_tag } => {
                let mut fields = given(&fields)?;
                fields.extend(url.map(|url| ("url".into(), url.into())));
                fields.extend(no_tag.then(|| ("tag".into(), Value::Null)));
                output.show(
                    &client.json(client.request(Method::PATCH, &path(&id, "")).json(&fields)).await?,
                    record,
                )
            }
            Action::Remove { id } => {
                client.send(client.request(Method::DELETE, &path(&id, ""))).await?;
                output.show(&json!({ "id": id }), |_| "The webhook is removed.".into())
            }
            Action::Test { id, event } => {
                attempt(&client, output, client.post(&path(&id, "/test")).json(&json!({ "type": event })))
                    .await
            }
            Action::Deliveries { id, delivery: None } => {
                output.show(&client.list_all(&path(&id, "/deliveries")).await?, |page| {
                    let mut attempts = page.items.clone();
                    attempts.iter_mut().for_each(|attempt| {
                        attempt["detail"] = format!("{:.60}", cell(&attempt["detail"]).trim()).into()
                    });
                    listing(
                        &attempts,
                        &["id", "at", "type", "status", "duration_ms", "detail"],
                        "Nothing was sent yet.",
                    )
                })
            }
            Action::Deliveries { id, delivery: Some(delivery) } => output.show(
                &client.json(client.get(&path(&id, &format!("/deliveries/{}", segment(&delivery))))).await?,
                record,
            ),
            Action::Resend { id, delivery } => {
                attempt(
                    &client,
                    output,
                    client.post(&path(&id, &format!("/deliveries/{}/resend", segment(&delivery)))),
                )
                .await
            }
            Action::Rotate { id } => {
                show_secret(output, &client.json(client.post(&path(&id, "/secret"))).await?)
            }
        }
    }
}

fn show_secret(output: Output, webhook: &Value) -> Result<()> {
    output.show(webhook, |webhook| {
        eprintln!(
            "This is the secret of the webhook {}. Keep it now: it cannot be shown again.",
            cell(&webhook["id"])
        );
        cell(&webhook["secret"])
    })
}

async fn attempt(client: &Client, output: Output, request: RequestBuilder) -> Result<()> {
    let delivery: Value = client.json(request).await?;
    output.show(&delivery, record)?;
    let cause = delivery["status"]
        .as_u64()
        .map_or_else(|| cell(&delivery["detail"]), |status| format!("it answered {status}"));
    ensure!(delivery["succeeded"] == true, "the receiver did not take it: {}", harmless(&cause));
    Ok(())
}
