//! Many creations, edits and deletions in one call. They run in order, and one that fails does not stop the rest.

use actix_web::web;
use firn_runtime::Problem;
use firn_runtime::api::{Json, ProblemBody, from_value};
use firn_runtime::auth::{Caller, Writer};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use utoipa::ToSchema;

use super::Links;
use super::change::Precondition;
use super::create::{Created, NewLink};
use super::fields::editable;
use super::view::LinkView;

const MAX_OPERATIONS: usize = 1000;

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Bulk {
    /// They are read one by one, so that a malformed one fails alone.
    #[schema(value_type = Vec<Operation>, max_items = 1000)]
    operations: Vec<Value>,
}

#[derive(Deserialize, ToSchema)]
#[serde(tag = "action", rename_all = "lowercase", deny_unknown_fields)]
enum Operation {
    Create {
        link: NewLink,
        idempotency_key: Option<String>,
    },
    Edit {
        code: String,
        domain: Option<String>,
        #[schema(value_type = super::LinkFields)]
        link: Map<String, Value>,
        if_match: Option<String>,
    },
    Delete {
        code: String,
        domain: Option<String>,
        purge: Option<bool>,
        if_match: Option<String>,
    },
}

#[derive(Serialize, ToSchema)]
pub(super) struct BulkResults {
    /// One for each operation, in order.
    results: Vec<BulkResult>,
}

#[derive(Serialize, ToSchema)]
struct BulkResult {
    /// What the call would have answered alone.
    status: u16,
    #[serde(skip_serializing_if = "Option::is_none")]
    link: Option<LinkView>,
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<ProblemBody>,
}

/// Create, edit and delete many links
#[utoipa::path(post, path = "/api/v1/bulk", tag = "links", request_body = Bulk,
    responses((status = 200, description = "A result for each operation", body = BulkResults)))]
pub(super) async fn bulk(
    Writer(caller): Writer,
    links: web::Data<Links>,
    Json(Bulk { operations }): Json<Bulk>,
) -> Result<web::Json<BulkResults>, Problem> {
    if operations.len() > MAX_OPERATIONS {
        return Err(Problem::invalid(
            "operations",
            format!("a call holds at most {MAX_OPERATIONS} operations"),
        ));
    }
    let mut results: Vec<BulkResult> = Vec::with_capacity(operations.len());
    let mut outages = 0;
    for operation in operations {
        // Waiting out a timeout for each of a thousand operations would help nobody.
        let outcome = if outages < 3 {
            links.perform(&caller, operation).await
        } else {
            Err(Problem::unavailable(
                "not_attempted",
                "this was not tried, because those before it could not be served",
            ))
        };
        outages =
            if outcome.as_ref().is_err_and(|problem| problem.status() == 503) { outages + 1 } else { 0 };
        results.push(match outcome {
            Ok((status, link)) => BulkResult { status, link, error: None },
            Err(problem) => {
                BulkResult { status: problem.status().as_u16(), link: None, error: Some(problem.report()) }
            }
        });
    }
    Ok(web::Json(BulkResults { results }))
}

impl Links {
    async fn perform(&self, caller: &Caller, operation: Value) -> Result<(u16, Option<LinkView>), Problem> {
        let (status, link) = match from_value(operation)? {
            Operation::Create { link, idempotency_key } => {
                match self.create(caller, link, idempotency_key.as_deref().map(str::as_bytes)).await? {
                    Created::New(link) | Created::Replayed(link) => (201, link),
                    Created::Reused(link) => (200, link),
                }
            }
            Operation::Edit { code, domain, link, if_match } => {
                let key = self.key(caller, domain.as_deref(), &code).await?;
                (200, self.edit(caller, &key, editable(link)?, Precondition(if_match.as_deref())).await?)
            }
            Operation::Delete { code, domain, purge, if_match } => {
                let key = self.key(caller, domain.as_deref(), &code).await?;
                self.remove(caller, &key, purge == Some(true), Precondition(if_match.as_deref())).await?;
                return Ok((204, None));
            }
        };
        Ok((status, Some(self.view(link).await?)))
    }
}
