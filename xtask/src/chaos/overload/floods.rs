//! Too many requests at once.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use firn_testbed::{Answer, Api};
use futures_util::future::join_all;
use reqwest::Method;
use serde_json::json;

use super::Scene;
use crate::chaos::visitors::{ask, connect, read_reply, send};
use crate::chaos::writers::{add_round, fresh_url};

const SCANNERS: usize = 64;
const HERD: usize = 600;
/// The store is offered links in bulk calls, as a client on the same cores could not send that many requests.
const LINKS_A_CALL: usize = 10;
const SWAMP_FOR: Duration = Duration::from_secs(15);
/// Enough to fill every place of every id-gen, and then some.
const MAX_CALLS_IN_FLIGHT: usize = 1500;

pub fn scan(scene: &Scene<'_>) -> Result<String> {
    let (port, codes, began) = (scene.world.port, scene.codes, Instant::now());
    let scanner = move |first: usize| {
        let (mut connection, mut refused) = (connect(port)?, 0);
        for number in (first..codes).step_by(SCANNERS) {
            let reply = ask(&mut connection, &format!("unknown-{number}"))?;
            ensure!(matches!(reply.status, 404 | 503), "an unknown code was answered {}", reply.status);
            refused += usize::from(reply.status == 503);
            if reply.closes {
                connection = connect(port)?;
            }
        }
        Ok(refused)
    };
    let scanners: Vec<_> = (0..SCANNERS).map(|first| std::thread::spawn(move || scanner(first))).collect();
    let refused = scanners.into_iter().map(|scanner| scanner.join().expect("a scanner does not panic"));
    let refused = refused.sum::<Result<usize>>()?;
    Ok(format!(
        "{codes} in {:.0} s, of which {refused} got 503 and the rest 404",
        began.elapsed().as_secs_f64()
    ))
}

/// Every request is sent before any answer is read.
pub fn stampede(scene: &Scene<'_>) -> Result<String> {
    let mut herd = (0..HERD).map(|_| connect(scene.world.port)).collect::<Result<Vec<_>, _>>()?;
    scene.runtime.block_on(add_round(&scene.world.api, scene.ledger))?;
    let (round, began) = (scene.ledger.round(), Instant::now());
    let link = round.links.last().context("a round has links")?;
    let marks: Vec<_> = herd.iter().map(|_| link.begin_visit()).collect();
    herd.iter_mut().zip(&marks).try_for_each(|(visitor, &mark)| send(visitor, &link.code, Some(mark)))?;
    for (visitor, mark) in herd.iter_mut().zip(marks) {
        let status = read_reply(visitor)?.status;
        ensure!(status == 302, "a visitor was answered {status}");
        link.note_answer(mark);
    }
    Ok(format!("{HERD} visitors were redirected in {:.0?}", began.elapsed()))
}

pub fn swamp_the_store(scene: &Scene<'_>) -> Result<String> {
    scene.runtime.block_on(async {
        let (api, began) = (&scene.world.api, Instant::now());
        let keep_creating = async |_| {
            let mut calls = 0;
            while began.elapsed() < Duration::from_secs(4) {
                ensure!(
                    create_some(api.clone()).await?.0 == 200,
                    "a creation was refused at an ordinary load"
                );
                calls += 1;
            }
            Ok(calls)
        };
        let calls: u32 = join_all((0..32).map(keep_creating)).await.into_iter().sum::<Result<_>>()?;
        let capacity = f64::from(calls) / began.elapsed().as_secs_f64();

        let (mut in_flight, mut answers) =
            (tokio::task::JoinSet::new(), BTreeMap::<u16, Vec<Duration>>::new());
        let (began, mut offered) = (Instant::now(), 0);
        while began.elapsed() < SWAMP_FOR || !in_flight.is_empty() {
            let due = 10.0 * capacity * began.elapsed().as_secs_f64();
            while began.elapsed() < SWAMP_FOR
                && f64::from(offered) < due
                && in_flight.len() < MAX_CALLS_IN_FLIGHT
            {
                in_flight.spawn(create_some(api.clone()));
                offered += 1;
            }
            while let Some(answered) = in_flight.try_join_next() {
                let (status, took) = answered??;
                answers.entry(status).or_default().push(took);
            }
            tokio::time::sleep(Duration::from_millis(5)).await;
        }
        ensure!(
            answers.keys().all(|status| [200, 429, 503].contains(status)),
            "the answers were {:?}",
            answers.keys()
        );
        ensure!(answers.keys().any(|&status| status != 200), "nothing was refused, so all of it queued");
        let mut seen = format!(
            "it takes {:.0} links a second, and was offered {:.1} times that",
            capacity * LINKS_A_CALL as f64,
            f64::from(offered) / SWAMP_FOR.as_secs_f64() / capacity
        );
        for (status, mut times) in answers {
            times.sort();
            let [half, most] = [50, 99].map(|percent| times[times.len() * percent / 100]);
            seen += &format!(
                "; {} calls got {status}, half within {half:.0?} and 99% within {most:.0?}",
                times.len()
            );
        }
        Ok(seen)
    })
}

async fn create_some(api: Api) -> Result<(u16, Duration)> {
    let operations: Vec<_> =
        (0..LINKS_A_CALL).map(|_| json!({ "action": "create", "link": { "url": fresh_url() } })).collect();
    let (request, began) =
        (api.request(Method::POST, "/bulk").json(&json!({ "operations": operations })), Instant::now());
    Ok((Answer::try_to(request).await?.status, began.elapsed()))
}
