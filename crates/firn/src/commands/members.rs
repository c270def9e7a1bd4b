//! `firn members`.

use anyhow::{Result, bail};
use reqwest::Method;
use serde_json::{Value, json};

use crate::client::{Client, Connection};
use crate::output::{Output, cell, count, harmless, listing, record, warn};

const ROLES: [&str; 4] = ["viewer", "author", "editor", "admin"];

#[derive(clap::Args)]
pub struct Members {
    #[command(subcommand)]
    action: Option<Action>,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    connection: Connection,
}

#[derive(clap::Subcommand)]
enum Action {
    /// List the members. This is the default
    List,
    /// Show a member, and what they own
    Show(Who),
    /// Print a link that lets someone join. It is good once, for 7 days
    Invite {
        email: String,
        #[arg(long, default_value = "editor", value_parser = ROLES)]
        role: String,
    },
    /// List the open invitations
    Invitations,
    /// Withdraw an invitation
    Uninvite {
        /// Its e-mail address or its ID
        invitation: String,
    },
    /// Change a member's role
    Role {
        #[command(flatten)]
        who: Who,
        #[arg(value_parser = ROLES)]
        role: String,
    },
    /// Print a link that sets a new password. It is good once, for a day
    Reset {
        #[command(flatten)]
        who: Who,
        /// Also stop asking for a code from an authenticator app
        #[arg(long)]
        remove_totp: bool,
    },
    /// Remove a member. Their sessions and keys end, and their links go on working
    Remove(Removal),
}

#[derive(clap::Args)]
struct Who {
    /// Their e-mail address or their ID
    member: String,
}

#[derive(clap::Args)]
struct Removal {
    #[command(flatten)]
    who: Who,
    /// The member who gets their links
    #[arg(long, value_name = "MEMBER")]
    links_to: Option<String>,
    /// A key of theirs that goes on working, by name or ID; repeat it for more
    #[arg(long, value_name = "KEY")]
    keep_key: Vec<String>,
    /// From every workspace
    #[arg(long)]
    everywhere: bool,
}

impl Members {
    pub async fn run(self) -> Result<()> {
        let (client, output) = (self.connection.client()?, self.output);
        match self.action.unwrap_or(Action::List) {
            Action::List => output.show(&client.list_all("/members").await?, |page| {
                let fields = ["id", "email", "name", "role", "signed_in_at"];
                listing(&page.items, &fields, "No members yet. Add one with `firn members invite EMAIL`.")
            }),
            Action::Show(who) => {
                output.show(&client.json(client.get(&who.path(&client).await?)).await?, |member: &Value| {
                    let mut shown = member.clone();
                    shown["keys"] = keys_of(member).map(|key| key["name"].clone()).collect();
                    record(&shown)
                })
            }
            Action::Invite { email, role } => {
                let request = client.post("/invitations").json(&json!({ "email": email, "role": role }));
                output.show(&client.json(request).await?, link_to_pass_on)
            }
            Action::Invitations => output.show(&client.list_all("/invitations").await?, |page| {
                listing(
                    &page.items,
                    &["id", "email", "role", "invited_by", "expires_at"],
                    "No open invitations.",
                )
            }),
            Action::Uninvite { invitation } => {
                let found = find(&client, "/invitations", &invitation).await?;
                client
                    .send(client.request(Method::DELETE, &format!("/invitations/{}", cell(&found["id"]))))
                    .await?;
                output.show(&found, |found| {
                    format!("Withdrew the invitation to {}.", harmless(&cell(&found["email"])))
                })
            }
            Action::Role { who, role } => {
                let request =
                    client.request(Method::PATCH, &who.path(&client).await?).json(&json!({ "role": role }));
                output.show(&client.json(request).await?, record)
            }
            Action::Reset { who, remove_totp } => {
                let request = client
                    .post(&(who.path(&client).await? + "/reset"))
                    .json(&json!({ "remove_totp": remove_totp }));
                output.show(&client.json(request).await?, link_to_pass_on)
            }
            Action::Remove(removal) => removal.run(&client, output).await,
        }
    }
}

impl Who {
    async fn path(&self, client: &Client) -> Result<String> {
        Ok(format!("/members/{}", cell(&find(client, "/members", &self.member).await?["id"])))
    }
}

impl Removal {
    async fn run(self, client: &Client, output: Output) -> Result<()> {
        let path = self.who.path(client).await?;
        let member: Value = client.json(client.get(&path)).await?;
        let names = |key: &Value, wanted: &String| key["id"] == **wanted || key["name"] == **wanted;
        if let Some(unknown) =
            self.keep_key.iter().find(|wanted| !keys_of(&member).any(|key| names(key, wanted)))
        {
            bail!("they have no key with the name or ID {unknown:?}; `firn members show` lists them");
        }
        let (kept, revoked): (Vec<_>, Vec<_>) =
            keys_of(&member).partition(|key| self.keep_key.iter().any(|wanted| names(key, wanted)));
        let list = |keys: &[&Value], field| Vec::from_iter(keys.iter().map(|key| cell(&key[field])));
        let query = [("keep_keys", list(&kept, "id").join(",")), ("everywhere", self.everywhere.to_string())];
        client
            .send(client.request(Method::DELETE, &path).query(&query).query(&[("links_to", &self.links_to)]))
            .await?;
        if !member["role_from_groups"].is_null() {
            warn(
                "Their groups at the identity provider give them a role, so they can come back until those change.",
            );
        }
        output.show(&member, |member| {
            let links = count(member["links"].as_u64().unwrap_or(0));
            let mut lines = vec![format!("Removed {}, and ended their sessions.", cell(&member["email"]))];
            lines.push(match &self.links_to {
                Some(heir) => format!("Links handed to {heir}: {links}"),
                None => format!(
                    "Links that go on working: {links}. `firn links --created-by {}` lists them.",
                    cell(&member["id"])
                ),
            });
            for (what, keys) in
                [("revoked", &revoked), ("kept", &kept)].into_iter().filter(|(_, keys)| !keys.is_empty())
            {
                lines.push(format!("Keys {what}: {}", list(keys, "name").join(", ")));
            }
            Vec::from_iter(lines.iter().map(|line| harmless(line))).join("\n")
        })
    }
}

fn keys_of(member: &Value) -> impl Iterator<Item = &Value> {
    member["keys"].as_array().into_iter().flatten()
}

fn link_to_pass_on(made: &Value) -> String {
    eprintln!("Pass this link on: Firn sends no mail, and cannot show it again.");
    cell(&made["url"])
}

async fn find(client: &Client, list: &str, wanted: &str) -> Result<Value> {
    let mut items = client.list_all(list).await?.items;
    items.retain(|item| item["id"] == wanted || cell(&item["email"]).eq_ignore_ascii_case(wanted));
    let what = list.trim_start_matches('/');
    match items.len() {
        0 => bail!("none of the {what} has the e-mail address or ID {wanted:?}"),
        1 => Ok(items.remove(0)),
        several => bail!("{several} {what} have the address {wanted:?}; give one's ID"),
    }
}
