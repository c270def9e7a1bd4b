//! `POST /api/v1/replace`.

use actix_web::web;
use firn_api::{Json, Page, Problem, ProblemBody, SignedIn};
use firn_core::{Code, Destination};
use firn_directory::Directory;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::paging::read_cursor;
use crate::links::{LinkFilter, Replace, Replaced};
use crate::operations::Operations;

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Replacing {
    /// How the destinations begin. Without a scheme, it fits both http and https.
    #[schema(examples("old.example.com/docs"))]
    old: String,
    /// How they shall begin. Without a scheme, each keeps its own.
    #[schema(examples("https://docs.example.com"))]
    new: String,
    /// Shows what would change, and changes nothing.
    dry_run: Option<bool>,
    /// Only the links on this domain.
    domain: Option<String>,
    /// Only the links with this tag.
    tag: Option<String>,
    /// The `next_cursor` of the call before.
    cursor: Option<String>,
}

#[derive(Serialize, ToSchema)]
pub(super) struct ReplacedLink {
    domain: String,
    code: Code,
    short_url: String,
    changes: Vec<ReplacedUrl>,
    /// Why this link was left as it is.
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<ProblemBody>,
}

#[derive(Serialize, ToSchema)]
struct ReplacedUrl {
    /// Such as `url` or `rules[0].url`.
    field: String,
    from: Destination,
    to: Destination,
}

/// Change the beginning of many destinations
///
/// In rules, fallbacks and templates too. One call does a part of the links: repeat it with `next_cursor` until that
/// is `null`. A part may have no link to change. Running it all again changes nothing more.
#[utoipa::path(post, path = "/api/v1/replace", tag = "links", request_body = Replacing,
    responses((status = 200, description = "The links of this part that fit", body = Page<ReplacedLink>)))]
pub(super) async fn replace_destinations(
    SignedIn(actor): SignedIn,
    operations: web::Data<Operations>,
    Json(Replacing { old, new, dry_run, domain, tag, cursor }): Json<Replacing>,
) -> Result<web::Json<Page<ReplacedLink>>, Problem> {
    let asked = Replace {
        old,
        new,
        filter: LinkFilter { domain, tag, ..LinkFilter::default() },
        dry_run: dry_run == Some(true),
    };
    let (links, next) = operations.links.replace_prefix(&actor, &asked, read_cursor(cursor)?).await?;
    let items = links.into_iter().map(|link| view(&operations.links.directory, link)).collect();
    Ok(web::Json(Page { items, next_cursor: next.map(|cursor| cursor.to_string()) }))
}

fn view(directory: &Directory, Replaced { before, after }: Replaced) -> ReplacedLink {
    let pairs = before.named_destinations().zip(after.as_ref().unwrap_or(&before).destinations());
    let changes = pairs.filter(|((_, from), to)| from != to);
    ReplacedLink {
        domain: directory.domain_name(&before.domain).into(),
        code: before.shown_code().clone(),
        short_url: directory.short_url(&before.shown_key()),
        changes: changes
            .map(|((field, from), to)| ReplacedUrl { field, from: from.clone(), to: to.clone() })
            .collect(),
        error: after.err().map(|error| Problem::from(error).report()),
    }
}
