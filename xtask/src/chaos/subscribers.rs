//! A webhook's receiver and a reader of the feed, which listen through every fault.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use firn_testbed::servers::Receiver;
use firn_testbed::{Answer, Api};
use parking_lot::Mutex;
use reqwest::Method;
use serde_json::{Value, json};
use tokio::task::JoinSet;

use super::ledger::Ledger;
use super::verdict::{get, within};

pub struct Subscribers {
    receiver: Receiver,
    /// The IDs that the feed has given, in order.
    feed: Arc<Mutex<Vec<String>>>,
    _following: JoinSet<()>,
}

/// What the receiver was told, with each event once.
#[derive(Default)]
struct Heard {
    clicks: Vec<String>,
    /// By the link's ID and version.
    links: BTreeMap<(String, u64), Value>,
    requests: usize,
    events: HashSet<String>,
    /// What was wrong with the first event that made no sense.
    flaw: Option<String>,
}

impl Subscribers {
    pub async fn start(api: &Api) -> Result<Self> {
        let (receiver, feed, mut following) = (Receiver::start(), Arc::<Mutex<_>>::default(), JoinSet::new());
        let events = ["link.created", "link.updated", "link.deleted", "clicks.recorded"];
        let made = api.post("/webhooks", json!({ "url": receiver.url(), "events": events })).await;
        ensure!(made.status == 201, "no webhook can be made: {}", made.text);
        following.spawn(follow(api.clone(), Arc::clone(&feed)));
        Ok(Self { receiver, feed, _following: following })
    }

    /// Call it once the counts have stopped moving. It answers with the promises that were broken.
    pub async fn judge(self, api: &Api, ledger: &Ledger) -> Result<Vec<String>> {
        let counted = within(async || counted_clicks(api).await).await?;
        self.await_feed(counted.len()).await;
        let mut heard = Heard::default();
        let outcomes = [
            within(async || same_clicks("the feed", &self.feed.lock(), &counted)).await,
            within(async || same_clicks("the webhook", &heard.catch_up(&self.receiver).clicks, &counted))
                .await,
            within(async || nothing_missing(heard.catch_up(&self.receiver), ledger)).await,
            nothing_made_up(heard.catch_up(&self.receiver), api).await,
        ];
        let (clicks, links, fed) = (heard.clicks.len(), heard.links.len(), self.feed.lock().len());
        let repeats = heard.requests - heard.events.len();
        println!(
            "  {fed} clicks in the feed; {clicks} clicks and {links} changes at the webhook, and {repeats} repeated events"
        );
        let broken: Vec<_> =
            outcomes.into_iter().filter_map(|outcome| Some(format!("{:#}", outcome.err()?))).collect();
        broken.iter().for_each(|promise| println!("  BROKEN: {promise}"));
        Ok(broken)
    }

    /// The reader is slow on purpose, so a long run leaves it minutes behind. It gets time for as long as it advances.
    async fn await_feed(&self, clicks: usize) {
        let mut read = 0;
        while read < clicks {
            let more = || Some(self.feed.lock().len()).filter(|now| *now > read);
            let Ok(now) = within(async || more().context("the feed stands still")).await else { break };
            read = now;
        }
    }
}

impl Heard {
    /// Reads only the requests that are new, since parsing those of a long run takes minutes.
    fn catch_up(&mut self, receiver: &Receiver) -> &Self {
        for request in receiver.requests().iter().skip(self.requests) {
            self.requests += 1;
            if !self.events.insert(request.event_id().to_owned()) {
                continue;
            }
            let data = request.json()["data"].take();
            if let Some(clicks) = data["clicks"].as_array() {
                self.clicks.extend(clicks.iter().map(|click| text(&click["id"])));
            } else if let Err(error) = self.add_link(data) {
                self.flaw.get_or_insert(error.to_string());
            }
        }
        self
    }

    fn add_link(&mut self, link: Value) -> Result<()> {
        let version = text(&link["etag"]).trim_matches('"').rsplit('-').next().unwrap_or_default().parse()?;
        let twin = self.links.insert((text(&link["id"]), version), link);
        ensure!(twin.is_none(), "one version of a link came in two events: {twin:?}");
        Ok(())
    }
}

fn text(value: &Value) -> String {
    value.as_str().unwrap_or_default().into()
}

