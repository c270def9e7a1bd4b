//! Errors as RFC 9457 problem JSON. A problem has one text for the client, and may have another for the log.

use std::error::Error;
use std::fmt;
use std::time::Duration;

use actix_web::http::StatusCode;
use actix_web::http::header::{HeaderName, RETRY_AFTER, WWW_AUTHENTICATE};
use actix_web::{HttpResponse, ResponseError};
use firn_access::{Denied, Lapsed, NoTurn, SignInError};
pub use firn_core::error::causes;
use firn_store::StoreError;
use serde::{Deserialize, Serialize};

/// A detail may quote the input, which can be a megabyte long.
const MAX_DETAIL_BYTES: usize = 1000;

#[derive(Debug, Clone)]
pub struct Problem(Box<Parts>);

#[derive(Debug, Clone)]
struct Parts {
    status: StatusCode,
    code: &'static str,
    detail: String,
    field: Option<String>,
    retry_after: Option<Duration>,
    for_the_log: Option<String>,
}

/// An error, as RFC 9457 describes it.
#[derive(Debug, Clone, Serialize, Deserialize, utoipa::ToSchema)]
#[schema(as = Problem)]
pub struct ProblemBody {
    /// The name of the status.
    pub title: String,
    pub status: u16,
    /// Stable, for programs.
    #[schema(examples("code_taken"))]
    pub code: String,
    /// The field and the cause, for people.
    pub detail: String,
    /// The input at fault, such as `rules[1].url`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub field: Option<String>,
}

impl Problem {
    pub fn new(status: StatusCode, code: &'static str, detail: impl Into<String>) -> Self {
        let mut detail = detail.into();
        detail.truncate(detail.floor_char_boundary(MAX_DETAIL_BYTES));
        Self(Box::new(Parts { status, code, detail, field: None, retry_after: None, for_the_log: None }))
    }

    pub fn malformed(detail: impl Into<String>) -> Self {
        Self::new(StatusCode::BAD_REQUEST, "malformed_body", detail)
    }

    pub fn invalid(field: impl AsRef<str>, cause: impl fmt::Display) -> Self {
        Self::new(StatusCode::UNPROCESSABLE_ENTITY, "invalid_value", cause.to_string())
            .in_field(field.as_ref())
    }

    pub fn unauthorized(code: &'static str, detail: impl Into<String>) -> Self {
        Self::new(StatusCode::UNAUTHORIZED, code, detail)
    }

    pub fn forbidden(code: &'static str, detail: impl Into<String>) -> Self {
        Self::new(StatusCode::FORBIDDEN, code, detail)
    }

    /// The same whether or not the workspace exists.
    pub fn other_workspace(field: &str) -> Self {
        Self::forbidden("other_workspace", "there is no such workspace, or the caller is not in it")
            .in_field(field)
    }

    pub fn not_found(detail: impl Into<String>) -> Self {
        Self::new(StatusCode::NOT_FOUND, "not_found", detail)
    }

    pub fn conflict(code: &'static str, detail: impl Into<String>) -> Self {
        Self::new(StatusCode::CONFLICT, code, detail)
    }

    pub fn too_large(detail: impl Into<String>) -> Self {
        Self::new(StatusCode::PAYLOAD_TOO_LARGE, "too_large", detail)
    }

    pub fn rate_limited(detail: impl Into<String>, wait: Duration) -> Self {
        Self::new(StatusCode::TOO_MANY_REQUESTS, "rate_limited", detail).retry_after(wait)
    }

    pub fn unavailable(code: &'static str, detail: impl Into<String>) -> Self {
        Self::new(StatusCode::SERVICE_UNAVAILABLE, code, detail).retry_after(Duration::from_secs(1))
    }

    pub fn internal(cause: &dyn Error) -> Self {
        Self::new(
            StatusCode::INTERNAL_SERVER_ERROR,
            "internal",
            "something went wrong; the server's log says what",
        )
        .logging(cause)
    }

    pub fn with_code(mut self, code: &'static str) -> Self {
        self.0.code = code;
        self
    }

