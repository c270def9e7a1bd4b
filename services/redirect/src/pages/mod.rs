//! The pages that visitors see. They load nothing and run nothing, and every text from outside is escaped.

mod notice;

use std::borrow::Cow;
use std::collections::HashSet;
use std::fmt::{self, Write};

use actix_web::HttpResponse;
use actix_web::http::StatusCode;
use actix_web::http::header::{
    CACHE_CONTROL, CONTENT_SECURITY_POLICY, REFERRER_POLICY, RETRY_AFTER, X_CONTENT_TYPE_OPTIONS,
};
use firn_core::visit::decoded;
use html_escape::encode_quoted_attribute as escaped;

pub use self::notice::Notice;
use crate::passwords::Refusal;

pub enum Preview<'a> {
    /// The link's own destination, and then those of its rules.
    Open(Vec<Cow<'a, str>>),
    Locked,
    Limited,
}

/// What a page's form carries unseen. `crate::form` reads it back.
pub struct Fields<'a> {
    pub page: u128,
    pub referrer: &'a str,
}

impl fmt::Display for Fields<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, r#"<input type="hidden" name="firn_page" value="{}">"#, self.page)?;
        write!(f, r#"<input type="hidden" name="firn_referrer" value="{}">"#, escaped(self.referrer))
    }
}

/// For a bot, a prefetch or HEAD on a link with a click limit. Programs do not press the button, and a person who was
/// taken for one can.
pub fn for_people(form: &Fields<'_>) -> HttpResponse {
    let body = format!(
        r#"<p>It can be opened only a limited number of times.</p>
<form method="post">{form}<button>Open the link</button></form>"#
    );
    page(StatusCode::OK, "Someone has shared a link with you", &body)
}

pub fn password(form: &Fields<'_>, refusal: Option<Refusal>) -> HttpResponse {
    let (status, complaint, wait) = match refusal {
        None | Some(Refusal::Busy) => (StatusCode::OK, "", None),
        Some(Refusal::Wrong) => (StatusCode::FORBIDDEN, "That password is not right. Try again.", None),
        Some(Refusal::TooMany { wait }) => (
            StatusCode::TOO_MANY_REQUESTS,
            "Too many wrong passwords. Wait a minute, then try again.",
            Some(wait),
        ),
    };
    // With no action the form posts to the page's own address, so the path and the query stay with the visit.
    let body = format!(
        r#"<p>Enter the password that you were given with it.</p>
<form method="post">{form}
<label for="password">Password</label>
<input id="password" name="password" type="password" autocomplete="off" aria-describedby="complaint" required autofocus>
<p id="complaint" role="alert">{complaint}</p>
<button>Open the link</button>
</form>"#
    );
    let mut response = page(status, "This link has a password", &body);
    if let Some(wait) = wait {
        response.headers_mut().insert(RETRY_AFTER, (wait.as_secs() + 1).into());
    }
    response
}

/// `path` is as it was sent.
pub fn preview(base_url: &str, path: &str, preview: Preview<'_>) -> HttpResponse {
    let address = |url: &str| format!(r#"<p class="address">{}</p>"#, escaped(url));
    let mut body = address(&format!("{base_url}/{}", decoded(path)));
    match preview {
        Preview::Locked => body.push_str("<p>has a password, so its destination is not shown.</p>"),
        Preview::Limited => {
            body.push_str(
                "<p>can be opened only a limited number of times, so its destination is not shown.</p>",
            );
        }
        Preview::Open(destinations) => {
            let mut seen = HashSet::new();
            for (place, url) in destinations.iter().filter(|&url| seen.insert(url)).enumerate() {
                body.push_str(
                    ["<p>leads to</p>", "<p>or, for some visitors, to</p>"].get(place).unwrap_or(&""),
                );
                body.push_str(&address(url));
            }
        }
    }
    let _ =
        write!(body, r#"<a class="button" href="{}/{}">Open the link</a>"#, escaped(base_url), escaped(path));
    page(StatusCode::OK, "Where this link goes", &body)
}

/// Both texts are HTML.
fn page(status: StatusCode, title: &str, body: &str) -> HttpResponse {
    let nonce = hex::encode(rand::random::<[u8; 16]>());
    // No form-action: browsers apply it to the redirect that follows a password too.
    let policy = format!(
        "default-src 'none'; style-src 'nonce-{nonce}'; img-src data:; base-uri 'none'; frame-ancestors 'none'"
    );
    let style = include_str!("style.css");
    HttpResponse::build(status)
        .content_type("text/html; charset=utf-8")
        .insert_header((CACHE_CONTROL, "no-store"))
        .insert_header((CONTENT_SECURITY_POLICY, policy))
        .insert_header((X_CONTENT_TYPE_OPTIONS, "nosniff"))
        .insert_header((REFERRER_POLICY, "no-referrer"))
        .body(format!(include_str!("page.html"), title = title, body = body, nonce = nonce, style = style))
}
