//! The command line.

mod admin_key;
mod audit;
mod backup;
mod blocked;
mod clicks;
mod conversions;
mod dead_letters;
mod demo;
mod domains;
mod export;
mod health;
mod id;
mod import;
mod keys;
mod links;
mod mcp;
mod members;
mod migrate;
mod restore;
mod secrets;
mod serve;
mod shards;
mod shares;
mod shorten;
mod stats;
mod webhooks;
mod workspaces;

use anyhow::Result;
use clap::CommandFactory;

#[derive(clap::Parser)]
#[command(name = "firn", version, about)]
pub struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
#[allow(clippy::large_enum_variant, reason = "there is only ever one")]
enum Command {
    /// Run Firn: all three services, on one port
    Serve(serve::Serve),
    /// Run a throw-away server with made-up links and clicks
    Demo(demo::Demo),
    /// Make a short link
    Shorten(shorten::Shorten),
    /// List, show, edit and delete links
    Links(links::Links),
    /// Show the clicks of a link, a tag, a domain or everything
    Stats(stats::Stats),
    /// Print each click once, for a pipeline or a warehouse
    Clicks(clicks::Clicks),
    /// Report a sign-up, a sale or a refund, and connect Stripe
    Conversions(conversions::Conversions),
    /// Share the report of a link or a tag, with someone who has no account
    Shares(shares::Shares),
    /// Have events sent to a program, to Slack or to Discord
    Webhooks(webhooks::Webhooks),
    /// Bring links in from a file
    Import(import::Import),
    /// Write every link as CSV or JSON Lines
    Export(export::Export),
    /// Mint and decode IDs, and list the workers that mint them
    Id(id::Id),
    /// List, create and revoke API keys, and replace the admin key
    Keys(keys::Keys),
    /// List, add, edit and remove domains
    Domains(domains::Domains),
    /// List and add workspaces, which keep teams apart
    Workspaces(workspaces::Workspaces),
    /// Invite, list, change and remove people
    Members(members::Members),
    /// Show who signed in, and who changed what
    Audit(audit::Audit),
    /// Block destination hosts, one by one or from a file
    Blocked(blocked::Blocked),
    /// Let an assistant shorten, find, edit and report, over MCP on standard input and output
    Mcp(mcp::Mcp),
    /// Save everything to one file
    Backup(backup::Backup),
    /// Fill an empty store from a backup
    Restore(restore::Restore),
    /// Create the store's schema, or bring it up to date
    Migrate(migrate::Migrate),
    /// List or add the shards that let a cluster's analytics scale
    Shards(shards::Shards),
    /// Count or replay the click batches that could not be stored
    DeadLetters(dead_letters::DeadLetters),
    /// Make a cluster's secrets, once
    Secrets(secrets::Secrets),
    /// Exit with 0 if a server is ready, as a health check
    Health(health::Health),
    /// Print the completion script for a shell
    Completions { shell: clap_complete::Shell },
}

impl Cli {
    /// The commands in which every flag is a setting, and so has a variable.
    pub fn takes_settings(command: &str) -> bool {
        matches!(command, "serve" | "backup" | "restore" | "migrate" | "shards" | "dead-letters" | "secrets")
    }

    pub fn problems(&self) -> Vec<String> {
        match &self.command {
            Command::Serve(serve) => serve.problems(),
            _ => Vec::new(),
        }
    }

    pub fn run(self) -> Result<()> {
        match self.command {
            Command::Serve(command) => command.run(),
            Command::Demo(command) => command.run(),
            Command::Shorten(command) => block_on(command.run()),
            Command::Links(command) => block_on(command.run()),
            Command::Stats(command) => block_on(command.run()),
            Command::Clicks(command) => block_on(command.run()),
            Command::Conversions(command) => block_on(command.run()),
            Command::Shares(command) => block_on(command.run()),
            Command::Webhooks(command) => block_on(command.run()),
            Command::Import(command) => block_on(command.run()),
            Command::Export(command) => block_on(command.run()),
            Command::Id(command) => block_on(command.run()),
            Command::Keys(command) => block_on(command.run()),
            Command::Domains(command) => block_on(command.run()),
            Command::Workspaces(command) => block_on(command.run()),
            Command::Members(command) => block_on(command.run()),
            Command::Audit(command) => block_on(command.run()),
            Command::Blocked(command) => block_on(command.run()),
            Command::Mcp(command) => block_on(command.run()),
            Command::Backup(command) => block_on(command.run()),
            Command::Restore(command) => block_on(command.run()),
            Command::Migrate(command) => block_on(command.run()),
            Command::Shards(command) => block_on(command.run()),
            Command::DeadLetters(command) => block_on(command.run()),
            Command::Secrets(command) => block_on(command.run()),
            Command::Health(command) => block_on(command.run()),
            Command::Completions { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut Self::command(), "firn", &mut script);
                Ok(std::io::Write::write_all(&mut std::io::stdout(), &script)?)
            }
        }
    }
}

fn block_on(command: impl Future<Output = Result<()>>) -> Result<()> {
    tokio::runtime::Runtime::new()?.block_on(command)
}