    /// Names the input at fault, in the detail too.
    pub fn in_field(mut self, field: &str) -> Self {
        let field = &field[..field.floor_char_boundary(200)];
        self.0.detail = format!("{field}: {}", self.0.detail);
        self.0.field = Some(field.into());
        self
    }

    pub fn retry_after(mut self, wait: Duration) -> Self {
        self.0.retry_after = Some(wait);
        self
    }

    /// The cause is logged when the problem is answered, and the client never sees it.
    pub fn logging(mut self, cause: &dyn Error) -> Self {
        self.0.for_the_log = Some(causes(cause));
        self
    }

    pub fn status(&self) -> StatusCode {
        self.0.status
    }

    pub fn code(&self) -> &'static str {
        self.0.code
    }

    /// How long the client should wait before it tries again.
    pub fn wait(&self) -> Option<Duration> {
        self.0.retry_after
    }

    /// What the client is told. Call it once, as it also writes the log's text.
    pub fn report(&self) -> ProblemBody {
        let Parts { status, code, detail, field, for_the_log, .. } = &*self.0;
        if let Some(cause) = for_the_log {
            tracing::error!(code, error = cause, "a request failed");
        }
        ProblemBody {
            title: status.canonical_reason().unwrap_or_default().into(),
            status: status.as_u16(),
            code: (*code).into(),
            detail: detail.clone(),
            field: field.clone(),
        }
    }
}

/// The header, in whole seconds.
pub fn retry_after(wait: Duration) -> (HeaderName, String) {
    (RETRY_AFTER, wait.as_millis().div_ceil(1000).max(1).to_string())
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.detail)
    }
}

impl Error for Problem {}

impl ResponseError for Problem {
    fn status_code(&self) -> StatusCode {
        self.0.status
    }

    fn error_response(&self) -> HttpResponse {
        let mut response = HttpResponse::build(self.0.status);
        if let Some(wait) = self.0.retry_after {
            response.insert_header(retry_after(wait));
        }
        if self.0.status == StatusCode::UNAUTHORIZED {
            response.insert_header((WWW_AUTHENTICATE, "Bearer"));
        }
        response.content_type("application/problem+json").json(self.report())
    }
}

impl From<StoreError> for Problem {
    fn from(error: StoreError) -> Self {
        match error {
            StoreError::NotSent(_) => Self::unavailable("store_unavailable", "the store is not answering; try again shortly"),
            StoreError::Unknown(_) => Self::unavailable(
                "outcome_unknown",
                "the store did not confirm the write, which may or may not have been applied; read before you repeat it",
            ),
            StoreError::Corrupt(_) => return Self::internal(&error),
        }
        .logging(&error)
    }
}

impl From<Denied> for Problem {
    fn from(denied: Denied) -> Self {
        let code = match denied {
            Denied::Hidden => return Self::not_found(denied.to_string()),
            Denied::MissingScope(_) => "missing_scope",
            Denied::MissingRole(_) => "missing_role",
            Denied::NotServerAdmin => "not_server_admin",
            Denied::NotAPerson => "not_a_person",
            Denied::OnlyShared => "only_shared",
            _ => "other_domain",
        };
        Self::forbidden(code, denied.to_string())
    }
}

impl From<Lapsed> for Problem {
    fn from(lapsed: Lapsed) -> Self {
        let code = match lapsed {
            Lapsed::Expired(_) => "expired_key",
            Lapsed::SignedOut => "signed_out",
            Lapsed::NotShared => "not_shared",
            Lapsed::Locked => "password_required",
            _ => "invalid_key",
        };
        Self::unauthorized(code, lapsed.to_string())
    }
}

impl From<SignInError> for Problem {
    fn from(error: SignInError) -> Self {
        match error {
            SignInError::Lapsed(lapsed) => lapsed.into(),
            SignInError::TooMany { cause, wait } => Self::rate_limited(cause, wait),
            SignInError::Store(error) => error.into(),
            other => Self::internal(&other),
        }
    }
}

impl From<NoTurn> for Problem {
    fn from(error: NoTurn) -> Self {
        Self::rate_limited(error.to_string(), error.patience)
    }
}
