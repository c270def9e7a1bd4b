//! Many creations, edits and deletions in one call. They run in order, and one that fails does not stop the rest.

use actix_web::web;
use firn_access::Actor;
use firn_api::{Json, Problem, ProblemBody, SignedIn, from_value};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use utoipa::ToSchema;

use super::link_input::{NewLink, condition, editable};
use super::link_view::LinkView;
use crate::links::{Created, LinkFields, LinkName, Links};
use crate::operations::Operations;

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
        #[schema(value_type = LinkFields)]
        link: Map<String, Value>,
        if_match: Option<String>,
    },
    Delete {
        code: String,
        domain: Option<String>,
        purge: Option<bool>,
        if_match: Option<String>,
    },
    Restore {
        code: String,
        domain: Option<String>,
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

/// Create, edit, delete and restore many links
#[utoipa::path(post, path = "/api/v1/bulk", tag = "links", request_body = Bulk,
    responses((status = 200, description = "A result for each operation", body = BulkResults)))]
pub(super) async fn bulk(
    SignedIn(actor): SignedIn,
    operations: web::Data<Operations>,
    Json(Bulk { operations: asked }): Json<Bulk>,
) -> Result<web::Json<BulkResults>, Problem> {
    if asked.len() > MAX_OPERATIONS {
        return Err(Problem::invalid(
            "operations",
            format!("a call holds at most {MAX_OPERATIONS} operations"),
        ));
    }
    let mut results: Vec<BulkResult> = Vec::with_capacity(asked.len());
    let mut outages = 0;
    for operation in asked {
        // Waiting out a timeout for each of a thousand operations would help nobody.
        let outcome = if outages < 3 {
            perform(&operations.links, &actor, operation).await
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

async fn perform(links: &Links, actor: &Actor, operation: Value) -> Result<(u16, Option<LinkView>), Problem> {
    let (status, link) = match from_value(operation)? {
        Operation::Create { link, idempotency_key } => {
            match links.create(actor, link.read(idempotency_key.as_deref().map(str::as_bytes))?).await? {
                Created::New(link) | Created::Replayed(link) => (201, link),
                Created::Reused(link) => (200, link),
            }
        }
        Operation::Edit { code, domain, link, if_match } => {
            let name = LinkName { domain: domain.as_deref(), code: &code };
            (200, links.edit(actor, name, editable(link)?, condition(if_match.as_deref())).await?)
        }
        Operation::Restore { code, domain, if_match } => {
            let name = LinkName { domain: domain.as_deref(), code: &code };
            (200, links.restore(actor, name, condition(if_match.as_deref())).await?)
        }
        Operation::Delete { code, domain, purge, if_match } => {
            let name = LinkName { domain: domain.as_deref(), code: &code };
            match purge {
                Some(true) => links.purge(actor, name, condition(if_match.as_deref())).await?,
                _ => links.delete(actor, name, condition(if_match.as_deref())).await?,
            }
            return Ok((204, None));
        }
    };
    Ok((status, Some(LinkView::read(links, link).await?)))
}
