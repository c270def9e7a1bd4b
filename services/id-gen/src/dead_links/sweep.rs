//! Goes through all links, a page at a time. Replicas share the work through one record: whoever moves it past a page
//! checks that page. So a restart goes on where it was, and costs at most one page until the next round.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;
use std::time::Duration;

use firn_access::Actor;
use firn_core::error::causes;
use firn_core::workspace::WorkspaceRecord;
use firn_core::{Destination, Link, UnixMillis, Workspace};
use firn_store::links::LinkQuery;
use firn_store::registry::Record;
use firn_store::{StoreError, Swap};
use futures_util::{StreamExt, stream};
use serde::{Deserialize, Serialize};

use super::{DeadLinks, Finding, REQUESTS_AT_ONCE, is_due};
use crate::links::LinkError;

const LINKS_A_PAGE: usize = 100;
const LOOK_EVERY: Duration = Duration::from_secs(60);
/// Between two requests to one host.
const PAUSE: Duration = Duration::from_millis(250);
const MAX_REMEMBERED: usize = 10_000;

#[derive(Clone, Serialize, Deserialize)]
struct Sweep {
    began_at: UnixMillis,
    /// A workspace and a cursor in it. `None` once the round is done.
    next: Option<(Workspace, Option<String>)>,
}

impl Record for Sweep {
    const KIND: &'static str = "destination_sweep/";
    fn name(&self) -> String {
        "current".into()
    }
}

/// What one round has found, since thousands of links may have one destination.
type Findings = HashMap<String, Finding>;

impl DeadLinks {
    pub async fn sweep(self: Arc<Self>) -> anyhow::Result<()> {
        let Some(interval) = self.interval else { return Ok(()) };
        let (mut round, mut findings) = (UnixMillis(0), Findings::new());
        loop {
            let outcome = match self.take_page(interval).await {
                Ok(Some((began_at, links))) => {
                    if std::mem::replace(&mut round, began_at) != began_at || findings.len() > MAX_REMEMBERED
                    {
                        findings.clear();
                    }
                    self.check_page(links, &mut findings).await.map(|()| true)
                }
                other => other.map(|_| false).map_err(LinkError::from),
            };
            if let Err(error) = &outcome {
                tracing::warn!(error = causes(error), "cannot check destinations just now");
            }
            if !matches!(outcome, Ok(true)) {
                tokio::time::sleep(interval.min(LOOK_EVERY)).await;
            }
        }
    }

    /// With when its round began. `None` between rounds.
    async fn take_page(&self, interval: Duration) -> Result<Option<(UnixMillis, Vec<Link>)>, StoreError> {
        let (registry, now) = (&self.links.store.registry, UnixMillis::now());
        if registry.upgrade_is_unfinished().await? {
            return Ok(None);
        }
        let stored = registry.get::<Sweep>("current").await?;
        let (began_at, (workspace, cursor)) = match stored.as_ref().map(|stored| stored.record.clone()) {
            Some(Sweep { began_at, next: Some(next) }) => (began_at, next),
            Some(Sweep { began_at, .. }) if now < began_at + interval => return Ok(None),
            _ => (now, (Workspace::DEFAULT, None)),
        };
        let query = LinkQuery {
            cursor: cursor.and_then(|text| text.parse().ok()),
            limit: LINKS_A_PAGE,
            ..LinkQuery::default()
        };
        let page = self.links.store.links.list_within(&workspace.clone().into(), &query).await?;
        let next = match page.next {
            Some(cursor) => Some((workspace, Some(cursor.to_string()))),
            None => {
                let after = if workspace.is_default() { "" } else { workspace.as_str() };
                let following =
                    registry.page::<WorkspaceRecord>(after, 2).await?.into_iter().map(|record| record.name);
                following.filter(|name| !name.is_default()).map(|name| (name, None)).next()
            }
        };
        let is_ours = registry.put(stored.map(|stored| stored.revision), &Sweep { began_at, next }).await?
            == Swap::Done;
        Ok(Some((began_at, if is_ours { page.links } else { Vec::new() })))
    }

    async fn check_page(&self, mut links: Vec<Link>, findings: &mut Findings) -> Result<(), LinkError> {
        links.retain(is_due);
        let mut by_host = BTreeMap::<_, Vec<Destination>>::new();
        for url in links
            .iter()
            .flat_map(|link| self.askable(link))
            .filter(|url| !findings.contains_key(url.as_str()))
        {
            let urls =
                by_host.entry(url.to_url().and_then(|url| url.host_str().map(String::from))).or_default();
            if !urls.contains(&url) {
                urls.push(url);
            }
        }
        let hosts: Vec<_> = by_host.into_values().map(|urls| self.ask_in_turn(urls)).collect();
        let found = stream::iter(hosts).buffer_unordered(REQUESTS_AT_ONCE).concat().await;
        findings.extend(found.into_iter().map(|finding| (finding.url.to_string(), finding)));
        for link in links {
            let own: Vec<_> =
                self.askable(&link).iter().filter_map(|url| findings.get(url.as_str())).cloned().collect();
            let actor = Actor::of_task(link.workspace.clone(), "destination check");
            // Any other error means that the link was deleted or moved meanwhile.
            if let Err(LinkError::Failed(failure)) = self.mark(&actor, &link, &own).await {
                return Err(failure.into());
            }
        }
        Ok(())
    }

    async fn ask_in_turn(&self, urls: Vec<Destination>) -> Vec<Finding> {
        let mut findings = Vec::new();
        for url in urls {
            findings.push(self.ask(url).await);
            tokio::time::sleep(PAUSE).await;
        }
        findings
    }
}
