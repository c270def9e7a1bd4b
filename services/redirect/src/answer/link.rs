//! Following a link.

use actix_web::HttpResponse;
use actix_web::http::StatusCode;
use actix_web::http::header::{CACHE_CONTROL, HeaderValue, LOCATION};
use firn_core::visit::{Choice, Closed, Target, query};
use firn_directory::Snapshot;

use crate::cache::Cached;
use crate::journal::Click;
use crate::pages::Notice;
use crate::visit::Visit;
use crate::worker::Worker;

impl Worker {
    /// `None` if the link is open, and has a password or a click limit.
    pub fn answer_unguarded(
        &self,
        visit: &Visit<'_>,
        link: &Cached,
        rest: &str,
        directory: &Snapshot,
    ) -> Option<HttpResponse> {
        let target = &link.target;
        let unlocks = target.password_hash().is_some() && visit.method() == actix_web::http::Method::POST;
        if link.is_blocked(directory) {
            Some(Notice::Blocked.into())
        } else if !(visit.only_reads() || target.keeps_method() || unlocks) {
            Some(Notice::WrongMethod.into())
        } else if let Some(closed) = target.closed(visit.now, link.is_known_spent()) {
            Some(self.answer_closed(visit, target, closed))
        } else {
            (!target.is_guarded()).then(|| self.answer_open(visit, target, rest))
        }
    }

    pub(super) fn answer_open(&self, visit: &Visit<'_>, target: &Target, rest: &str) -> HttpResponse {
        self.follow(visit, target, &target.choose(visit.now, || visit.visitor(&self.shared.places)), rest)
    }

    pub(super) fn answer_closed(&self, visit: &Visit<'_>, target: &Target, closed: Closed) -> HttpResponse {
        match target.fallback() {
            Some(fallback) => self.follow(visit, target, &fallback, ""),
            None => Notice::from(closed).into(),
        }
    }

    fn follow(&self, visit: &Visit<'_>, target: &Target, choice: &Choice<'_>, rest: &str) -> HttpResponse {
        // After a 307, the browser would post the password to the destination.
        let status = if target.password_hash().is_some() && !visit.only_reads() {
            StatusCode::SEE_OTHER
        } else {
            StatusCode::from_u16(choice.status.get()).unwrap_or(StatusCode::FOUND)
        };
        // First, while the URL is still on its way from memory.
        let click = visit.counts().then(|| visit.click());
        let Some(response) = redirect(status, &choice.location(rest, visit.query()), choice.max_age) else {
            return Notice::Unavailable.into();
        };
        if let Some(click) = click {
            let utm = query::campaign(visit.query(), choice.destination);
            self.journal.note(&Click { link: Some(target.id), variant: choice.variant, utm: &utm, ..click });
        }
        response
    }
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
