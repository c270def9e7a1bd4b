//! Holds what Firn says now against what the referee was told.

use std::collections::HashSet;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow, bail, ensure};
use firn_testbed::{Answer, Api, until};
use reqwest::Method;

use super::ledger::{Ledger, Tally, Visited, Written};
use super::marks::{self, Audit};
use super::member::{Member, save_logs};
use super::world::World;

pub const LOST: &str = "clicks were lost";
pub const DOUBLED: &str = "clicks were counted twice";
/// How long Firn may take to come back by itself.
const RECOVERY: Duration = Duration::from_secs(120);
/// The promise for a change whose announcement was lost.
const STALE_FOR: Duration = Duration::from_secs(60);

pub async fn within<T>(probe: impl AsyncFnMut() -> Result<T>) -> Result<T> {
    until(Instant::now() + RECOVERY, probe).await
}

/// Until the round before this one is counted and visits have stopped failing. If that never is, [`judge`] says so.
pub async fn await_calm(world: &World, ledger: &Ledger) {
    let previous = ledger.rounds.lock().iter().nth_back(1).cloned();
    let calm = within(async || {
        let failed = ledger.failed_visits.load(Relaxed);
        tokio::time::sleep(Duration::from_secs(2)).await;
        ensure!(failed == ledger.failed_visits.load(Relaxed), "visits still fail");
        match &previous {
            Some(round) => none_lost(&world.api, round).await,
            None => Ok(()),
        }
    });
    let _ = calm.await;
}

/// Prints the figures, and answers with the promises that were broken.
pub async fn judge(api: &Api, members: &[Member], ledger: &Ledger) -> Result<Vec<String>> {
    let ended = Instant::now();
    let (ids, links) = (ledger.ids.lock().clone(), ledger.links.lock().clone());
    let mut broken = std::mem::take(&mut *ledger.broken.lock());
    broken.extend(repeats(ids.iter()).map(|id| format!("the ID {id} was issued twice")));
    broken.extend(
        repeats(links.iter().map(|link| &link.code)).map(|code| format!("the code {code} was issued twice")),
    );

    let mut note = |outcome: Result<()>| broken.extend(outcome.err().map(|error| format!("{error:#}")));
    for member in members {
        let ready = async || {
            let answer = get(member.direct(api).public(Method::GET, "readyz")).await?;
            ensure!(answer.status == 200, "/readyz says {}", answer.text);
            Ok(())
        };
        note(until(ended + RECOVERY, ready).await.map_err(|error| {
            anyhow!("{} did not become ready: {error:#}\n{}", member.name, member.process.last_lines())
        }));
    }
    for link in &links {
        note(check_link(api, members, link, ended).await);
    }
    let rounds = ledger.rounds.lock().clone();
    for round in &rounds {
        note(until(ended + RECOVERY, async || none_lost(api, round).await).await);
    }
    // A duplicate would come last, so too many is judged once the counts have stopped moving.
    let mut counts = Vec::new();
    let settled = within(async || {
        tokio::time::sleep(Duration::from_secs(5)).await;
        let earlier = std::mem::replace(&mut counts, count_all(api, &rounds).await?);
        ensure!(earlier == counts, "the counts never stopped moving");
        Ok(())
    });
    note(settled.await);
    let tallies = || rounds.iter().flat_map(|round| &round.links);
    let mut lost = 0;
    for (link, &count) in tallies().zip(&counts) {
        let audit = within(async || marks::audit(api, link).await).await;
        lost += audit.as_ref().map_or(0, |audit| audit.lost);
        note(audit.and_then(|audit| none_doubled(link, &audit, count)));
    }
    let sent: usize = tallies().map(|link| link.visits.lock().len()).sum();
    println!(
        "  {} IDs, {} links, {} edits and deletions\n  {} redirects answered, {} requests in doubt, {} clicks counted\n  \
         {lost} clicks lost, where disk faults explain {}",
        ids.len(),
        links.len(),
        ledger.changes.lock().len(),
        ledger.answered(),
        sent as u64 - ledger.answered(),
        counts.iter().sum::<u64>(),
        rounds.iter().map(|round| round.explained.load(Relaxed)).sum::<u64>(),
    );
    broken.iter().for_each(|promise| println!("  BROKEN: {promise}"));
    if !broken.is_empty() && !members.is_empty() {
        println!("  The programs' logs are in {}", save_logs(members)?.display());
    }
    Ok(broken)
}

fn repeats<'a>(values: impl Iterator<Item = &'a String>) -> impl Iterator<Item = &'a String> {
    let mut seen = HashSet::new();
    values.filter(move |value| !seen.insert(*value))
}

/// The store has it as last written, and every replica serves that.
async fn check_link(api: &Api, members: &[Member], link: &Written, ended: Instant) -> Result<()> {
    let code = &link.code;
    let stored = until(ended + RECOVERY, async || {
        let answer = get(api.request(Method::GET, &format!("/links/{code}"))).await?;
        match answer.status {
            200 if answer.json["id"] == *link.id => Ok(Ok(Some(answer.text_at("/url")))),
            404 if answer.text.contains("was deleted") => Ok(Ok(None)),
            200 | 404 => Ok(Err(answer.text)),
            status => bail!("/{code} cannot be read: {status}"),
        }
    });
    let stored =
        stored.await?.map_err(|answer| anyhow!("the acknowledged link /{code} is gone: {answer}"))?;
    ensure!(
        link.possible.contains(&stored),
        "/{code} holds {stored:?}, and was last written as {:?}",
        link.possible
    );
    for member in members.iter().filter(|member| member.redirects()) {
        until(ended + STALE_FOR, async || {
            let answer = get(member.direct(api).public(Method::HEAD, code)).await?;
            let expected = stored.as_deref().map_or((410, ""), |url| (302, url));
            let served = (answer.status, answer.location());
            ensure!(served == expected, "a replica serves /{code} as {served:?}, not {expected:?}");
            Ok(())
        })
        .await?;
    }
    Ok(())
}

pub async fn none_lost(api: &Api, round: &Visited) -> Result<()> {
    let mut missing = 0;
    for link in &round.links {
        missing += marks::audit(api, link).await?.lost;
    }
    let (explained, code) = (round.explained.load(Relaxed), &round.links[0].code);
    ensure!(
        missing <= explained,
        "{missing} {LOST} in the round of /{code}, where disk faults explain {explained}"
    );
    Ok(())
}

/// `count` is from the rollups, which are kept apart from the single clicks.
fn none_doubled(link: &Tally, &Audit { clicks, surplus, .. }: &Audit, count: u64) -> Result<()> {
    ensure!(surplus == 0, "{surplus} {DOUBLED} for /{}", link.code);
    ensure!(count == clicks, "/{} has {count} clicks in its report, and {clicks} single ones", link.code);
    Ok(())
}

async fn count_all(api: &Api, rounds: &[Arc<Visited>]) -> Result<Vec<u64>> {
    let mut counts = Vec::new();
    for link in rounds.iter().flat_map(|round| &round.links) {
        counts.push(count(api, link).await?);
    }
    Ok(counts)
}

async fn count(api: &Api, link: &Tally) -> Result<u64> {
    let answer = get(api.request(Method::GET, &format!("/stats?code={}", link.code))).await?;
    answer.json["clicks"]
        .as_u64()
        .with_context(|| format!("the statistics answered {} {}", answer.status, answer.text))
}

pub async fn get(request: reqwest::RequestBuilder) -> Result<Answer> {
    Ok(Answer::try_to(request.timeout(Duration::from_secs(15))).await?)
}
