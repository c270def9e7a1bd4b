//! `/-/preview/{code}` shows where a link goes. It is not counted, and tells no more than a visit would.

use actix_web::HttpResponse;
use firn_core::visit::Closed;

use crate::cache::{Found, Unavailable};
use crate::limits::Wish;
use crate::pages::{Notice, Preview};
use crate::visit::Visit;
use crate::worker::Worker;

impl Worker {
    pub(super) async fn preview(&self, visit: &Visit<'_>, path: &str) -> HttpResponse {
        let Found { link, rest } = match self.look_up(visit, path).await {
            Ok(Some(found)) => found,
            Ok(None) => return self.notice(visit, Notice::Unknown),
            Err(Unavailable) => return self.notice(visit, Notice::Unavailable),
        };
        let (target, directory) = (&link.target, &self.shared.context.directory);
        if target.closed(visit.now, false) == Some(Closed::NotYet) && target.fallback().is_none() {
            return self.notice(visit, Notice::Unknown);
        }
        if link.is_blocked(&directory.snapshot()) {
            return self.notice(visit, Notice::Blocked);
        }
        let is_spent = self.has_click_left(&link, Wish::Look).await == Ok(false);
        let preview = match (target.closed(visit.now, is_spent), target.fallback()) {
            (Some(closed), None) => return self.notice(visit, Notice::from(closed)),
            (Some(_), Some(fallback)) => Preview::Open(vec![fallback.location("", "")]),
            (None, _) if target.password_hash().is_some() => Preview::Locked,
            (None, _) if target.max_clicks().is_some() => Preview::Limited,
            (None, _) => {
                Preview::Open(target.choices(visit.now).map(|choice| choice.location(rest, "")).collect())
            }
        };
        self.pages(visit).preview(&directory.base_url(visit.domain), path, preview)
    }
}
