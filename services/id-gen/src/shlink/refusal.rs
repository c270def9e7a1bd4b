//! Shlink's form of an error, and the one table from problems to it.

use std::time::Duration;

use actix_web::HttpResponse;
use actix_web::http::StatusCode;
use firn_api::Problem;
use firn_api::problem::retry_after;
use serde_json::{Value, json};

/// Clients compare the whole of it, and never fetch it.
const TYPES: &str = "https://shlink.io/api/error/";

/// Firn's name for a field, and Shlink's.
const FIELDS: [(&str, &str); 9] = [
    ("url", "longUrl"),
    ("code", "customSlug"),
    ("reuse", "findIfExists"),
    ("starts_at", "validSince"),
    ("expires_at", "validUntil"),
    ("max_clicks", "maxVisits"),
    ("rules", "redirectRules"),
    ("root_url", "baseUrlRedirect"),
    ("not_found_url", "invalidShortUrlRedirect"),
];

pub(super) struct Refusal {
    status: StatusCode,
    wait: Option<Duration>,
    body: Box<Value>,
}

impl Refusal {
    pub fn new(status: StatusCode, kind: &str, detail: impl Into<String>) -> Self {
        let title = kind[..1].to_uppercase() + &kind[1..].replace('-', " ");
        let body = json!({ "title": title, "type": TYPES.to_owned() + kind, "status": status.as_u16(), "detail": detail.into() });
        Self { status, wait: None, body: body.into() }
    }

    /// With the kind of thing that was not found, if that is the problem, as in `short-url`.
    pub fn about(thing: &str, field: &str, name: &str, problem: impl Into<Problem>) -> Self {
        let problem = problem.into();
        if problem.status() != StatusCode::NOT_FOUND && problem.code() != "unknown_domain" {
            return problem.into();
        }
        Self::new(StatusCode::NOT_FOUND, &format!("{thing}-not-found"), problem.to_string()).with(field, name)
    }

    pub fn with(mut self, field: &str, value: impl Into<Value>) -> Self {
        self.body[field] = value.into();
        self
    }

    pub fn into_response(self) -> HttpResponse {
        let mut response = HttpResponse::build(self.status);
        self.wait.map(|wait| response.insert_header(retry_after(wait)));
        response.content_type("application/problem+json").json(self.body)
    }
}

impl<T: Into<Problem>> From<T> for Refusal {
    fn from(problem: T) -> Self {
        let problem: Problem = problem.into();
        let body = problem.report();
        let (status, kind) = match (body.status, body.code.as_str()) {
            (_, "missing_key") => (StatusCode::UNAUTHORIZED, "missing-authentication"),
            (401, _) => (StatusCode::UNAUTHORIZED, "invalid-api-key"),
            (_, "code_taken") => (StatusCode::BAD_REQUEST, "non-unique-slug"),
            (_, "tag_exists") => (StatusCode::CONFLICT, "tag-conflict"),
            (400, _) => (StatusCode::BAD_REQUEST, "malformed-request-body"),
            (422, _) => (StatusCode::BAD_REQUEST, "invalid-data"),
            (403, _) => (StatusCode::FORBIDDEN, "forbidden"),
            _ => (problem.status(), &*body.code.replace('_', "-")),
        };
        let own = body.field.as_deref().and_then(|field| field.split(['[', '.']).next()).unwrap_or_default();
        let field = FIELDS.iter().find(|(firn, _)| *firn == own).map_or(own, |(_, shlink)| shlink);
        let refusal =
            Self { wait: problem.wait(), ..Self::new(status, kind, body.detail.replacen(own, field, 1)) };
        if kind == "invalid-data" { refusal.with("invalidElements", [field].as_slice()) } else { refusal }
    }
}
