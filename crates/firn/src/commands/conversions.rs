//! `firn conversions`. `firn stats` shows them.

use anyhow::Result;
use reqwest::{Method, StatusCode};
use serde::Serialize;
use serde_json::{Value, json};

use crate::client::{Client, Connection};
use crate::input::{given, secret};
use crate::output::{Output, cell, record};

#[derive(clap::Args)]
pub struct Conversions {
    #[command(subcommand)]
    action: Action,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    connection: Connection,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Report a sign-up, a sale or anything else that a click led to
    Add(NewConversion),
    /// Report that a sale was paid back
    Refund(NewRefund),
    /// Show what to enter at Stripe, and store the secret that Stripe then gives
    Stripe {
        /// The endpoint's signing secret, or - to read it from standard input
        #[arg(long, value_name = "SECRET")]
        secret: Option<String>,
        /// Refuse Stripe's events from now on
        #[arg(long, conflicts_with = "secret")]
        disconnect: bool,
    },
}

#[derive(clap::Args, Serialize)]
struct NewConversion {
    /// What happened, such as signup or sale
    name: String,
    /// Your own ID of it, such as an order's number. A repeat changes nothing
    #[arg(long, value_name = "ID")]
    external_id: String,
    /// The value of firn_click
    #[arg(long, value_name = "TOKEN", required_unless_present = "customer")]
    click: Option<String>,
    /// Your own ID of the customer. Their later conversions need no --click
    #[arg(long, value_name = "ID")]
    customer: Option<String>,
    /// In minor units: 4900 is 49.00 EUR
    #[arg(long, value_name = "N", requires = "currency")]
    amount: Option<u64>,
    /// An ISO 4217 code, such as EUR
    #[arg(long, value_name = "CODE")]
    currency: Option<String>,
}

#[derive(clap::Args, Serialize)]
struct NewRefund {
    /// The external ID of the sale
    #[arg(value_name = "SALE")]
    refund_of: String,
    /// Your own ID of the refund. A repeat changes nothing
    #[arg(long, value_name = "ID")]
    external_id: String,
    /// In minor units [default: all that is left of the sale]
    #[arg(long, value_name = "N")]
    amount: Option<u64>,
}

impl Conversions {
    pub async fn run(self) -> Result<()> {
        let client = self.connection.client()?;
        let report = match self.action {
            Action::Add(new) => given(&new)?,
            Action::Refund(new) => given(&new)?,
            Action::Stripe { secret, disconnect } => {
                return stripe(&client, self.output, secret, disconnect).await;
            }
        };
        let response = client.send(client.post("/stats/conversions").json(&report)).await?;
        if response.status() == StatusCode::OK {
            eprintln!("This external ID was reported before, so nothing has changed.");
        }
        self.output.show(&response.json().await?, record)
    }
}

async fn stripe(client: &Client, output: Output, given: Option<String>, disconnect: bool) -> Result<()> {
    if disconnect {
        client.send(client.request(Method::DELETE, "/stripe")).await?;
    }
    let request = match secret(given)? {
        Some(secret) => client.request(Method::PUT, "/stripe").json(&json!({ "secret": secret })),
        None => client.get("/stripe"),
    };
    output.show(&client.json(request).await?, |stripe: &Value| {
        let (url, events) = (cell(&stripe["url"]), cell(&stripe["events"]).replace(", ", "\n  "));
        let (state, next) = match stripe["connected"] == true {
            true => ("Stripe is connected. Its webhook", ""),
            false => (
                "Stripe is not connected. Add a webhook there, which",
                "\nThen run `firn conversions stripe --secret -`.",
            ),
        };
        format!("{state} sends to\n  {url}\nthese events:\n  {events}{next}")
    })
}
