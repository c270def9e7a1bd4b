//! Steady creations, edits, deletions and minting.

use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use anyhow::{Result, bail, ensure};
use firn_testbed::{Answer, Api, unique};
use rand::rngs::StdRng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use reqwest::{Method, RequestBuilder};
use serde_json::{Value, json};
use tokio::runtime::Runtime;
use tokio::task::JoinHandle;

use super::ledger::{Ledger, Tally, Visited, Written};
use super::verdict::within;

const WRITERS: u64 = 3;
const PACE: Duration = Duration::from_millis(200);
const PATIENCE: Duration = Duration::from_secs(10);
const LINKS_A_ROUND: usize = 3;

pub fn start(api: &Api, ledger: &Arc<Ledger>, seed: u64, runtime: &Runtime) -> Vec<JoinHandle<()>> {
    let writer = |number| {
        let random = StdRng::seed_from_u64(seed.wrapping_add(number));
        runtime.spawn(Writer { api: api.clone(), ledger: ledger.clone(), random, own: Vec::new() }.run())
    };
    (0..WRITERS).map(writer).collect()
}

/// Gives the visitors fresh links. That it can shows that service has come back.
pub async fn open_round(api: &Api, ledger: &Ledger) -> Result<()> {
    add_round(api, ledger).await?;
    let round = ledger.round();
    within(async || {
        ensure!(round.links.iter().all(|link| link.answered.load(Relaxed) > 0), "no visit is answered");
        Ok(())
    })
    .await
}

pub async fn add_round(api: &Api, ledger: &Ledger) -> Result<()> {
    let mut links = Vec::new();
    for _ in 0..LINKS_A_ROUND {
        let url = fresh_url();
        let made = within(async || match create(api, ledger, json!({ "url": url })).await {
            Some((place, _)) => Ok(ledger.links.lock()[place].code.clone()),
            None => bail!("no link can be made"),
        });
        links.push(Tally { code: made.await?, url, ..Tally::default() });
    }
    ledger.rounds.lock().push(Arc::new(Visited { links, explained: AtomicU64::new(0) }));
    Ok(())
}

struct Writer {
    api: Api,
    ledger: Arc<Ledger>,
    random: StdRng,
    /// The links that only this writer changes: each one's place in the ledger, and its etag.
    own: Vec<(usize, String)>,
}

impl Writer {
    async fn run(mut self) {
        while self.ledger.is_open() {
            tokio::time::sleep(PACE).await;
            match self.random.random_range(0..10) {
                0..3 => self.mint().await,
                3..6 => self.create().await,
                6..9 => self.change(Some(fresh_url())).await,
                _ => self.change(None).await,
            }
        }
    }

    async fn mint(&self) {
        let request = self.api.request(Method::POST, "/ids").json(&json!({ "count": 200 }));
        if let Some(answer) = send(&self.ledger, request).await {
            let ids = answer.json["ids"].as_array().into_iter().flatten().filter_map(Value::as_str);
            self.ledger.ids.lock().extend(ids.map(String::from));
        }
    }

    async fn create(&mut self) {
        let mut body = json!({ "url": fresh_url() });
        match ["snowflake", "random", "pool", "counter", "chosen"].choose(&mut self.random) {
            Some(&"chosen") => body["code"] = unique("chosen").into(),
            strategy => body["strategy"] = json!(strategy),
        }
        self.own.extend(create(&self.api, &self.ledger, body).await);
    }

    /// No URL deletes the link.
    async fn change(&mut self, url: Option<String>) {
        if self.own.is_empty() {
            return;
        }
        let (place, etag) = self.own.swap_remove(self.random.random_range(0..self.own.len()));
        let code = self.ledger.links.lock()[place].code.clone();
        // Gives the replicas something to be stale about. HEAD is not counted.
        for _ in 0..3 {
            let _ = self.api.public(Method::HEAD, &code).timeout(PACE).send().await;
        }
        let method = if url.is_some() { Method::PATCH } else { Method::DELETE };
        let request = self
            .api
            .request(method, &format!("/links/{code}"))
            .header("If-Match", etag)
            .json(&json!({ "url": url }));
        let answer = send(&self.ledger, request).await;
        let Written { id, possible, .. } = &mut self.ledger.links.lock()[place];
        // A link in doubt is left alone from now on, as the request may yet be carried out.
        if let Some(answer) = answer {
            possible.clear();
            self.ledger.changes.lock().push((id.clone(), url.clone()));
            self.own.extend(url.as_ref().map(|_| (place, answer.header("etag").to_owned())));
        }
        possible.push(url);
    }
}

/// Answers with the link's place in the ledger and its etag, if it was acknowledged.
pub async fn create(api: &Api, ledger: &Ledger, body: Value) -> Option<(usize, String)> {
    let answer = send(ledger, api.request(Method::POST, "/links").json(&body)).await?;
    ledger.ids.lock().push(answer.text_at("/id"));
    let mut links = ledger.links.lock();
    let possible = vec![body["url"].as_str().map(String::from)];
    links.push(Written { id: answer.text_at("/id"), code: answer.text_at("/code"), possible });
    Some((links.len() - 1, answer.header("etag").into()))
}

/// `None` is in doubt. Every request here is valid, so any other refusal is a wrong answer.
async fn send(ledger: &Ledger, request: RequestBuilder) -> Option<Answer> {
    let answer = Answer::try_to(request.timeout(PATIENCE)).await.ok()?;
    if !matches!(answer.status, 200..300 | 502..=504) {
        ledger.broke(format!("a valid request was answered {} {}", answer.status, answer.text));
    }
    (answer.status < 300).then_some(answer)
}

pub fn fresh_url() -> String {
    format!("https://example.com/{}", unique("page"))
}
