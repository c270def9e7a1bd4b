//! `firn links bulk`.

use anyhow::{Context, Result, bail, ensure};
use firn_api::MAX_JSON_BYTES;
use serde_json::{Value, json};

use crate::client::Client;
use crate::input::read_json;
use crate::output::{Output, cell, table, warn};

/// The API's limit.
const OPERATIONS_A_CALL: usize = 1000;

pub async fn run(client: &Client, output: Output, file: &str) -> Result<()> {
    let operations = match read_json(file)? {
        Value::Array(operations) => operations,
        Value::Object(mut body) if body.len() == 1 && body.get("operations").is_some_and(Value::is_array) => {
            serde_json::from_value(body["operations"].take())?
        }
        _ => bail!("expected an array of operations, or an object with only that under `operations`"),
    };
    let (mut results, mut outcome) = (Vec::new(), Ok(()));
    while outcome.is_ok() && results.len() < operations.len() {
        outcome = call(client, &operations[results.len()..]).await.map(|more| results.extend(more));
    }
    if results.is_empty() && outcome.is_err() {
        return outcome;
    }
    let row = |(n, result): (usize, &Value)| {
        let outcome = result.pointer("/link/short_url").or(result.pointer("/error/detail"));
        vec![(n + 1).to_string(), cell(&result["status"]), outcome.map_or_else(|| "deleted".into(), cell)]
    };
    output.show(&json!({ "results": results }), |_| {
        table(&["#", "STATUS", "RESULT"], results.iter().enumerate().map(row))
    })?;
    for (n, result) in results.iter().enumerate() {
        for warning in result["link"]["warnings"].as_array().into_iter().flatten() {
            warn(&format!("operation {}: {}", n + 1, cell(&warning["message"])));
        }
    }
    outcome.with_context(|| {
        format!(
            "only the first {} of {} operations are known to have been tried",
            results.len(),
            operations.len()
        )
    })?;
    let failed = results.iter().filter(|result| result.get("error").is_some()).count();
    ensure!(failed == 0, "{failed} of {} operations failed; the others were carried out", results.len());
    Ok(())
}

/// Sends as many of the first operations as one call holds.
async fn call(client: &Client, operations: &[Value]) -> Result<Vec<Value>> {
    let mut bytes = r#"{"operations":[]}"#.len();
    let fits = |operation: &&Value| {
        bytes += operation.to_string().len() + 1;
        bytes <= MAX_JSON_BYTES
    };
    let some = &operations[..operations.iter().take(OPERATIONS_A_CALL).take_while(fits).count().max(1)];
    let mut answer: Value = client.json(client.post("/bulk").json(&json!({ "operations": some }))).await?;
    match answer.get_mut("results").map(Value::take) {
        Some(Value::Array(results)) if results.len() == some.len() => Ok(results),
        _ => bail!("the server's answer lacks a result for each operation"),
    }
}
