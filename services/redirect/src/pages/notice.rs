//! The pages that only say something.

use actix_web::HttpResponse;
use actix_web::http::StatusCode;
use actix_web::http::header::{ALLOW, HeaderValue, RETRY_AFTER};
use firn_core::visit::Closed;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Notice {
    Home,
    /// A link that has not started too, so that a launch cannot be found early.
    Unknown,
    Expired,
    Spent,
    Withdrawn,
    Blocked,
    DomainRemoved,
    Unavailable,
    WrongMethod,
    FormUnreadable,
    FormTooLarge,
    FormTooSlow,
}

impl Notice {
    fn parts(self) -> (StatusCode, &'static str, &'static str) {
        const ASK: &str = "<p>Whoever shared it with you may have a newer one.</p>";
        match self {
            Self::Home => (
                StatusCode::OK,
                "This is a home for short links",
                "<p>A short link has a code after the slash. Check that you have the whole address.</p>",
            ),
            Self::Unknown => (
                StatusCode::NOT_FOUND,
                "There is no link here",
                "<p>Check the address for a typing mistake. Capital letters can matter.</p>",
            ),
            Self::Expired => (StatusCode::GONE, "This link has expired", ASK),
            Self::Spent => (StatusCode::GONE, "This link has been used up", ASK),
            Self::Withdrawn | Self::DomainRemoved => {
                (StatusCode::GONE, "This link is no longer available", ASK)
            }
            Self::Blocked => (
                StatusCode::GONE,
                "This link has been blocked",
                "<p>It led to a site that this service does not send people to.</p>",
            ),
            Self::Unavailable => (
                StatusCode::SERVICE_UNAVAILABLE,
                "This link cannot be opened just now",
                "<p>The trouble is on our side. Please try again in a moment.</p>",
            ),
            Self::WrongMethod => (
                StatusCode::METHOD_NOT_ALLOWED,
                "Nothing can be sent to this address",
                "<p>It answers only GET and HEAD.</p>",
            ),
            Self::FormUnreadable => (
                StatusCode::BAD_REQUEST,
                "No password arrived",
                "<p>Send it as the form field <code>password</code>.</p>",
            ),
            Self::FormTooLarge => {
                (StatusCode::PAYLOAD_TOO_LARGE, "That form is too large", "<p>The limit is 16 KiB.</p>")
            }
            Self::FormTooSlow => (
                StatusCode::REQUEST_TIMEOUT,
                "The password took too long to arrive",
                "<p>Please try again.</p>",
            ),
        }
    }
}

impl From<Closed> for Notice {
    fn from(closed: Closed) -> Self {
        match closed {
            Closed::NotYet => Self::Unknown,
            Closed::Expired => Self::Expired,
            Closed::Spent => Self::Spent,
            Closed::Withdrawn => Self::Withdrawn,
        }
    }
}

impl From<Notice> for HttpResponse {
    fn from(notice: Notice) -> Self {
        let (status, title, body) = notice.parts();
        let mut response = super::page(status, title, body);
        match notice {
            Notice::Unavailable => drop(response.headers_mut().insert(RETRY_AFTER, 1.into())),
            Notice::WrongMethod => {
                drop(response.headers_mut().insert(ALLOW, HeaderValue::from_static("GET, HEAD")))
            }
            _ => {}
        }
        response
    }
}
