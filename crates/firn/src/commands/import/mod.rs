//! `firn import`. The server reads the file, so the command and the API cannot differ.

mod parameters;
mod rejected;
mod summary;
mod verify;

use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use firn_import::export::guarded;
use firn_import::report::{DetailsEvent, Event, Report, RowDetails, RowResult, Updates};
use futures_util::TryStreamExt;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use reqwest::header::CONTENT_LENGTH;
use serde::Serialize;
use tokio::io::{AsyncBufReadExt, AsyncRead};
use tokio_util::io::{ReaderStream, StreamReader};

use super::export::target::Target;
use crate::client::{Client, Connection};
use crate::output::{Output, count, harmless};
use parameters::Parameters;
use rejected::Rejected;
use verify::{Verification, Verifier};

const RERUN: &str = "run the same command again to finish it; nothing will be doubled";

#[derive(clap::Args)]
pub struct Import {
    /// An export of another shortener, a sheet, a list of URLs, a YOURLS dump, an nginx map or Netlify's _redirects. - is standard input
    file: PathBuf,

    #[command(flatten)]
    parameters: Parameters,

    /// Where a field is, by heading or number, such as url=Target or code=2. With nothing after =, it is left out
    #[arg(long, value_name = "FIELD=COLUMN")]
    column: Vec<String>,

    /// Write each old link beside its new one, as CSV
    #[arg(long, value_name = "FILE", visible_alias = "map")]
    mapping: Option<PathBuf>,

    /// Write the rows that are rejected or in conflict as CSV, with the reason, to mend and import again
    #[arg(long, value_name = "FILE")]
    rejected: Option<PathBuf>,

    /// Afterwards, ask the server for each link, by its old address, and compare where it leads. No click is counted
    #[arg(long, conflicts_with = "dry_run")]
    verify: bool,

    #[command(flatten)]
    connection: Connection,

    #[command(flatten)]
    output: Output,
}

#[derive(Serialize)]
struct Outcome {
    #[serde(flatten)]
    report: Report,
    #[serde(flatten)]
    updates: Option<Updates>,
    #[serde(skip_serializing_if = "Option::is_none")]
    verification: Option<Verification>,
}

impl Import {
    pub async fn run(self) -> Result<()> {
        let client = self.connection.patient_client()?;
        let is_the_file = |path: &PathBuf| {
            path.canonicalize().is_ok_and(|path| self.file.canonicalize().is_ok_and(|file| file == path))
        };
        ensure!(
            !self.mapping.as_ref().is_some_and(is_the_file),
            "--mapping would overwrite the file that is imported"
        );
        ensure!(
            !self.rejected.as_ref().is_some_and(is_the_file),
            "--rejected would overwrite the file that is imported"
        );
        let mut rejected = self.rejected.as_deref().map(Rejected::create).transpose()?;
        let mut mapping =
            self.mapping.as_deref().map(Target::create).transpose()?.map(csv::Writer::from_writer);
        if let Some(mapping) = &mut mapping {
            mapping.write_record(["line", "old", "new", "url", "outcome", "reason"])?;
        }
        let mut verifier = self.verify.then(Verifier::new).transpose()?;
        let bar = ProgressBar::no_length().with_finish(ProgressFinish::AndClear);
        let report = self.send(&client, &bar, |row, details| {
            if row.outcome.is_problem() && !self.output.json {
                // A reader that has left, like `head`, must not end the import.
                let _ = bar.suspend(|| writeln!(io::stdout(), "{}", summary::problem(&row)));
            }
            verifier.as_mut().map(|verifier| verifier.remember(&row, &details)).transpose()?;
            rejected.as_mut().map(|rejected| rejected.add(&row, &details)).transpose()?;
            Ok(mapping.as_mut().map_or(Ok(()), |mapping| mapping.write_record(mapped(row)))?)
        });
        let (report, updates) = report.await?;
        if let Some(mapping) = mapping {
            mapping.into_inner().map_err(|error| error.into_error())?.finish()?;
        }
        rejected.map(Rejected::finish).transpose()?;
        let verification = match verifier {
            Some(verifier) => Some(verifier.run(&client, &bar).await?),
            None => None,
        };
        bar.finish_and_clear();

        let outcome = Outcome { report, updates: self.parameters.update.then_some(updates), verification };
        self.output.show(&outcome, summary::of)?;
        let left_out = outcome.report.conflicts + outcome.report.rejected;
        let verb = if outcome.report.dry_run { "would not be" } else { "could not be" };
        ensure!(left_out == 0, "{} of the file's links {verb} imported", count(left_out));
        let wrong = outcome.verification.map_or(0, |verification| verification.wrong);
        ensure!(wrong == 0, "{} of the links did not lead where the file says", count(wrong));
        Ok(())
    }

