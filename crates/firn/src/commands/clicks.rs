//! `firn clicks`.

use std::fs::File;
use std::io::{BufWriter, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result};
use serde::Deserialize;
use serde_json::value::RawValue;

use crate::client::{Client, Connection};
use crate::failure::Refusal;
use crate::output::{stdout, warn};

const CLICKS_A_PAGE: &str = "50000";
const LOOK_EVERY: Duration = Duration::from_secs(1);
const RETRY_AFTER: Duration = Duration::from_secs(3);

#[derive(clap::Args)]
pub struct Clicks {
    /// The link's code, or its short URL [default: every link]
    code: Option<String>,
    /// Only this domain; with a code, the link's domain
    #[arg(long, value_name = "NAME")]
    domain: Option<String>,
    /// The links that carry this tag
    #[arg(long, conflicts_with = "code")]
    tag: Option<String>,
    /// Leave out the clicks of bots
    #[arg(long)]
    no_bots: bool,
    /// Go on printing clicks as they come. With no cursor, it begins with the next click
    #[arg(long, short)]
    follow: bool,
    /// Begin where the last run ended, and note there how far this one came. The first run prints every click that is kept
    #[arg(long, value_name = "FILE")]
    cursor_file: Option<PathBuf>,
    /// Clicks are always printed as JSON, one on each line
    #[arg(long, hide = true)]
    json: bool,
    #[command(flatten)]
    connection: Connection,
}

#[derive(Deserialize)]
struct Page<'a> {
    #[serde(borrow)]
    items: Vec<&'a RawValue>,
    next_cursor: String,
    has_more: bool,
}

impl Clicks {
    pub async fn run(self) -> Result<()> {
        let (client, mut has_answered, mut is_down) = (self.connection.client()?, false, false);
        let question = self.question(&client).await?;
        let (mut cursor, _lock) = match &self.cursor_file {
            Some(path) => lock(path).and_then(|lock| Ok((read_cursor(path)?, Some(lock))))?,
            None => (if self.follow { "now".into() } else { String::new() }, None),
        };
        loop {
            let request = client
                .get("/stats/feed")
                .query(&question)
                .query(&[("cursor", &*cursor), ("limit", CLICKS_A_PAGE)]);
            let body = match async { anyhow::Ok(client.send(request).await?.bytes().await?) }.await {
                Err(error) if self.follow && has_answered && may_pass(&error) => {
                    if !std::mem::replace(&mut is_down, true) {
                        warn(&format!("{error:#}. Trying again; no click is lost."));
                    }
                    tokio::time::sleep(RETRY_AFTER).await;
                    continue;
                }
                body => body?,
            };
            let page: Page<'_> =
                serde_json::from_slice(&body).context("the server did not answer as Firn does")?;
            (has_answered, is_down) = (true, false);
            // Not an `io::Error`, which a closed pipe would be forgiven: a load that lacks clicks has failed.
            print(&page.items).map_err(|error| match self.cursor_file {
                Some(_) => anyhow::anyhow!(
                    "cannot write the clicks, so the next run prints this page again: {error}"
                ),
                None => error.into(),
            })?;
            cursor = page.next_cursor;
            if let Some(path) = &self.cursor_file {
                write_cursor(path, &cursor).with_context(|| format!("cannot write {}", path.display()))?;
            }
            match (page.has_more, self.follow) {
                (true, _) => {}
                (false, true) => tokio::time::sleep(LOOK_EVERY).await,
                (false, false) => return Ok(()),
            }
        }
    }

    async fn question(&self, client: &Client) -> Result<[(&'static str, Option<String>); 4]> {
        let (code, domain) = match self.code.clone() {
            Some(link) => {
                client.place(link, self.domain.clone()).await.map(|place| (Some(place.code), place.domain))?
            }
            None => (None, self.domain.clone()),
        };
        Ok([
            ("code", code),
            ("domain", domain),
            ("tag", self.tag.clone()),
            ("bot", self.no_bots.then(|| "false".into())),
        ])
    }
}

fn may_pass(error: &anyhow::Error) -> bool {
    error
        .downcast_ref::<Refusal>()
        .is_none_or(|Refusal(problem)| problem.status == 429 || problem.status >= 500)
}

fn print(clicks: &[&RawValue]) -> std::io::Result<()> {
    let mut out = BufWriter::with_capacity(1 << 20, stdout().lock());
    clicks.iter().try_for_each(|click| writeln!(out, "{}", click.get()))?;
    out.flush()
}

/// Two runs with one cursor would both print the same clicks. The cursor's own file is replaced, so it cannot hold the lock.
fn lock(cursor: &Path) -> Result<File> {
    let path = cursor.with_added_extension("lock");
    let file = File::create(&path).with_context(|| format!("cannot write {}", path.display()))?;
    file.try_lock().with_context(|| format!("another run is using {}", cursor.display()))?;
    Ok(file)
}

fn read_cursor(path: &Path) -> Result<String> {
    match std::fs::read_to_string(path) {
        Ok(text) => Ok(text.trim_start_matches('\u{feff}').trim().into()),
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(String::new()),
        Err(error) => Err(error).with_context(|| format!("cannot read {}", path.display())),
    }
}

fn write_cursor(path: &Path, cursor: &str) -> std::io::Result<()> {
    let draft = path.with_added_extension("new");
    let mut file = File::create(&draft)?;
    writeln!(file, "{cursor}").and_then(|()| file.sync_all())?;
    std::fs::rename(draft, path)
}
