//! Links with a password, a click limit or a button to press.

use actix_web::dev::Payload;
use actix_web::http::Method;
use actix_web::{HttpResponse, ResponseError};
use firn_core::visit::Closed;

use super::link::Via;
use crate::cache::{Cached, Unavailable};
use crate::form::Form;
use crate::limits::Wish;
use crate::pages::Notice;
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
        let pages = || self.pages(visit).with_card(target.preview());
        match (target.password_hash(), form) {
            (hash, _) if !is_post && (hash.is_some() || target.confirms()) => {
                // Nobody should type a password, or press a button, only to hear that the link is spent.
                if self.has_click_left(link, Wish::Look).await == Ok(false) {
                    return self.answer_closed(visit, target, Closed::Spent, Via::Link);
                }
                let form = Form::for_page(visit);
                match hash {
                    Some(_) => pages().password(&form.fields(), None),
                    None => pages().button(&form.fields(), target.max_clicks().is_some()),
                }
            }
            (Some(_), Err(notice)) => self.notice(visit, notice),
            (Some(hash), Ok(mut form)) => {
                let Some(guess) = form.password.take() else {
                    return self.notice(visit, Notice::FormUnreadable);
                };
                match self.shared.passwords.check(target.id, hash, visit.address, guess).await {
                    Ok(()) => self.answer_press(visit, link, rest, &form).await,
                    Err(Refusal::Busy) => self.notice(visit, Notice::Unavailable),
                    Err(refusal) if visit.is_by_app => refusal.problem().error_response(),
                    Err(refusal) => pages().password(&form.fields(), Some(refusal)),
                }
            }
            (None, Ok(form)) if form.page.is_some() || target.confirms() || visit.is_by_app => {
                self.answer_press(visit, link, rest, &form).await
            }
            (None, Err(notice)) if target.confirms() || visit.is_by_app => self.notice(visit, notice),
            (None, _) if is_post && !target.keeps_method() => self.notice(visit, Notice::WrongMethod),
            (None, _) => self.answer_limited(visit, link, rest).await,
        }
    }

    async fn answer_limited(&self, visit: &Visit<'_>, link: &Cached, rest: &str) -> HttpResponse {
        let is_person = visit.is_by_person();
        match self.has_click_left(link, if is_person { Wish::Take } else { Wish::Look }).await {
            Ok(false) => self.answer_closed(visit, &link.target, Closed::Spent, Via::Link),
            _ if !is_person => self
                .pages(visit)
                .with_card(link.target.preview())
                .button(&Form::for_page(visit).fields(), true),
            Ok(true) => self.answer_open(visit, &link.target, rest, Via::Link),
            Err(Unavailable) => self.notice(visit, Notice::Unavailable),
        }
    }

    /// The visitor has pressed the button of one of Firn's pages, sent the right password, or opened the link in an app.
    async fn answer_press(&self, visit: &Visit<'_>, link: &Cached, rest: &str, form: &Form) -> HttpResponse {
        let (target, mut buffer) = (&link.target, Vec::new());
        let visit =
            form.referrer.as_ref().map_or(*visit, |referrer| visit.arriving_from(referrer.as_bytes()));
        let is_limited = target.max_clicks().is_some();
        let visit = if is_limited || target.confirms() || form.page.is_some() {
            visit.confirmed(&mut buffer)
        } else {
            visit
        };
        let pressing = async {
            let take = self.has_click_left(link, Wish::Take);
            let Some(page) = form.page.filter(|_| is_limited) else { return take.await.map(Press::New) };
            self.shared.presses.press(target, page, self.has_click_left(link, Wish::Look).await?, take).await
        };
        match pressing.await {
            Ok(Press::New(true)) => self.answer_open(&visit, target, rest, Via::Button),
            Ok(Press::Repeat) => self.answer_open(&visit, target, rest, Via::ButtonAgain),
            Ok(Press::New(false)) => self.answer_closed(&visit, target, Closed::Spent, Via::Button),
            Err(Unavailable) => self.notice(&visit, Notice::Unavailable),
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
