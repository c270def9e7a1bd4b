//! Links with a password or a click limit.

use actix_web::HttpResponse;
use actix_web::dev::Payload;
use actix_web::http::Method;
use firn_core::visit::Closed;

use super::link::Via;
use crate::cache::{Cached, Unavailable};
use crate::form::Form;
use crate::limits::Wish;
use crate::pages::{self, Notice};
use crate::passwords::Refusal;
use crate::presses::Press;
use crate::visit::Visit;
use crate::worker::Worker;

impl Worker {
    pub(super) async fn answer_guarded(
        &self,
        visit: &Visit<'_>,
        link: &Cached,
        rest: &str,
        body: Payload,
    ) -> HttpResponse {
        let (target, is_post) = (&link.target, visit.method() == Method::POST);
        let form = if is_post { Form::read(body).await } else { Ok(Form::default()) };
        match (target.password_hash(), form) {
            (Some(_), _) if !is_post => {
                // Nobody should type a password only to hear that the link is spent.
                match self.has_click_left(link, Wish::Look).await {
                    Ok(false) => self.answer_closed(visit, target, Closed::Spent, Via::Link),
                    Ok(true) | Err(Unavailable) => pages::password(&Form::for_page(visit).fields(), None),
                }
            }
            (Some(_), Err(notice)) => notice.into(),
            (Some(hash), Ok(mut form)) => {
                let Some(guess) = form.password.take() else { return Notice::FormUnreadable.into() };
                match self.shared.passwords.check(target.id, hash, visit.address, guess).await {
                    Ok(()) => self.answer_press(visit, link, rest, &form).await,
                    Err(Refusal::Busy) => Notice::Unavailable.into(),
                    Err(refusal) => pages::password(&form.fields(), Some(refusal)),
                }
            }
            (None, Ok(form)) if form.page.is_some() => self.answer_press(visit, link, rest, &form).await,
            (None, _) if is_post && !target.keeps_method() => Notice::WrongMethod.into(),
            (None, _) => self.answer_limited(visit, link, rest).await,
        }
    }

    async fn answer_limited(&self, visit: &Visit<'_>, link: &Cached, rest: &str) -> HttpResponse {
        let is_person = visit.is_by_person();
        match self.has_click_left(link, if is_person { Wish::Take } else { Wish::Look }).await {
            Ok(false) => self.answer_closed(visit, &link.target, Closed::Spent, Via::Link),
            _ if !is_person => pages::for_people(&Form::for_page(visit).fields()),
            Ok(true) => self.answer_open(visit, &link.target, rest, Via::Link),
            Err(Unavailable) => Notice::Unavailable.into(),
        }
    }

    /// The visitor has pressed the button of one of Firn's pages, or sent the right password.
    async fn answer_press(&self, visit: &Visit<'_>, link: &Cached, rest: &str, form: &Form) -> HttpResponse {
        let (target, mut buffer) = (&link.target, Vec::new());
        let visit =
            form.referrer.as_ref().map_or(*visit, |referrer| visit.arriving_from(referrer.as_bytes()));
        let is_limited = target.max_clicks().is_some();
        let visit = if is_limited || form.page.is_some() { visit.confirmed(&mut buffer) } else { visit };
        let pressing = async {
            let take = self.has_click_left(link, Wish::Take);
            let Some(page) = form.page.filter(|_| is_limited) else { return take.await.map(Press::New) };
            self.shared.presses.press(target, page, self.has_click_left(link, Wish::Look).await?, take).await
        };
        match pressing.await {
            Ok(Press::New(true)) => self.answer_open(&visit, target, rest, Via::Button),
            Ok(Press::Repeat) => self.answer_open(&visit, target, rest, Via::ButtonAgain),
            Ok(Press::New(false)) => self.answer_closed(&visit, target, Closed::Spent, Via::Button),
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
