//! `firn domains`.

use std::path::PathBuf;

use anyhow::{Context, Result};
use reqwest::Method;
use serde::Serialize;
use serde_json::{Map, Value, json};

use crate::client::{Connection, segment};
use crate::input::{cleared, given, read_file, read_json};
use crate::output::{Output, cell, harmless, listing, record, warn};

#[derive(clap::Args)]
pub struct Domains {
    #[command(subcommand)]
    action: Option<Action>,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    connection: Connection,
}

#[derive(clap::Subcommand)]
enum Action {
    /// List the domains. This is the default
    List,
    /// Add a domain, with codes of its own
    Add {
        name: String,
        #[command(flatten)]
        targets: Targets,
        /// Let every workspace make links on it
        #[arg(long)]
        shared: bool,
    },
    /// Change where a domain's / and its unknown codes lead, its name and logo, or its files for apps
    Edit {
        name: String,
        #[command(flatten)]
        targets: Targets,
        /// Fields to clear, with commas between, such as root-url
        #[arg(long, value_name = "FIELDS", value_delimiter = ',')]
        clear: Vec<String>,
        /// Let every workspace make links on it
        #[arg(long, conflicts_with = "give_to")]
        shared: bool,
        /// Let only this workspace make links on it. The links of others stay theirs, and go on working
        #[arg(long, value_name = "WORKSPACE")]
        give_to: Option<String>,
    },
    /// Try again now to get a domain's certificate, as after mending its DNS record
    Retry { name: String },
    /// Make a domain answer 410. Its links are kept, and adding it again brings them back
    Remove { name: String },
}

#[derive(clap::Args, Serialize)]
struct Targets {
    /// Where / leads
    #[arg(long, value_name = "URL")]
    root_url: Option<String>,
    /// Where unknown codes lead
    #[arg(long, value_name = "URL")]
    not_found_url: Option<String>,
    /// Append the unknown path to --not-found-url, for an old shortener to answer
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    forward_not_found: Option<bool>,
    /// What visitors' pages show in place of the host
    #[arg(long, value_name = "TEXT")]
    brand_name: Option<String>,
    /// A PNG, JPEG or WebP file, for visitors' pages and QR codes
    #[arg(long, value_name = "FILE")]
    #[serde(skip)]
    logo: Option<PathBuf>,
    /// The JSON that lets an iOS app open links, or a file that holds it
    #[arg(long, value_name = "JSON")]
    apple_app_site_association: Option<String>,
    /// The same for an Android app
    #[arg(long, value_name = "JSON")]
    asset_links: Option<String>,
}

type Logo = Vec<u8>;

impl Targets {
    /// The fields, and the logo's file.
    fn read(&self) -> Result<(Map<String, Value>, Option<Logo>)> {
        let mut body = given(self)?;
        for (field, argument) in [
            ("apple_app_site_association", &self.apple_app_site_association),
            ("asset_links", &self.asset_links),
        ] {
            if let Some(argument) = argument {
                body[field] =
                    read_json(argument).with_context(|| format!("--{}", field.replace('_', "-")))?;
            }
        }
        Ok((body, self.logo.as_deref().map(read_file).transpose()?))
    }
}

impl Domains {
    pub async fn run(self) -> Result<()> {
        let client = self.connection.client()?;
        let one = |method, name: &str| client.request(method, &format!("/domains/{}", segment(name)));
        let logo_of =
            |method, name: &str| client.request(method, &format!("/domains/{}/logo", segment(name)));
        let with_logo = async |domain: Value, logo: Option<Logo>| match logo {
            Some(file) => client
                .json(logo_of(Method::PUT, &cell(&domain["name"])).body(file))
                .await
                .context("the domain was saved, but not its logo"),
            None => Ok(domain),
        };
        match self.action.unwrap_or(Action::List) {
            Action::List => self.output.show(&client.list_all("/domains").await?, |page| {
                page.items.iter().for_each(warn_of_targets);
                let has_https = page.items.iter().any(|domain| domain["certificate"].is_object());
                listing(
                    &page.items.iter().map(for_people).collect::<Vec<_>>(),
                    &["name", "default", "root_url", "not_found_url", "certificate"]
                        [..4 + usize::from(has_https)],
                    "This key reaches no domain.",
                )
            }),
            Action::Add { name, targets, shared } => {
                let (mut body, logo) = targets.read()?;
                body.extend(shared.then(|| ("workspace".into(), Value::Null)));
                body.insert("name".into(), name.into());
                let domain = with_logo(client.json(client.post("/domains").json(&body)).await?, logo).await?;
                self.output.show(&domain, |domain| {
                    warn_of_targets(domain);
                    let name = cell(&for_people(domain)["name"]);
                    format!("Added {name}. Point its DNS at this server, then use `firn shorten URL --domain {name}`.")
                })
            }
            Action::Edit { name, targets, clear, shared, give_to } => {
                let (mut body, logo) = targets.read()?;
                body.extend(cleared(&clear));
                body.extend((shared || give_to.is_some()).then(|| ("workspace".into(), give_to.into())));
                if body.shift_remove("logo").is_some() {
                    client.send(logo_of(Method::DELETE, &name)).await?;
                }
                let domain =
                    with_logo(client.json(one(Method::PATCH, &name).json(&body)).await?, logo).await?;
                self.output.show(&domain, |domain| {
                    warn_of_targets(domain);
                    record(&for_people(domain))
                })
            }
            Action::Retry { name } => {
                let domain: Value =
                    client.json(client.post(&format!("/domains/{}/certificate", segment(&name)))).await?;
                self.output.show(&domain, |_| "Trying again. `firn domains` shows how it went.".into())
            }
            Action::Remove { name } => {
                client.send(one(Method::DELETE, &name)).await?;
                self.output
                    .show(&json!({ "name": name }), |_| format!("Removed {name}. Its links answer 410."))
            }
        }
    }
}

/// Under its name as it was typed, and not in Punycode.
fn for_people(domain: &Value) -> Value {
    let mut domain = domain.clone();
    if let Some(name) = domain.as_object_mut().and_then(|fields| fields.shift_remove("display_name")) {
        domain["name"] = name;
    }
    domain["certificate"] = domain["certificate"]["state"].clone();
    domain
}

fn warn_of_targets(domain: &Value) {
    let name = cell(&for_people(domain)["name"]);
    if domain["unservable"] == true {
        warn(&format!("{name} belongs to another product, so no visit to it reaches Firn."));
    }
    if let Some(detail) = domain["certificate"]["detail"].as_str() {
        warn(&format!("{name}: {}", harmless(detail)));
    }
    for field in domain["blocked_targets"].as_array().into_iter().flatten() {
        warn(&format!("The {} of {name} is on a blocked host, so visitors are not sent there.", cell(field)));
    }
}
