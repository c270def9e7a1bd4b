//! Which domain a request is for, and what that domain answers when no link does.

use std::borrow::Cow;
use std::time::Instant;

use actix_web::HttpResponse;
use actix_web::dev::RequestHead;
use actix_web::http::header::{CACHE_CONTROL, HOST};
use actix_web::http::{Method, StatusCode};
use firn_core::domain::DomainRecord;
use firn_core::visit::{decoded, location};
use firn_core::{Destination, Domain};
use firn_directory::{PublicUrl, Snapshot};

use super::link::redirect;
use crate::journal::Click;
use crate::pages::Notice;
use crate::visit::Visit;
use crate::worker::Worker;

/// `www.` before a registered domain means that domain, and any other host the default one.
pub fn domain_of<'a>(
    request: &RequestHead,
    directory: &'a Snapshot,
    public_url: &PublicUrl,
) -> &'a DomainRecord {
    if directory.domains.is_empty() {
        return &directory.default_domain;
    }
    host_of(request).map_or(&directory.default_domain, |host| directory.domain_for(&host, public_url))
}

/// In lower case, with no port and no final dot.
fn host_of(request: &RequestHead) -> Option<Cow<'_, str>> {
    let authority = request.uri.host().or_else(|| request.headers().get(HOST)?.to_str().ok())?;
    let host = match authority.rsplit_once(':') {
        Some((host, port)) if !port.ends_with(']') => host,
        _ => authority,
    };
    let host = host.trim_end_matches('.');
    let has_capitals = host.bytes().any(|byte| byte.is_ascii_uppercase());
    Some(if has_capitals { host.to_ascii_lowercase().into() } else { host.into() })
}

impl Worker {
    pub(super) fn answer_root(&self, visit: &Visit<'_>, domain: &DomainRecord) -> HttpResponse {
        self.lead_to(domain.root_url.as_ref(), "", visit.query())
            .unwrap_or_else(|| self.notice(visit, Notice::Home))
    }

    /// For a proxy that must know which names to get certificates for. The query is `domain=NAME`.
    pub(super) fn is_registered(&self, query: &str) -> HttpResponse {
        let directory = &self.shared.context.directory;
        let name = query.split('&').find_map(|pair| pair.strip_prefix("domain=")).unwrap_or_default();
        let is_in_use = directory.snapshot().registered(name).is_some();
        let status = if is_in_use || name == directory.public_url().host() {
            StatusCode::OK
        } else {
            StatusCode::NOT_FOUND
        };
        HttpResponse::build(status).insert_header((CACHE_CONTROL, "no-store")).finish()
    }

    pub(super) fn answer_unknown(&self, visit: &Visit<'_>) -> HttpResponse {
        if visit.method() == Method::GET {
            self.journal
                .note_miss(&Click { missed_code: &decoded(visit.path()), ..visit.click() }, Instant::now());
        }
        self.lead_nowhere(visit, &self.shared.context.directory.snapshot())
    }

    /// What the domain answers for a code that it does not have.
    pub(super) fn lead_nowhere(&self, visit: &Visit<'_>, directory: &Snapshot) -> HttpResponse {
        if visit.is_by_app {
            return self.notice(visit, Notice::Unknown);
        }
        let domain = match visit.domain {
            Domain::Named(name) => directory.domains.get(name).unwrap_or(&directory.default_domain),
            Domain::Default => &directory.default_domain,
        };
        let passes_on = domain.forward_not_found && !location::climbs(visit.path());
        let (path, query) = if passes_on { (visit.path(), visit.query()) } else { ("", "") };
        let target = domain.not_found_url.as_ref().filter(|target| !self.is_here(visit, target));
        self.lead_to(target, path, query).unwrap_or_else(|| self.notice(visit, Notice::Unknown))
    }

    /// The link that a domain's `not_found_url` named may have been purged since.
    fn is_here(&self, visit: &Visit<'_>, target: &Destination) -> bool {
        let place = || self.shared.context.directory.place_of(target);
        target.as_str().contains(visit.path())
            && place().is_some_and(|(domain, path)| domain == *visit.domain && path == visit.path())
    }

    fn lead_to(&self, target: Option<&Destination>, path: &str, query: &str) -> Option<HttpResponse> {
        let target =
            target.filter(|url| self.shared.context.directory.snapshot().blocker_of(url).is_none())?;
        redirect(StatusCode::FOUND, &location::compose(target, path, query), None)
    }
}
