//! What the cache asks of the store.

use std::sync::Arc;

use async_trait::async_trait;
use firn_core::{Domain, Link, LinkKey};
use firn_store::links::LinkStore;

/// A short one is held in place, so comparing it costs no further wait for memory.
pub(super) type Key = smol_str::SmolStr;

#[derive(Debug, Clone, Copy)]
pub enum Question {
    Exact,
    /// The one chosen code that equals it in some letter case.
    AnyCase,
}

impl Question {
    pub(super) fn key(self, link: &LinkKey) -> String {
        match self {
            Self::Exact => Self::exact_key(&link.domain, link.code.as_str()).concat(),
            Self::AnyCase => [link.domain.as_stored(), "*", &link.code.folded()].concat(),
        }
    }

    /// In parts, for a caller that joins them without allocating. No domain holds a slash or a star.
    pub(super) fn exact_key<'a>(domain: &'a Domain, code: &'a str) -> [&'a str; 3] {
        [domain.as_stored(), "/", code]
    }
}

/// The link store, or a test's stand-in that fails and stalls on cue.
#[async_trait]
pub trait Source: Send + Sync {
    async fn ask(&self, question: Question, link: &LinkKey) -> firn_store::Result<Option<Link>>;
}

#[async_trait]
impl Source for Arc<dyn LinkStore> {
    async fn ask(&self, question: Question, link: &LinkKey) -> firn_store::Result<Option<Link>> {
        match question {
            Question::Exact => self.find(link).await,
            Question::AnyCase => {
                let mut fitting = self.find_like(&link.domain, &link.code).await?;
                Ok(fitting.pop().filter(|_| fitting.is_empty()))
            }
        }
    }
}
