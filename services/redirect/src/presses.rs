//! Two presses of one button are one visit. A browser drops its first request at the second press, so that one must
//! arrive too, on any replica, without using up another click.
//!
//! The first press reserves the page's number in the store, and then notes there whether it got a click.

use std::sync::Arc;
use std::time::Duration;

use firn_core::link::Origin;
use firn_core::visit::Target;
use firn_core::{Code, Domain, Link, LinkKey, UnixMillis};
use firn_store::links::{LinkStore, Reservation};

use crate::cache::Unavailable;

const GRANTED: &str = "granted";
const REFUSED: &str = "refused";
/// For so long a further press is the same visit.
const REPEAT_WITHIN: Duration = Duration::from_secs(60);
const LOOK_EVERY: Duration = Duration::from_millis(50);
/// Then the first press is taken to have failed.
const LOOKS: u32 = 100;

pub struct Presses(pub Arc<dyn LinkStore>);

#[derive(PartialEq, Eq)]
pub enum Press {
    /// With whether it got a click.
    New(bool),
    /// An earlier press of this button got one.
    Repeat,
}

impl Presses {
    /// `take` uses up a click. `any_left` is whether the link had one before this call, so that a spent link costs no write.
    pub async fn press(
        &self,
        target: &Target,
        page: u128,
        any_left: bool,
        take: impl Future<Output = Result<bool, Unavailable>>,
    ) -> Result<Press, Unavailable> {
        let name = format!("press:{}:{page:x}", target.id);
        // A reservation holds a link, of which only the ID and the time count here.
        let key = LinkKey { domain: Domain::Default, code: Code::from_stored("press") };
        let link = Link::new(target.id, key, Origin::Generated, target.url.clone(), UnixMillis::now());
        let mine = Reservation { request: rand::random::<u64>().to_string(), link };
        let held = if any_left {
            self.0.reserve(&name, None, &mine).await.map(Some)
        } else {
            self.0.reservation(&name).await
        };
        let mut held = held.map_err(|_| Unavailable)?;
        if held.as_ref().is_some_and(|held| held.request == mine.request) {
            let outcome = take.await;
            let request = if outcome == Ok(true) { GRANTED } else { REFUSED }.into();
            // If this fails, only a second press is the worse for it.
            let _ = self.0.reserve(&name, Some(target.id), &Reservation { request, ..mine }).await;
            return outcome.map(Press::New);
        }
        for _ in 0..LOOKS {
            match held.filter(|first| UnixMillis::now() < first.link.created_at + REPEAT_WITHIN) {
                Some(first) if first.request == GRANTED => return Ok(Press::Repeat),
                Some(first) if first.request != REFUSED => tokio::time::sleep(LOOK_EVERY).await,
                _ => break,
            }
            held = self.0.reservation(&name).await.map_err(|_| Unavailable)?;
        }
        take.await.map(Press::New)
    }
}
