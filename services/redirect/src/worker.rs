//! One HTTP worker's part of the service. A cached link that asks nothing of its visitor is answered on the spot, and
//! all else takes the way that can wait.

use std::cell::RefCell;
use std::future::{Ready, ready};
use std::rc::Rc;
use std::sync::Arc;
use std::time::Instant;

use actix_web::dev::{ServiceRequest, ServiceResponse};
use actix_web::{HttpRequest, HttpResponse};
use futures_util::future::{Either, LocalBoxFuture};
use tracing::{Instrument, Span};

use crate::Shared;
use crate::answer::domain_of;
use crate::cache::Front;
use crate::journal::Writer;
use crate::metrics::{self, Tally};
use crate::visit::Visit;

type Served = actix_web::Result<ServiceResponse>;

pub struct Worker {
    pub shared: Arc<Shared>,
    pub journal: Writer,
    pub tally: Tally,
    front: RefCell<Front>,
}

impl Worker {
    pub fn new(shared: Arc<Shared>) -> Self {
        Self {
            journal: shared.journal.writer(),
            tally: shared.metrics.tally(shared.settings.trace_redirects),
            front: RefCell::new(Front::new(shared.cache.clone())),
            shared,
        }
    }

    pub fn serve(
        self: &Rc<Self>,
        request: ServiceRequest,
    ) -> Either<Ready<Served>, LocalBoxFuture<'static, Served>> {
        let (began, is_traced) = (Instant::now(), self.tally.is_next_traced());
        if !is_traced && let Some(response) = self.answer_at_once(request.request(), began) {
            self.tally.answered(response.status(), began);
            return Either::Left(ready(Ok(request.into_response(response))));
        }
        let (worker, (request, body)) = (self.clone(), request.into_parts());
        Either::Right(Box::pin(async move {
            let span = if is_traced { metrics::span(&request) } else { Span::none() };
            let response = worker.answer(&request, body).instrument(span.clone()).await;
            metrics::close_span(&span, response.status());
            worker.tally.answered(response.status(), began);
            Ok(ServiceResponse::new(request, response))
        }))
    }

    fn answer_at_once(&self, request: &HttpRequest, now: Instant) -> Option<HttpResponse> {
        let directory = self.shared.context.directory.snapshot();
        let domain = Some(domain_of(request, &directory)).filter(|record| !record.removed)?;
        let visit = Visit::new(request, &domain.domain, &self.shared.context.settings);
        let mut front = self.front.borrow_mut();
        // No code holds a percent sign, so a path that equals one needs no decoding.
        let link = front.get(visit.domain, visit.path(), now)?;
        let response = self.answer_unguarded(&visit, link, "", &directory)?;
        self.tally.looked_up(true);
        Some(response)
    }
}
