//! What each request is answered with.

mod domain;
mod guarded;
mod link;
mod preview;
mod visits;

use actix_web::dev::{Payload, RequestHead};
use actix_web::http::header::CACHE_CONTROL;
use actix_web::{HttpResponse, ResponseError};
use bytes::Bytes;
use firn_api::Problem;
use firn_core::code::RESERVED;

use self::domain::domain_of;
use crate::cache::{Found, Lookup, Unavailable};
use crate::pages::Notice;
use crate::visit::Visit;
use crate::worker::Worker;

/// Link previews in chats and feeds come from crawlers, so short links are open to them.
const ROBOTS: &str = "User-agent: *\nDisallow: /api/\nDisallow: /app/\nDisallow: /app$\nDisallow: /-/\n";

impl Worker {
    pub async fn answer_any(&self, request: &RequestHead, body: Payload) -> HttpResponse {
        let context = &self.shared.context;
        let record =
            domain_of(request, &context.directory.snapshot(), context.directory.public_url()).clone();
        let visit = Visit::new(request, &record.domain, &context.settings);
        let path = visit.path();
        let first_segment = path.split('/').next().unwrap_or_default();
        let is_own = path.is_empty() || RESERVED.contains(&first_segment);
        match path {
            _ if first_segment == "api" => {
                Problem::not_found(format!("there is no route /{path}; /api/docs lists them"))
                    .error_response()
            }
            _ if record.removed => Notice::DomainRemoved.into(),
            _ if is_own && !visit.only_reads() => Notice::WrongMethod.into(),
            "" => self.answer_root(&visit, &record),
            "-/registered" => self.is_registered(visit.query()),
            "robots.txt" => self.robots(),
            _ if is_own => match path.strip_prefix("-/preview/") {
                Some(path) => self.preview(&visit, path).await,
                None => Notice::Unknown.into(),
            },
            _ => match self.look_up(&visit, path).await {
                Ok(Some(Found { link, rest })) => {
                    // The look-up may have waited, and the link may have ended meanwhile.
                    let visit = Visit::new(request, visit.domain, &context.settings);
                    let unguarded = self.answer_unguarded(&visit, &link, rest, &context.directory.snapshot());
                    match unguarded {
                        Some(response) => response,
                        None => self.answer_guarded(&visit, &link, rest, body).await,
                    }
                }
                Ok(None) => self.answer_unknown(&visit),
                Err(Unavailable) => Notice::Unavailable.into(),
            },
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

    fn robots(&self) -> HttpResponse {
        HttpResponse::Ok()
            .content_type("text/plain; charset=utf-8")
            .insert_header((CACHE_CONTROL, "max-age=3600"))
            .body(self.shared.settings.robots_txt.clone().unwrap_or(Bytes::from_static(ROBOTS.as_bytes())))
    }
}
