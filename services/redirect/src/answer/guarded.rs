//! Links with a password or a click limit.

use std::time::Duration;

use actix_web::HttpResponse;
use actix_web::dev::Payload;
use actix_web::http::Method;
use firn_core::visit::Closed;
use futures_util::StreamExt;

use crate::cache::{Cached, Unavailable};
use crate::limits::Wish;
use crate::pages::{self, Notice};
use crate::passwords::Refusal;
use crate::visit::Visit;
use crate::worker::Worker;

const MAX_FORM_BYTES: usize = 16 * 1024;
const FORM_WITHIN: Duration = Duration::from_secs(10);

impl Worker {
    pub(super) async fn answer_guarded(
        &self,
        visit: &Visit<'_>,
        link: &Cached,
        rest: &str,
        body: Payload,
    ) -> HttpResponse {
        let target = &link.target;
        if let Some(hash) = target.password_hash() {
            if visit.method() != Method::POST {
                // Nobody should type a password only to hear that the link is spent.
                return match self.has_click_left(link, Wish::Look).await {
                    Ok(false) => self.answer_closed(visit, target, Closed::Spent),
                    Ok(true) | Err(Unavailable) => pages::password(None),
                };
            }
            let guess = match tokio::time::timeout(FORM_WITHIN, password_in(body)).await {
                Ok(Ok(guess)) => guess,
                Ok(Err(notice)) => return notice.into(),
                Err(_) => return Notice::FormTooSlow.into(),
            };
            match self.shared.passwords.check(target.id, hash, visit.address, guess).await {
                Ok(()) => {}
                Err(Refusal::Busy) => return Notice::Unavailable.into(),
                Err(refusal) => return pages::password(Some(refusal)),
            }
        }
        let is_looking = target.max_clicks().is_some() && !visit.is_by_person();
        match self.has_click_left(link, if is_looking { Wish::Look } else { Wish::Take }).await {
            Ok(false) => self.answer_closed(visit, target, Closed::Spent),
            _ if is_looking => Notice::ForPeople.into(),
            Ok(true) => self.answer_open(visit, target, rest),
            Err(Unavailable) => Notice::Unavailable.into(),
        }
    }

    pub(super) async fn has_click_left(&self, link: &Cached, wish: Wish) -> Result<bool, Unavailable> {
        let Some(limit) = link.target.max_clicks() else { return Ok(true) };
        let is_left = !link.is_known_spent() && self.shared.limits.ask(link.target.id, limit, wish).await?;
        if !is_left {
            link.note_spent();
        }
        Ok(is_left)
    }
}

async fn password_in(mut body: Payload) -> Result<String, Notice> {
    let mut form = Vec::new();
    while let Some(chunk) = body.next().await {
        form.extend_from_slice(&chunk.map_err(|_| Notice::FormUnreadable)?);
        if form.len() > MAX_FORM_BYTES {
            return Err(Notice::FormTooLarge);
        }
    }
    let field = form_urlencoded::parse(&form).find(|(name, _)| name == "password");
    field.map(|(_, password)| password.into_owned()).ok_or(Notice::FormUnreadable)
}
