//! `firn links bulk`.

use anyhow::{Result, bail, ensure};
use serde_json::{Value, json};

use crate::client::Client;
use crate::input::read_json;
use crate::output::{Output, cell, table};

pub async fn run(client: &Client, output: Output, file: &str) -> Result<()> {
    let body = match read_json(file)? {
        Value::Array(operations) => json!({ "operations": operations }),
        body => body,
    };
    let answer: Value = client.json(client.post("/bulk").json(&body)).await?;
    let Some(results) = answer["results"].as_array() else { bail!("the server's answer has no results") };
    let row = |(n, result): (usize, &Value)| {
        let outcome = result.pointer("/link/short_url").or(result.pointer("/error/detail"));
        vec![(n + 1).to_string(), cell(&result["status"]), outcome.map_or_else(|| "deleted".into(), cell)]
    };
    output.show(&answer, |_| table(&["#", "STATUS", "RESULT"], results.iter().enumerate().map(row)))?;
    let failed = results.iter().filter(|result| result.get("error").is_some()).count();
    ensure!(failed == 0, "{failed} of {} operations failed; the others were carried out", results.len());
    Ok(())
}
