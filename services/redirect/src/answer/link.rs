//! Following a link.

use actix_web::HttpResponse;
use actix_web::http::header::{CACHE_CONTROL, HeaderValue, LOCATION};
use actix_web::http::{Method, StatusCode};
use firn_core::conversion::ClickToken;
use firn_core::visit::{Choice, Closed, Target, query};
use firn_directory::Snapshot;

use crate::cache::Cached;
use crate::journal::Click;
use crate::pages::Notice;
use crate::visit::Visit;
use crate::worker::Worker;

/// How a visitor came to be sent on.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Via {
    Link,
    Button,
    /// The first press was the click.
    ButtonAgain,
}

impl Worker {
    /// `None` if the link has a password, a click limit or a button to get past.
    pub fn answer_unguarded(
        &self,
        visit: &Visit<'_>,
        link: &Cached,
        rest: &str,
        directory: &Snapshot,
    ) -> Option<HttpResponse> {
        let target = &link.target;
        let presses = visit.is_by_app || (target.is_guarded() && visit.method() == Method::POST);
        // A second press of the button may be for the click that spent the link.
        let closed = target.closed(visit.now, link.is_known_spent() && !presses);
        if closed == Some(Closed::NotYet) && target.fallback().is_none() {
            // Any other answer would give the link away.
            Some(self.lead_nowhere(visit, directory))
        } else if link.is_blocked(directory) {
            Some(self.notice(visit, Notice::Blocked))
        } else if !(visit.only_reads() || target.keeps_method() || presses) {
            Some(self.notice(visit, Notice::WrongMethod))
        } else if let Some(closed) = closed {
            Some(self.answer_closed(visit, target, closed, if presses { Via::Button } else { Via::Link }))
        } else if target.is_guarded() {
            None
        } else if let Some(card) = target.preview().filter(|_| visit.is_by_previewer()) {
            let location = target.choose_for(visit.now, || visit.visitor()).location(rest, visit.query());
            Some(self.pages(visit).with_card(Some(card)).card(card, &location))
        } else {
            Some(self.answer_open(visit, target, rest, Via::Link))
        }
    }

    pub(super) fn answer_open(
        &self,
        visit: &Visit<'_>,
        target: &Target,
        rest: &str,
        via: Via,
    ) -> HttpResponse {
        self.follow(visit, target, &target.choose_for(visit.now, || visit.visitor()), rest, via)
    }

    pub(super) fn answer_closed(
        &self,
        visit: &Visit<'_>,
        target: &Target,
        closed: Closed,
        via: Via,
    ) -> HttpResponse {
        match target.fallback() {
            Some(fallback) => self.follow(visit, target, &fallback, "", via),
            None => self.notice(visit, Notice::from(closed)),
        }
    }

    fn follow(
        &self,
        visit: &Visit<'_>,
        target: &Target,
        choice: &Choice<'_>,
        rest: &str,
        via: Via,
    ) -> HttpResponse {
        // After a 307, the browser would post the form, and so the password, to the destination.
        let status = match via {
            Via::Link => StatusCode::from_u16(choice.status.get()).unwrap_or(StatusCode::FOUND),
            Via::Button | Via::ButtonAgain => StatusCode::SEE_OTHER,
        };
        // First, while the URL is still on its way from memory.
        let click = (visit.counts() && via != Via::ButtonAgain).then(|| visit.click());
        let mut location = choice.location(rest, visit.query());
        if let Some(key) = target.token_key().filter(|_| visit.counts()) {
            let token = ClickToken {
                link: target.id,
                at: visit.now,
                serial: rand::random(),
                variant: choice.variant,
            };
            location = token.added_to(&location, key).into();
        }
        let response =
            if visit.is_by_app { Some(told(&location)) } else { redirect(status, &location, choice.max_age) };
        let Some(response) = response else { return self.notice(visit, Notice::Unavailable) };
        if let Some(click) = click {
            let filled = choice.filled(rest);
            let utm = query::campaign(visit.query(), filled.as_ref().unwrap_or(choice.destination));
            let (link, domain) = (Some(target.id), target.counted_under().unwrap_or(click.domain));
            self.journal.note(&Click { link, domain, variant: choice.variant, utm: &utm, ..click });
        }
        response
    }
}

/// For an app.
#[cold]
fn told(location: &str) -> HttpResponse {
    HttpResponse::Ok().insert_header((CACHE_CONTROL, "no-store")).json(serde_json::json!({ "url": location }))
}

/// `None` if `location` is not fit for a header, which only a damaged store could bring about.
pub(super) fn redirect(status: StatusCode, location: &str, max_age: Option<u32>) -> Option<HttpResponse> {
    const NO_STORE: HeaderValue = HeaderValue::from_static("no-store");
    let keeping = match max_age {
        Some(seconds) => format!("private, max-age={seconds}").try_into().ok()?,
        None => NO_STORE,
    };
    let mut response = HttpResponse::new(status);
    response.headers_mut().insert(LOCATION, HeaderValue::from_str(location).ok()?);
    response.headers_mut().insert(CACHE_CONTROL, keeping);
    Some(response)
}
