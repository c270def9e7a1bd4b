//! `firn shorten --file`. The server reads the file, so the command and the API cannot differ.

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde::Serialize;
use serde_json::{Map, Value, json};

use crate::client::Client;
use crate::commands::export::target::Target;
use crate::input::read_file;
use crate::output::{Output, count};

#[derive(clap::Args, Serialize)]
#[command(next_help_heading = "A link for each row")]
pub struct Sheet {
    /// A CSV or xlsx file of up to 50,000 rows. Running it again gives the same links
    #[arg(long, value_name = "FILE")]
    #[serde(skip)]
    pub file: Option<PathBuf>,
    /// Where to write the sheet with its column short_url, as CSV [default: standard output]
    #[arg(long, short, value_name = "FILE", requires = "file")]
    #[serde(skip)]
    output: Option<PathBuf>,
    /// The column of destinations, by heading or number [default: the one that holds URLs]
    #[arg(long, value_name = "COLUMN", requires = "file", conflicts_with = "url")]
    column: Option<String>,
    /// The encoding of text with no byte-order mark [default: UTF-8, or else Windows-1252]
    #[arg(long, value_name = "NAME", requires = "file")]
    encoding: Option<String>,
    /// What parts the columns [default: as the rows show]
    #[arg(long, value_name = "NAME", requires = "file", value_parser = ["comma", "semicolon", "tab", "pipe", "none"])]
    delimiter: Option<String>,
    /// A workbook's sheet [default: the first that holds URLs, or else rows]
    #[arg(long, value_name = "NAME", requires = "file")]
    sheet: Option<String>,
}

impl Sheet {
    /// `link` is what all the links share.
    pub async fn run(
        &self,
        client: &Client,
        output: Output,
        file: &Path,
        link: Map<String, Value>,
    ) -> Result<()> {
        let to = self.output.as_deref().filter(|path| path.as_os_str() != "-");
        ensure!(to.is_some() || !output.json, "with --json, name a file for the sheet with --output");
        let is_workbook =
            to.and_then(Path::extension).is_some_and(|ending| ending.eq_ignore_ascii_case("xlsx"));
        ensure!(!is_workbook, "the sheet comes back as CSV; name a file that ends in .csv");
        let (content, mut target) = (read_file(file)?, Target::create(to.unwrap_or(Path::new("-")))?);
        let request = client.post("/sheets").query(self).query(&[("link", Value::from(link).to_string())]);
        let answer = client.send(request.body(content)).await?;
        let number = |name| {
            answer.headers().get(name).and_then(|value| value.to_str().ok()?.parse().ok()).unwrap_or(0)
        };
        let [created, existing, kept, problems] =
            ["Firn-Created", "Firn-Existing", "Firn-Kept", "Firn-Problems"].map(number);
        target.write_all(
            &answer
                .bytes()
                .await
                .context("the answer was cut short; run it again, which gives the same links")?,
        )?;
        target.finish()?;

        let others = [
            (existing, "from an earlier run"),
            (kept, "left, as their short_url was filled in"),
            (problems, "without a link"),
        ];
        let others = others
            .into_iter()
            .filter(|(rows, _)| *rows > 0)
            .map(|(rows, what)| format!(", {} {what}", count(rows)));
        let summary = format!("Rows: {} with a new link{}.", count(created), others.collect::<String>());
        match to {
            Some(_) => output.show(
                &json!({ "created": created, "existing": existing, "kept": kept, "problems": problems }),
                |_| summary,
            )?,
            None => eprintln!("{summary}"),
        }
        ensure!(
            problems == 0,
            "{} of the rows got no link; the column short_url_problem says why",
            count(problems)
        );
        Ok(())
    }
}
