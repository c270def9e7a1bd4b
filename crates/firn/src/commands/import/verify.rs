//! `--verify` asks for each link as a visitor would, but with HEAD, which counts no click.

use std::fmt;
use std::fs::File;
use std::io::{BufRead, BufReader, BufWriter, Seek, Write};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use firn_import::report::{MAX_PROBLEMS, RowDetails, RowResult};
use futures_util::{StreamExt, stream};
use indicatif::ProgressBar;
use reqwest::header::{HOST, LOCATION};
use serde::Serialize;

use crate::client::{Client, segment};

const AT_ONCE: usize = 16;
const ANSWER_WAIT: Duration = Duration::from_secs(30);
/// A change reaches every replica within a second.
const FAN_OUT: Duration = Duration::from_secs(1);

/// The rows wait in a file, so that the import is not held up and memory does not grow.
pub(super) struct Verifier {
    rows: BufWriter<File>,
    count: u64,
    verification: Verification,
}

#[derive(Default, Serialize)]
pub(super) struct Verification {
    pub right: u64,
    pub wrong: u64,
    pub not_checked: u64,
    /// The first 1,000.
    pub mismatches: Vec<Mismatch>,
}

#[derive(Serialize)]
pub(super) struct Mismatch {
    line: u64,
    short_url: String,
    url: String,
    /// Zero if the address cannot be asked for.
    status: u16,
    location: Option<String>,
}

impl Verifier {
    pub(super) fn new() -> Result<Self> {
        let rows = BufWriter::new(tempfile::tempfile().context("cannot make a working file")?);
        Ok(Self { rows, count: 0, verification: Verification::default() })
    }

    pub(super) fn remember(&mut self, row: &RowResult, details: &RowDetails) -> Result<()> {
        if row.verifiable || details.out_of_reach {
            self.count += 1;
            writeln!(self.rows, "{}", serde_json::to_string(&(row, details))?)?;
        } else if !row.outcome.is_problem() {
            self.verification.not_checked += 1;
        }
        Ok(())
    }

    pub(super) async fn run(self, client: &Client, bar: &ProgressBar) -> Result<Verification> {
        let (mut file, mut verification) = (self.rows.into_inner()?, self.verification);
        file.rewind()?;
        super::begin(bar, "verifying", "{human_pos} of {human_len} links");
        bar.set_length(self.count);
        let settled = Instant::now() + FAN_OUT;
        let check = async |line: std::io::Result<String>| {
            let ((row, details), is_early) = (serde_json::from_str(&line?)?, Instant::now() < settled);
            match ask(client, &row, &details).await? {
                Some(_) if is_early => {
                    tokio::time::sleep_until(settled.into()).await;
                    ask(client, &row, &details).await
                }
                answer => Ok(answer),
            }
        };
        let mut answers = stream::iter(BufReader::new(file).lines()).map(check).buffered(AT_ONCE);
        while let Some(answer) = answers.next().await {
            bar.inc(1);
            let mismatch = answer?;
            *if mismatch.is_some() { &mut verification.wrong } else { &mut verification.right } += 1;
            verification.mismatches.extend(mismatch);
            verification.mismatches.truncate(MAX_PROBLEMS);
        }
        Ok(verification)
    }
}

/// Of the server itself, under the link's host name, so it works before any DNS record is changed.
async fn ask(client: &Client, row: &RowResult, details: &RowDetails) -> Result<Option<Mismatch>> {
    let (Some(domain), Some(code), Some(url)) = (&row.domain, &row.code, &row.url) else {
        anyhow::bail!("the server did not say where the link of line {} is", row.line);
    };
    let asked = if details.old_path.is_some() || details.out_of_reach { &row.old } else { &row.short_url };
    let mismatch = |status, location| Mismatch {
        line: row.line,
        short_url: asked.clone().unwrap_or_default(),
        url: url.to_string(),
        status,
        location,
    };
    if details.out_of_reach {
        return Ok(Some(mismatch(0, None)));
    }
    let path = details.old_path.clone().unwrap_or_else(|| code.as_str().into());
    let path: Vec<_> = path.split('/').map(|part| segment(part).to_string()).collect();
    let request = client.http.head(format!("{}/{}", client.server, path.join("/"))).header(HOST, domain);
    let answer = request
        .timeout(ANSWER_WAIT)
        .send()
        .await
        .context("the links are imported, but cannot be verified")?;
    let location =
        answer.headers().get(LOCATION).map(|value| String::from_utf8_lossy(value.as_bytes()).into_owned());
    let is_right = answer.status().is_redirection() && location.as_deref() == Some(url.as_str());
    Ok((!is_right).then(|| mismatch(answer.status().as_u16(), location)))
}

impl fmt::Display for Mismatch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { line, short_url, url, status, location } = self;
        match location {
            Some(location) => write!(f, "line {line}: {short_url} leads to {location}, and not to {url}"),
            None if *status == 0 => {
                write!(f, "line {line}: {short_url} is outside --public-url, and never reaches Firn")
            }
            None => write!(f, "line {line}: {short_url} answers {status}, and does not lead to {url}"),
        }
    }
}
