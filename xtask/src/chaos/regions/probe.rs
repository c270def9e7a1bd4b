//! What a live region must do in the middle of a fault.

use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, Error, Result, ensure};
use firn_testbed::{Api, BROWSER, unique, until};
use reqwest::Method;
use serde_json::json;

use crate::chaos::ledger::Ledger;
use crate::chaos::verdict::{get, within};
use crate::chaos::writers::{create, fresh_url};

const VISITS: u64 = 10;
/// A service that was killed has to start, and to find out that the other regions are away.
const WITHIN: Duration = Duration::from_secs(45);

pub struct Probe {
    /// For each region, a link that no cache holds yet.
    regions: Vec<(Api, String)>,
    ledger: Arc<Ledger>,
}

impl Probe {
    pub async fn prepare(apis: &[Api], ledger: &Arc<Ledger>) -> Result<Self> {
        let mut regions = Vec::new();
        for api in apis {
            let made = async || {
                create(api, ledger, json!({ "url": fresh_url() })).await.context("no link can be made")
            };
            let (place, _) = within(made).await?;
            regions.push((api.clone(), ledger.links.lock()[place].code.clone()));
        }
        Ok(Self { regions, ledger: ledger.clone() })
    }

    /// Answers with what the region failed to do.
    pub async fn check(&self, region: usize, has_majority: bool, unreachable: &[&str]) -> Vec<Error> {
        let ((api, code), deadline) = (&self.regions[region], Instant::now() + WITHIN);
        let mints = until(deadline, async || {
            let answer = get(api.request(Method::POST, "/ids").json(&json!({ "count": 1 }))).await?;
            let id = answer.json["ids"][0]
                .as_str()
                .with_context(|| format!("it does not mint: {}", answer.text))?;
            self.ledger.ids.lock().push(id.into());
            Ok(())
        });
        let counts = async {
            let visit = async |method| {
                let status = get(api.public(method, code).header("User-Agent", BROWSER)).await?.status;
                ensure!(status == 302, "it does not redirect: {status}");
                Ok(())
            };
            until(deadline, async || visit(Method::HEAD).await).await?;
            for _ in 0..VISITS {
                visit(Method::GET).await?;
            }
            let query = format!("code={code}");
            until(deadline, async || {
                let answer = get(api.request(Method::GET, &format!("/stats?{query}"))).await?;
                ensure!(answer.json["clicks"] == VISITS, "it does not count: {:.200}", answer.text);
                names_as_stale(api, &query, unreachable).await
            })
            .await
        };
        let shortens = until(deadline, async || {
            let body = json!({ "url": fresh_url(), "code": unique("probe") });
            let status = get(api.request(Method::POST, "/links").json(&body)).await?.status;
            ensure!(status == if has_majority { 201 } else { 503 }, "a new link got {status}");
            Ok(())
        });
        let (mints, counts, shortens) = tokio::join!(mints, counts, shortens);
        [mints, counts, shortens].into_iter().filter_map(Result::err).collect()
    }
}

/// The report must name exactly these regions.
pub async fn names_as_stale(api: &Api, query: &str, regions: &[&str]) -> Result<()> {
    let answer = get(api.request(Method::GET, &format!("/stats?{query}"))).await?;
    let named =
        answer.json["stale_regions"].as_array().into_iter().flatten().filter_map(|name| name.as_str());
    // A region with no services has no clicks of its own, but may have a part in what is shared.
    let named: Vec<_> = named.filter(|name| regions.is_empty() || *name != "north").collect();
    let is_told = answer.header("firn-stale-regions").is_empty() == regions.is_empty();
    ensure!(
        answer.status == 200 && named == regions && is_told,
        "its report ({}) names {named:?} as stale, not {regions:?}",
        answer.status
    );
    Ok(())
}
