//! The pages that only say something.

use actix_web::HttpResponse;
use actix_web::http::StatusCode;
use actix_web::http::header::{ALLOW, HeaderValue, RETRY_AFTER};
use firn_api::Problem;
use firn_core::visit::Closed;

use super::Pages;
use super::languages::{ENGLISH, Language};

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
    /// For an app.
    pub fn problem(self) -> Problem {
        let (status, code) = self.status();
        Problem::new(status, code, self.words(&ENGLISH).1.join(". "))
    }

    fn status(self) -> (StatusCode, &'static str) {
        match self {
            Self::Home => (StatusCode::OK, "home"),
            Self::Unknown => (StatusCode::NOT_FOUND, "not_found"),
            Self::Expired => (StatusCode::GONE, "expired"),
            Self::Spent => (StatusCode::GONE, "spent"),
            Self::Withdrawn | Self::DomainRemoved => (StatusCode::GONE, "withdrawn"),
            Self::Blocked => (StatusCode::GONE, "blocked"),
            Self::Unavailable => (StatusCode::SERVICE_UNAVAILABLE, "unavailable"),
            Self::WrongMethod => (StatusCode::METHOD_NOT_ALLOWED, "wrong_method"),
            Self::FormUnreadable => (StatusCode::BAD_REQUEST, "password_required"),
            Self::FormTooLarge => (StatusCode::PAYLOAD_TOO_LARGE, "too_large"),
            Self::FormTooSlow => (StatusCode::REQUEST_TIMEOUT, "slow_body"),
        }
    }

    /// A title and a text. What only a programmer meets is always in English.
    fn words(self, language: &'static Language) -> (&'static Language, [&'static str; 2]) {
        let in_english = |title, text| (&ENGLISH, [title, text]);
        match self {
            Self::Home => (language, language.home),
            Self::Unknown => (language, language.unknown),
            Self::Expired => (language, [language.expired, language.ask]),
            Self::Spent => (language, [language.spent, language.ask]),
            Self::Withdrawn | Self::DomainRemoved => (language, [language.withdrawn, language.ask]),
            Self::Blocked => (language, language.blocked),
            Self::Unavailable => (language, language.unavailable),
            Self::WrongMethod => {
                in_english("Nothing can be sent to this address", "It answers only GET and HEAD.")
            }
            Self::FormUnreadable => {
                in_english("No password arrived", "Send it as the form field `password`.")
            }
            Self::FormTooLarge => in_english("That form is too large", "The limit is 16 KiB."),
            Self::FormTooSlow => in_english("The password took too long to arrive", "Please try again."),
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

impl Pages {
    pub fn notice(self, notice: Notice) -> HttpResponse {
        let (language, [title, text]) = notice.words(self.language);
        let mut response =
            Self { language, ..self }.page(notice.status().0, title, &format!("<p>{text}</p>"));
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
