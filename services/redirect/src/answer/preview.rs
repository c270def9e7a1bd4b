//! `/-/preview/{code}` shows where a link goes. It is not counted, and tells no more than a visit would.

use actix_web::HttpResponse;
use firn_core::visit::{Closed, location};

use crate::cache::{Found, Unavailable};
use crate::limits::Wish;
use crate::pages::{self, Notice, Preview};
use crate::visit::Visit;
use crate::worker::Worker;

impl Worker {
    pub(super) async fn preview(&self, visit: &Visit<'_>, path: &str) -> HttpResponse {
        let Found { link, rest } = match self.look_up(visit, path).await {
            Ok(Some(found)) => found,
            Ok(None) => return Notice::Unknown.into(),
            Err(Unavailable) => return Notice::Unavailable.into(),
        };
        let (target, directory) = (&link.target, &self.shared.context.directory);
        if target.closed(visit.now, false) == Some(Closed::NotYet) && target.fallback().is_none() {
            return Notice::Unknown.into();
        }
        if link.is_blocked(&directory.snapshot()) {
            return Notice::Blocked.into();
        }
        let is_spent = self.has_click_left(&link, Wish::Look).await == Ok(false);
        let preview = match (target.closed(visit.now, is_spent), target.fallback()) {
            (Some(closed), None) => return Notice::from(closed).into(),
            (Some(_), Some(fallback)) => Preview::Open(vec![fallback.location("", "")]),
            (None, _) if target.password_hash().is_some() => Preview::Locked,
            (None, _) if target.max_clicks().is_some() => Preview::Limited,
            (None, _) => Preview::Open(
                target.open_destinations().map(|url| location::compose(url, rest, "")).collect(),
            ),
        };
        pages::preview(&directory.base_url(visit.domain), path, preview)
    }
}
