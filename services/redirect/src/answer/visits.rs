//! Where a request comes in. A cached link that asks nothing of its visitor is answered on the spot, and all else takes
//! the way that can wait.

use std::rc::Rc;
use std::time::Instant;

use actix_http::Request;
use actix_web::HttpResponse;
use actix_web::dev::{RequestHead, ServiceRequest, ServiceResponse};
use firn_core::code::RESERVED;
use firn_core::compatible::CompatibleApi;
use firn_runtime::Visits;
use futures_util::future::LocalBoxFuture;
use tracing::{Instrument, Span};

use super::domain::domain_of;
use crate::metrics;
use crate::visit::{Visit, path_of};
use crate::worker::Worker;

impl Visits for Worker {
    fn answer_at_once(&self, request: &RequestHead) -> Option<HttpResponse> {
        let path = path_of(request);
        // These are the only routes whose path can be a code.
        if self.tally.is_trace_due() || CompatibleApi::at(path).is_some() {
            return None;
        }
        let directory = self.shared.context.directory.snapshot();
        let domain = Some(domain_of(request, &directory, self.shared.context.directory.public_url()))
            .filter(|record| !record.removed)?;
        let mut front = self.front.borrow_mut();
        // No code holds a percent sign, so a path that equals one needs no decoding.
        let search = front.search(&domain.domain, path);
        let (began, visit) = (Instant::now(), Visit::new(request, &domain.domain, &self.shared));
        let link = search.finish(began)?;
        let response = self.answer_unguarded(&visit, link, "", &directory)?;
        self.tally.begin();
        self.tally.looked_up(true);
        self.tally.answered(response.status(), began);
        Some(response)
    }

    fn answer_past_routes(
        self: Rc<Self>,
        mut request: Request,
    ) -> Result<LocalBoxFuture<'static, HttpResponse>, Request> {
        let path = path_of(request.head());
        let is_word = !path.is_empty()
            && path.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte));
        if !is_word
            || RESERVED.contains(&path)
            || CompatibleApi::at(path).is_some()
            || self.tally.is_trace_due()
        {
            return Err(request);
        }
        self.tally.begin();
        let (began, body) = (Instant::now(), request.take_payload());
        Ok(Box::pin(async move {
            let response = self.answer_any(request.head(), body).await;
            self.tally.answered(response.status(), began);
            response
        }))
    }

    fn answer(self: Rc<Self>, request: ServiceRequest) -> LocalBoxFuture<'static, ServiceResponse> {
        let (began, is_traced, (request, body)) = (Instant::now(), self.tally.begin(), request.into_parts());
        Box::pin(async move {
            let span = if is_traced { metrics::span(&request) } else { Span::none() };
            let response = self.answer_any(request.head(), body).instrument(span.clone()).await;
            metrics::close_span(&span, response.status());
            self.tally.answered(response.status(), began);
            ServiceResponse::new(request, response)
        })
    }
}
