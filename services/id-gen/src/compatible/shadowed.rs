//! Links from before an API was turned on, whose visitors that API now answers.

use std::sync::Arc;

use firn_core::Workspace;
use firn_core::error::causes;
use firn_core::workspace::WorkspaceRecord;
use firn_store::StoreError;
use firn_store::links::{LinkQuery, Search};
use futures_util::TryStreamExt;

use crate::links::Links;

/// Logs each of them once.
pub(super) async fn warn(links: Arc<Links>) -> anyhow::Result<()> {
    if !links.compatible_apis.is_empty()
        && let Err(error) = search(&links).await
    {
        tracing::warn!(error = causes(&error), "cannot look for links that --compatible-apis hides");
    }
    Ok(())
}

async fn search(links: &Links) -> Result<(), StoreError> {
    let others = links.store.registry.all::<WorkspaceRecord>().await?.into_iter().map(|record| record.name);
    for workspace in others.chain([Workspace::DEFAULT]) {
        for word in ["yourls", "rest"] {
            let query = LinkQuery { search: Some(Search::new(word)), limit: 1000, ..LinkQuery::default() };
            let mut pages = std::pin::pin!(links.store.links.pages(workspace.clone().into(), query));
            while let Some(page) = pages.try_next().await? {
                for (link, api) in page.iter().filter_map(|link| Some((link, links.hiding_api(link)?))) {
                    let link = links.directory.short_url(&link.key());
                    tracing::warn!(
                        link,
                        "the API of {api} answers in place of this link, as --compatible-apis asks"
                    );
                }
            }
        }
    }
    Ok(())
}
