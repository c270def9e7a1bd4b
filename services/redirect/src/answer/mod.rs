//! What each request is answered with.

mod domain;
mod files;
mod guarded;
mod link;
mod preview;
mod visits;

use actix_web::dev::{Payload, RequestHead};
use actix_web::http::Method;
use actix_web::{HttpResponse, ResponseError};
use firn_api::Problem;
use firn_core::code::RESERVED;
use firn_core::domain::display_name;
use firn_core::image::IMAGES_PATH;
use firn_core::{Domain, UnixMillis};

use self::domain::domain_of;
use crate::cache::{Found, Lookup, Unavailable};
use crate::pages::{Language, Notice, Pages};
use crate::visit::Visit;
use crate::worker::Worker;

impl Worker {
    /// The rare answers are boxed, or every cache miss would copy their state around.
    pub async fn answer_any(&self, request: &RequestHead, body: Payload) -> HttpResponse {
        let context = &self.shared.context;
        let record =
            domain_of(request, &context.directory.snapshot(), context.directory.public_url()).clone();
        let (visit, mut buffer) = (Visit::new(request, &record.domain, &self.shared), Vec::new());
        let path = visit.path();
        let first_segment = path.split('/').next().unwrap_or_default();
        if first_segment == "api" {
            return Problem::not_found(format!("there is no route /{path}; /api/docs lists them"))
                .error_response();
        }
        if let Some(name) = path.strip_prefix(IMAGES_PATH).filter(|_| visit.only_reads()) {
            return Box::pin(self.image(&visit, name)).await;
        }
        let opened = path.strip_prefix("-/open/").filter(|_| visit.method() == Method::POST);
        let visit = if opened.is_some() { visit.by_app(&mut buffer) } else { visit };
        let is_own = opened.is_none() && (path.is_empty() || RESERVED.contains(&first_segment));
        match path {
            _ if record.removed => self.notice(&visit, Notice::DomainRemoved),
            _ if !is_own => self.answer_link(visit, opened.unwrap_or(path), body).await,
            _ if !visit.only_reads() => self.notice(&visit, Notice::WrongMethod),
            "" => self.answer_root(&visit, &record),
            "-/registered" => self.is_registered(visit.query()),
            _ => match path.strip_prefix("-/preview/") {
                Some(path) => Box::pin(self.preview(&visit, path)).await,
                None => self.file(&visit).unwrap_or_else(|| self.notice(&visit, Notice::Unknown)),
            },
        }
    }

    async fn answer_link(&self, mut visit: Visit<'_>, path: &str, body: Payload) -> HttpResponse {
        let Found { link, rest } = match self.look_up(&visit, path).await {
            Ok(Some(found)) => found,
            Ok(None) => return self.answer_unknown(&visit),
            Err(Unavailable) => return self.notice(&visit, Notice::Unavailable),
        };
        // The look-up may have waited, and the link may have ended meanwhile.
        visit.now = UnixMillis::now();
        let unguarded = self.answer_unguarded(&visit, &link, rest, &self.shared.context.directory.snapshot());
        match unguarded {
            Some(response) => response,
            None => Box::pin(self.answer_guarded(&visit, &link, rest, body)).await,
        }
    }

    async fn look_up<'a>(&self, visit: &Visit<'_>, path: &'a str) -> Result<Option<Found<'a>>, Unavailable> {
        let Lookup { found, was_hit } = self.shared.cache.look_up(visit.domain, path).await;
        self.tally.looked_up(was_hit);
        if let Ok(Some(Found { link, .. })) = &found {
            self.front.borrow_mut().keep(link.clone());
        }
        found
    }

    #[cold]
    fn notice(&self, visit: &Visit<'_>, notice: Notice) -> HttpResponse {
        if visit.is_by_app { notice.problem().error_response() } else { self.pages(visit).notice(notice) }
    }

    fn pages(&self, visit: &Visit<'_>) -> Pages {
        let directory = &self.shared.context.directory;
        let identity = directory.snapshot().identity(visit.domain);
        let base = if *visit.domain == Domain::Default { directory.public_url().path() } else { "" };
        Pages {
            language: Language::for_header(visit.languages()),
            brand: identity
                .brand_name
                .clone()
                .unwrap_or_else(|| display_name(directory.domain_name(visit.domain))),
            // With no host, so that it also loads under another name of the domain.
            logo: identity.logo.as_ref().map(|name| format!("{base}/{IMAGES_PATH}{name}")),
            tags: String::new(),
        }
    }
}
