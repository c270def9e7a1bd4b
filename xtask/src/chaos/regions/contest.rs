//! The regions compete for what only one may have: a code, and the clicks of a limited link.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use firn_testbed::{Api, BROWSER, unique};
use futures_util::future::join_all;
use reqwest::Method;
use serde_json::json;
use tokio::task::JoinHandle;
use tokio::time::sleep;

use crate::chaos::ledger::{Ledger, Written};
use crate::chaos::verdict::{get, within};
use crate::chaos::writers::fresh_url;

const RACE_EVERY: Duration = Duration::from_secs(1);
/// At this pace, the limit is reached during the fault.
const VISIT_EVERY: Duration = Duration::from_millis(500);
const LIMIT: u64 = 30;

/// Until the ledger is closed. Answers with how many codes were won. The verdict checks that each is its winner's.
pub async fn race_for_codes(apis: Vec<Api>, ledger: Arc<Ledger>) -> usize {
    let mut races = Vec::new();
    while ledger.is_open() {
        races.push(tokio::spawn(race(apis.clone(), ledger.clone())));
        sleep(RACE_EVERY).await;
    }
    join_all(races).await.into_iter().flatten().filter(|&was_won| was_won).count()
}

async fn race(apis: Vec<Api>, ledger: Arc<Ledger>) -> bool {
    let code = unique("race");
    let claim = |api: &Api| {
        get(api.request(Method::POST, "/links").json(&json!({ "url": fresh_url(), "code": code })))
    };
    let answers = join_all(apis.iter().map(claim)).await;
    let winners: Vec<_> = answers.into_iter().flatten().filter(|answer| answer.status == 201).collect();
    if winners.len() > 1 {
        ledger.broke(format!("the code {code} was won twice"));
    }
    let Some(winner) = winners.first() else { return false };
    ledger.links.lock().push(Written {
        id: winner.text_at("/id"),
        code,
        possible: vec![Some(winner.text_at("/url"))],
    });
    true
}

pub struct Spending {
    /// Each answers with the redirects that its region gave before it called the link used up.
    visitors: Vec<JoinHandle<u64>>,
    code: String,
    ledger: Arc<Ledger>,
}

/// Makes a link with a click limit, and visits it in every region until that region answers 410.
pub async fn spend_a_limit(apis: Vec<Api>, ledger: Arc<Ledger>) -> Result<Spending> {
    let code = within(async || {
        let body = json!({ "url": fresh_url(), "max_clicks": LIMIT });
        let answer = get(apis[0].request(Method::POST, "/links").json(&body)).await?;
        answer.json["code"].as_str().map(str::to_owned).context("no link can be made")
    });
    let code = code.await?;
    let visitor = |api: Api| {
        let code = code.clone();
        tokio::spawn(async move {
            let mut redirects = 0;
            while redirects <= LIMIT {
                match get(api.public(Method::GET, &code).header("User-Agent", BROWSER))
                    .await
                    .map(|answer| answer.status)
                {
                    Ok(302) => redirects += 1,
                    Ok(410) => break,
                    _ => {}
                }
                sleep(VISIT_EVERY).await;
            }
            redirects
        })
    };
    Ok(Spending { visitors: apis.into_iter().map(visitor).collect(), code, ledger })
}

impl Spending {
    pub async fn finish(self) -> Result<()> {
        let all = tokio::time::timeout(Duration::from_secs(120), join_all(self.visitors)).await;
        let redirects: u64 =
            all.context("a limited link was never used up")?.into_iter().sum::<Result<_, _>>()?;
        println!("           a link with a limit of {LIMIT} redirected {redirects} times");
        if redirects > LIMIT {
            self.ledger
                .broke(format!("/{} has a limit of {LIMIT}, and redirected {redirects} times", self.code));
        }
        Ok(())
    }
}