async fn follow(api: Api, feed: Arc<Mutex<Vec<String>>>) {
    let mut cursor = String::new();
    loop {
        // Small pages, so that faults and compactions fall between them.
        let answer = get(api.request(Method::GET, &format!("/stats/feed?limit=700&cursor={cursor}"))).await;
        let page =
            answer.ok().filter(|answer| answer.status == 200).map_or(Value::Null, |answer| answer.json);
        feed.lock().extend(page["items"].as_array().into_iter().flatten().map(|click| text(&click["id"])));
        cursor = page["next_cursor"].as_str().map_or(cursor, Into::into);
        tokio::time::sleep(Duration::from_millis(if page["has_more"] == true { 50 } else { 2000 })).await;
    }
}

async fn counted_clicks(api: &Api) -> Result<HashSet<String>> {
    let answer = Answer::try_to(api.request(Method::GET, "/stats/clicks?format=csv")).await?;
    ensure!(answer.status == 200, "the single clicks answered {} {}", answer.status, answer.text);
    let ids: Vec<String> =
        answer.text.lines().skip(1).filter_map(|line| Some(line.rsplit_once(',')?.1.into())).collect();
    let distinct = HashSet::from_iter(ids.iter().cloned());
    ensure!(distinct.len() == ids.len(), "{} clicks have {} IDs", ids.len(), distinct.len());
    Ok(distinct)
}

fn same_clicks(whose: &str, given: &[String], counted: &HashSet<String>) -> Result<()> {
    let distinct: HashSet<_> = given.iter().cloned().collect();
    let (missing, made_up) = (counted.difference(&distinct).count(), distinct.difference(counted).count());
    let twice = given.len() - distinct.len();
    ensure!(
        missing + made_up + twice == 0,
        "{whose} lacks {missing} clicks, has {twice} twice, and has {made_up} that were not counted"
    );
    Ok(())
}

fn nothing_missing(heard: &Heard, ledger: &Ledger) -> Result<()> {
    let mut destinations = HashMap::<&str, Vec<_>>::new();
    for ((id, _), link) in &heard.links {
        destinations.entry(id).or_default().push((link["deleted"] == false).then(|| text(&link["url"])));
    }
    for link in ledger.links.lock().iter() {
        ensure!(heard.links.contains_key(&(link.id.clone(), 1)), "the webhook never heard of /{}", link.code);
    }
    for (id, url) in ledger.changes.lock().iter() {
        let is_heard = destinations.get(id.as_str()).is_some_and(|heard| heard.contains(url));
        ensure!(is_heard, "the webhook never heard that the link {id} changed to {url:?}");
    }
    Ok(())
}

/// Each version that it heard of is in the link's history, with that destination.
async fn nothing_made_up(heard: &Heard, api: &Api) -> Result<()> {
    if let Some(flaw) = &heard.flaw {
        bail!("{flaw}");
    }
    for ((id, version), told) in &heard.links {
        let path = format!("/links/{}", text(&told["code"]));
        let read = async |rest: &str| {
            within(async || {
                let answer = get(api.request(Method::GET, &format!("{path}{rest}"))).await?;
                Some(answer.json).filter(|_| answer.status < 500).context("the link cannot be read")
            })
            .await
        };
        let is_true = if *version == 1 {
            read("?with_deleted=true").await?["id"] == **id
        } else {
            let history = read("/history").await?;
            let mut events = history["items"].as_array().into_iter().flatten();
            events.find(|event| event["version"] == *version).is_some_and(|event| {
                match told["deleted"] == true {
                    true => event["action"] == "deleted",
                    false => event["changes"][0]["to"] == told["url"],
                }
            })
        };
        ensure!(is_true, "the webhook heard of a change that did not happen: {told}");
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_lost_a_repeated_and_a_made_up_click_are_each_seen() {
        let passes = |given: &[&str]| {
            same_clicks(
                "it",
                &Vec::from_iter(given.iter().map(ToString::to_string)),
                &["a".into(), "b".into()].into(),
            )
            .is_ok()
        };
        assert_eq!(
            [&["b", "a"][..], &["a"], &["a", "b", "a"], &["a", "b", "c"]].map(passes),
            [true, false, false, false]
        );
    }
}
