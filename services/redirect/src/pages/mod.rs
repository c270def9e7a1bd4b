//! The pages that visitors see. They run nothing and load only the domain's logo, and every text from outside is escaped.

mod languages;
mod notice;

use std::borrow::Cow;
use std::collections::HashSet;
use std::fmt::{self, Write};

use actix_web::HttpResponse;
use actix_web::http::StatusCode;
use actix_web::http::header::{
    CACHE_CONTROL, CONTENT_LANGUAGE, CONTENT_SECURITY_POLICY, REFERRER_POLICY, RETRY_AFTER,
    X_CONTENT_TYPE_OPTIONS,
};
use firn_core::link::Preview as Card;
use firn_core::visit::decoded;
use html_escape::encode_quoted_attribute as escaped;

pub use self::languages::Language;
pub use self::notice::Notice;
use crate::passwords::Refusal;

/// What all pages for one visit share.
pub struct Pages {
    pub language: &'static Language,
    pub brand: String,
    /// Its path.
    pub logo: Option<String>,
    /// HTML for the head.
    pub tags: String,
}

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

impl Pages {
    /// Adds the Open Graph tags that chats and social networks draw a card from.
    pub fn with_card(mut self, card: Option<&Card>) -> Self {
        let Some(Card { title, description, image }) = card else { return self };
        let size = if image.is_some() { "summary_large_image" } else { "summary" };
        let tags = [
            ("property", "og:type", Some("website")),
            ("property", "og:site_name", Some(&self.brand)),
            ("property", "og:title", Some(title.as_ref().unwrap_or(&self.brand))),
            ("property", "og:description", description.as_deref()),
            ("property", "og:image", image.as_ref().map(|image| image.as_str())),
            ("name", "description", description.as_deref()),
            ("name", "twitter:card", Some(size)),
        ];
        for (attribute, name, text) in tags {
            self.tags.extend(
                text.map(|text| format!("<meta {attribute}=\"{name}\" content=\"{}\">\n", escaped(text))),
            );
        }
        self
    }

    /// For a program that draws the card. The link is for a person who was taken for one.
    pub fn card(&self, card: &Card, location: &str) -> HttpResponse {
        let (text, open) = (escaped(card.description.as_deref().unwrap_or_default()), self.language.open);
        let body =
            format!(r#"<p dir="auto">{text}</p><a class="button" href="{}">{open}</a>"#, escaped(location));
        self.page(StatusCode::OK, &escaped(card.title.as_ref().unwrap_or(&self.brand)), &body)
    }

    /// For a link that asks to be confirmed, and for a bot, a prefetch or HEAD on one with a click limit. Programs do not
    /// press the button.
    pub fn button(&self, form: &Fields<'_>, is_limited: bool) -> HttpResponse {
        let Language { shared, limited, press, open, .. } = self.language;
        let text = if is_limited { limited } else { press };
        let body = format!("<p>{text}</p>\n<form method=\"post\">{form}<button>{open}</button></form>");
        self.page(StatusCode::OK, shared, &body)
    }

    pub fn password(&self, form: &Fields<'_>, refusal: Option<Refusal>) -> HttpResponse {
        let Language { locked: [title, prompt], password, wrong_password, too_many, open, .. } =
            *self.language;
        let (status, complaint, wait) = match refusal {
            None | Some(Refusal::Busy) => (StatusCode::OK, "", None),
            Some(Refusal::Wrong) => (StatusCode::FORBIDDEN, wrong_password, None),
            Some(Refusal::TooMany { wait }) => (StatusCode::TOO_MANY_REQUESTS, too_many, Some(wait)),
        };
        // With no action the form posts to the page's own address, so the path and the query stay with the visit.
        let body = format!(
            r#"<p>{prompt}</p>
<form method="post">{form}
<label for="password">{password}</label>
<input id="password" name="password" type="password" autocomplete="off" aria-describedby="complaint" required autofocus>
<p id="complaint" role="alert">{complaint}</p>
<button>{open}</button>
</form>"#
        );
        let mut response = self.page(status, title, &body);
        if let Some(wait) = wait {
            response.headers_mut().insert(RETRY_AFTER, (wait.as_secs() + 1).into());
        }
        response
    }

    /// `path` is as it was sent.
    pub fn preview(&self, base_url: &str, path: &str, preview: Preview<'_>) -> HttpResponse {
        let Language { preview: [title, leads_to, or_to, locked, limited], open, .. } = *self.language;
        let address = |url: &str| format!(r#"<p class="address">{}</p>"#, escaped(url));
        let mut body = address(&format!("{base_url}/{}", decoded(path)));
        match preview {
            Preview::Locked => body.extend(["<p>", locked, "</p>"]),
            Preview::Limited => body.extend(["<p>", limited, "</p>"]),
            Preview::Open(destinations) => {
                let mut seen = HashSet::new();
                for (place, url) in destinations.iter().filter(|&url| seen.insert(url)).enumerate() {
                    body.extend([leads_to, or_to].get(place).map(|words| format!("<p>{words}</p>")));
                    body.push_str(&address(url));
                }
            }
        }
        let _ =
            write!(body, r#"<a class="button" href="{}/{}">{open}</a>"#, escaped(base_url), escaped(path));
        self.page(StatusCode::OK, title, &body)
    }

    /// Both texts are HTML.
    fn page(&self, status: StatusCode, title: &str, body: &str) -> HttpResponse {
        let nonce = hex::encode(rand::random::<[u8; 16]>());
        // No form-action: browsers apply it to the redirect that follows a password too.
        let policy = format!(
            "default-src 'none'; style-src 'nonce-{nonce}'; img-src 'self' data:; base-uri 'none'; frame-ancestors 'none'"
        );
        let logo = self.logo.as_ref().map(|path| format!(r#"<img src="{}" alt="">"#, escaped(path)));
        let page = format!(
            include_str!("page.html"),
            language = self.language.tag,
            direction = if self.language.tag == "ar" { "rtl" } else { "ltr" },
            tags = self.tags,
            logo = logo.unwrap_or_default(),
            brand = escaped(&self.brand),
            title = title,
            body = body,
            nonce = nonce,
            style = include_str!("style.css")
        );
        HttpResponse::build(status)
            .content_type("text/html; charset=utf-8")
            .insert_header((CONTENT_LANGUAGE, self.language.tag))
            .insert_header((CACHE_CONTROL, "no-store"))
            .insert_header((CONTENT_SECURITY_POLICY, policy))
            .insert_header((X_CONTENT_TYPE_OPTIONS, "nosniff"))
            .insert_header((REFERRER_POLICY, "no-referrer"))
            .body(page)
    }
}
