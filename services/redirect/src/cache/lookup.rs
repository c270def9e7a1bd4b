//! Finds the link that a path means.

use std::sync::Arc;
use std::time::Instant;

use firn_core::visit::{Match, Spelling, spellings};
use firn_core::{Domain, LinkKey};

use super::{Answer, Cache, Cached, Question, Unavailable};

pub struct Lookup<'a> {
    pub found: Result<Option<Found<'a>>, Unavailable>,
    /// Whether the cache had every answer, fresh.
    pub was_hit: bool,
}

pub struct Found<'a> {
    pub link: Arc<Cached>,
    /// What follows the code of a link that forwards paths, still encoded.
    pub rest: &'a str,
}

impl Cache {
    /// `path` is as it was sent, without its leading slash.
    pub async fn look_up<'a>(self: &Arc<Self>, domain: &Domain, path: &'a str) -> Lookup<'a> {
        self.catch_up();
        let (mut was_hit, mut nothing) = (true, Ok(None));
        for Spelling { code, by } in spellings(path) {
            let question = if by == Match::AnyCase { Question::AnyCase } else { Question::Exact };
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
            let rest = match by {
                Match::Prefix { rest } if link.target.forward_path => rest,
                Match::Prefix { .. } => continue,
                Match::Exact | Match::AnyCase => "",
            };
            return Lookup { found: Ok(Some(Found { link, rest })), was_hit };
        }
        Lookup { found: nothing, was_hit }
    }
}