    async fn send(
        &self,
        client: &Client,
        bar: &ProgressBar,
        mut each: impl FnMut(RowResult, RowDetails) -> Result<()>,
    ) -> Result<(Report, Updates)> {
        let stream = if self.verify || self.mapping.is_some() { "all" } else { "problems" };
        let request = client.post("/import").query(&self.parameters);
        let request = request.query(&[("stream", stream), ("columns", &self.column.join(","))]);
        let request = request.query(&[("default_domain", client.domain(None).await?)]);
        let request = request.query(&[("details", (self.verify || self.rejected.is_some()).then_some(true))]);
        let (file, length) = self.open(bar).await?;
        // So that a file that cannot fit is refused before it is sent.
        let request =
            length.into_iter().fold(request, |request, length| request.header(CONTENT_LENGTH, length));
        let (file, sent) = (ReaderStream::with_capacity(file, 256 << 10), bar.clone());
        let file = file.inspect_ok(move |chunk| sent.inc(chunk.len() as u64));
        let answer = client.send(request.body(reqwest::Body::wrap_stream(file))).await?;

        begin(bar, "importing", "{human_pos} of {human_len} rows");
        let mut lines = StreamReader::new(answer.bytes_stream().map_err(io::Error::other)).lines();
        let mut details = RowDetails::default();
        while let Ok(Some(line)) = lines.next_line().await {
            let Ok(event) = serde_json::from_str(&line) else {
                let Ok(event) = serde_json::from_str::<DetailsEvent>(&line) else { break };
                details = event.details;
                continue;
            };
            match event {
                Event::Progress { done, total } => bar.update(|state| {
                    state.set_len(total);
                    state.set_pos(done);
                }),
                Event::Row(row) => each(row, std::mem::take(&mut details))?,
                Event::Report(report) => {
                    let mut line: serde_json::Value = serde_json::from_str(&line)?;
                    return Ok((report, serde_json::from_value(line["report"].take())?));
                }
                Event::Error(problem) => {
                    bail!(
                        "the import stopped ({}); {RERUN}",
                        harmless(problem["detail"].as_str().unwrap_or_default())
                    )
                }
            }
        }
        bail!("the server went away during the import; {RERUN}")
    }

    /// Also answers with its length, unless it is a pipe.
    async fn open(&self, bar: &ProgressBar) -> Result<(Box<dyn AsyncRead + Send + Unpin>, Option<u64>)> {
        begin(bar, "sending", "{bytes}");
        if self.file.as_os_str() == "-" {
            return Ok((Box::new(tokio::io::stdin()), None));
        }
        let unreadable = || format!("cannot read {}", self.file.display());
        let file = tokio::fs::File::open(&self.file).await.with_context(unreadable)?;
        let about = file.metadata().await.with_context(unreadable)?;
        ensure!(!about.is_dir(), "{}: it is a folder", unreadable());
        bar.set_length(about.len());
        Ok((Box::new(file), about.is_file().then_some(about.len())))
    }
}

/// The bar is drawn only on a terminal.
fn begin(bar: &ProgressBar, step: &str, amount: &str) {
    let style = ProgressStyle::with_template(&format!("{step} {{wide_bar}} {amount}, {{eta}} left"));
    bar.set_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()));
    bar.reset();
}

fn mapped(row: RowResult) -> [String; 6] {
    let (line, url, outcome) =
        (row.line.to_string(), row.url.map(|url| url.to_string()), row.outcome.as_str());
    let cells = [Some(line), row.old, row.short_url, url, Some(outcome.into()), row.reason];
    cells.map(|cell| guarded(cell.unwrap_or_default()))
}
