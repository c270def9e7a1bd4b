//! Finds the link that a path means.

use std::sync::Arc;
use std::time::Instant;

use firn_core::visit::{Reading, readings};
use firn_core::{Domain, LinkKey};

use super::{Answer, Cache, Cached, Question, Unavailable};

pub struct Lookup<'a> {
    pub found: Result<Option<Found<'a>>, Unavailable>,
    /// Whether the cache had every answer, fresh.
    pub was_hit: bool,
}

pub struct Found<'a> {
    pub link: Arc<Cached>,
    /// What follows the code of a link that takes paths, still encoded.
    pub rest: &'a str,
}

impl Cache {
    /// `path` is as it was sent, without its leading slash.
    pub async fn look_up<'a>(self: &Arc<Self>, domain: &Domain, path: &'a str) -> Lookup<'a> {
        self.catch_up();
        let (mut was_hit, mut nothing) = (true, Ok(None));
        for Reading { code, in_any_case, rest } in readings(path) {
            let question = if in_any_case { Question::AnyCase } else { Question::Exact };
            let link = LinkKey { domain: domain.clone(), code };
            let key = question.key(&link);
            let answer = match self.recall(&key) {
                Some(answer) if self.is_fresh(&answer, Instant::now()) => answer,
                stale => {
                    was_hit = false;
                    let has_stale_link = matches!(stale, Some(Answer::Link(_)));
                    match (self.load(question, link, key.into(), has_stale_link).await, stale) {
                        (Ok(answer), _) => answer,
                        (Err(Unavailable), Some(stale)) => {
                            // A stale absence may lead on to a cached link, but is no ground for a 404.
                            nothing = Err(Unavailable);
                            stale
                        }
                        (Err(Unavailable), None) => return Lookup { found: Err(Unavailable), was_hit },
                    }
                }
            };
            let Answer::Link(link) = answer else { continue };
            if rest.is_none_or(|rest| link.target.takes(rest)) {
                return Lookup { found: Ok(Some(Found { link, rest: rest.unwrap_or_default() })), was_hit };
            }
        }
        Lookup { found: nothing, was_hit }
    }
}
