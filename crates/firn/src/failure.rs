//! How a command fails: in a sentence or, with `--json`, as a problem like the API's.

use std::fmt;
use std::io::Write;
use std::process::ExitCode;

use firn_api::ProblemBody;
use serde_json::json;

use crate::output::{harmless, has_printed};

/// The server's own answer.
#[derive(Debug)]
pub struct Refusal(pub ProblemBody);

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let advice = match self.0.status {
            401 => "; set FIRN_API_KEY to a key of this server",
            403 => "; use another key, which an admin can make with `firn keys create`",
            _ => "",
        };
        write!(f, "{}{advice}", harmless(&self.0.detail))
    }
}

impl std::error::Error for Refusal {}

/// Standard output holds one JSON value. So after a result, such as an import's report, the problem goes to standard
/// error.
pub fn report_as_json(error: anyhow::Error) -> ExitCode {
    let problem = match error.downcast_ref::<Refusal>() {
        Some(Refusal(problem)) => json!(problem),
        None => {
            json!({ "title": "Command Failed", "status": 0, "code": "command_failed", "detail": format!("{error:#}") })
        }
    };
    if has_printed() || writeln!(std::io::stdout(), "{problem:#}").is_err() {
        eprintln!("{problem:#}");
        return ExitCode::FAILURE;
    }
    firn_runtime::exit_code(Err(error))
}
