//! Which domain a request is for, and what that domain answers when no link does.

use std::borrow::Cow;
use std::time::Instant;

use actix_web::HttpResponse;
use actix_web::dev::RequestHead;
use actix_web::http::header::HOST;
use actix_web::http::{Method, StatusCode};
use firn_core::Destination;
use firn_core::domain::DomainRecord;
use firn_core::visit::{decoded, location};
use firn_directory::Snapshot;

use super::link::redirect;
use crate::journal::Click;
use crate::pages::Notice;
use crate::visit::Visit;
use crate::worker::Worker;

/// A host that was never registered means the default domain.
pub fn domain_of<'a>(request: &RequestHead, directory: &'a Snapshot) -> &'a DomainRecord {
    if directory.domains.is_empty() {
        return &directory.default_domain;
    }
    let registered = host_of(request).and_then(|host| directory.domains.get(&*host));
    registered.unwrap_or(&directory.default_domain)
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
        self.lead_to(domain.root_url.as_ref(), "", visit.query()).unwrap_or_else(|| Notice::Home.into())
    }

    pub(super) fn answer_unknown(&self, visit: &Visit<'_>, domain: &DomainRecord) -> HttpResponse {
        if visit.method() == Method::GET {
            self.journal
                .note_miss(&Click { missed_code: &decoded(visit.path()), ..visit.click() }, Instant::now());
        }
        let passes_on = domain.forward_not_found && !location::climbs(visit.path());
        let (path, query) = if passes_on { (visit.path(), visit.query()) } else { ("", "") };
        self.lead_to(domain.not_found_url.as_ref(), path, query).unwrap_or_else(|| Notice::Unknown.into())
    }

    fn lead_to(&self, target: Option<&Destination>, path: &str, query: &str) -> Option<HttpResponse> {
        let target =
            target.filter(|url| self.shared.context.directory.snapshot().blocker_of(url).is_none())?;
        redirect(StatusCode::FOUND, &location::compose(target, path, query), None)
    }
}
