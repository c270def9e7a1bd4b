//! Reads a page of the feed so that no click is passed over.

use firn_core::UnixMillis;
use firn_directory::Directory;
use firn_store::StoreError;
use firn_store::clicks::{BadCursor, ClickStore, FeedCursor, FeedEnd, FeedPage, FeedQuery, Subject};

pub struct Reader<'a> {
    pub clicks: &'a dyn ClickStore,
    pub directory: &'a Directory,
    /// Only bots, or only people.
    pub bots: Option<bool>,
    pub kept_from: UnixMillis,
}

impl Reader<'_> {
    /// The cursor after all that is recorded. It may wait a second for the latest clicks.
    pub async fn end(clicks: &dyn ClickStore) -> Result<FeedCursor, StoreError> {
        let end = clicks.feed_end().await?;
        if !end.is_behind {
            return Ok(end.cursor);
        }
        tokio::time::sleep(FeedEnd::MOVES_EVERY).await;
        Ok(clicks.feed_end().await?.cursor)
    }

    /// The first `limit` clicks after the cursor. `subject` is asked only once the page's end is fixed, since a domain or
    /// a tagged link that is made meanwhile would have its first clicks skipped for good.
    pub async fn page<E: From<StoreError>, F: Future<Output = Result<Subject, E>>>(
        &self,
        after: Option<FeedCursor>,
        limit: usize,
        subject: impl FnOnce() -> F,
    ) -> Result<Result<FeedPage, BadCursor>, E> {
        let mut end = self.clicks.feed_end().await?;
        let is_at = |end: &FeedEnd| after.as_ref().is_some_and(|after| after.is_at(&end.cursor));
        if end.is_behind && is_at(&end) {
            tokio::time::sleep(FeedEnd::MOVES_EVERY).await;
            end = self.clicks.feed_end().await?;
        }
        if !is_at(&end) {
            self.directory.catch_up().await?;
        }
        let page = self.read(after, end.cursor, Some(limit), subject().await?).await?;
        Ok(page.map(|page| FeedPage { has_more: page.has_more || end.is_behind, ..page }))
    }

    /// Without a limit, all that lies between the two.
    pub async fn read(
        &self,
        after: Option<FeedCursor>,
        until: FeedCursor,
        limit: Option<usize>,
        subject: Subject,
    ) -> Result<Result<FeedPage, BadCursor>, StoreError> {
        self.clicks
            .feed(FeedQuery { subject, bots: self.bots, after, until, kept_from: self.kept_from, limit })
            .await
    }
}
