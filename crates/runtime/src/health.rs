//! `/healthz` says that the process is alive, and `/readyz` that it should be sent requests.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use actix_web::http::header::{CacheControl, CacheDirective};
use actix_web::{HttpResponse, HttpResponseBuilder, guard, web};
use parking_lot::Mutex;
use serde_json::json;

#[derive(Default)]
pub struct Health {
    /// What stands in the way, by subject.
    obstacles: Mutex<BTreeMap<&'static str, String>>,
    /// Apart from the obstacles, because every redirect reads it.
    is_draining: AtomicBool,
}

impl Health {
    /// `/readyz` needs no key, so the reason must hold no secret.
    pub fn set_unready(&self, subject: &'static str, reason: impl ToString) {
        self.obstacles.lock().insert(subject, reason.to_string());
    }

    pub fn set_ready(&self, subject: &'static str) {
        self.obstacles.lock().remove(subject);
    }

    pub fn is_ready(&self) -> bool {
        self.obstacles.lock().is_empty()
    }

    pub(crate) fn begin_draining(&self) {
        self.set_unready("services", "draining");
        self.is_draining.store(true, Relaxed);
    }

    pub(crate) fn is_draining(&self) -> bool {
        self.is_draining.load(Relaxed)
    }

    fn readiness(&self) -> HttpResponse {
        let obstacles = self.obstacles.lock();
        if obstacles.is_empty() {
            uncached(HttpResponse::Ok()).json(json!({ "status": "ready" }))
        } else {
            uncached(HttpResponse::ServiceUnavailable())
                .json(json!({ "status": "unready", "reasons": *obstacles }))
        }
    }

    #[expect(clippy::disallowed_methods, reason = "these need no key")]
    pub(crate) fn routes(self: &Arc<Self>, routes: &mut web::ServiceConfig) {
        let get_or_head = || web::route().guard(guard::Any(guard::Get()).or(guard::Head()));
        let health = self.clone();
        let alive = async || uncached(HttpResponse::Ok()).json(json!({ "status": "alive" }));
        routes.service(web::resource("/healthz").route(get_or_head().to(alive))).service(
            web::resource("/readyz").route(get_or_head().to(move || std::future::ready(health.readiness()))),
        );
    }
}

fn uncached(mut response: HttpResponseBuilder) -> HttpResponseBuilder {
    response.insert_header(CacheControl(vec![CacheDirective::NoStore]));
    response
}
