//! Guesses at passwords, from too many addresses and at too many accounts for their limits to hold them back.

use std::collections::BTreeMap;
use std::net::{IpAddr, Ipv4Addr};
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use firn_testbed::{Answer, unique};
use futures_util::future::try_join_all;
use reqwest::Method;
use serde_json::json;

use super::Scene;
use crate::chaos::writers::fresh_url;

/// Each has a loopback address of its own.
const GUESSERS: u8 = 200;
const GUESS_FOR: Duration = Duration::from_secs(8);
const PAUSE: Duration = Duration::from_millis(100);

pub fn guess(scene: &Scene<'_>) -> Result<String> {
    scene.runtime.block_on(async {
        let (api, began) = (&scene.world.api, Instant::now());
        let code = api.shorten(json!({ "url": fresh_url() })).await;
        let guesser = async |number| {
            let address = IpAddr::V4(Ipv4Addr::new(127, 0, 1, number));
            let http =
                reqwest::Client::builder().no_proxy().tls_certs_only([]).local_address(address).build()?;
            let mut statuses = Vec::new();
            while began.elapsed() < GUESS_FOR {
                let guess = json!({ "email": unique("guess") + "@example.com", "password": "a guess" });
                statuses.push(
                    Answer::try_to(http.post(format!("{}/api/v1/sessions", api.base)).json(&guess))
                        .await?
                        .status,
                );
                tokio::time::sleep(PAUSE).await;
            }
            anyhow::Ok(statuses)
        };
        let visitor = async {
            let mut times = Vec::new();
            while began.elapsed() < GUESS_FOR {
                tokio::time::sleep(PAUSE).await;
                // HEAD is no click, so the referee has nothing to count.
                let (asked, visit) = (Instant::now(), Answer::try_to(api.public(Method::HEAD, &code)).await?);
                ensure!(visit.status == 302, "a visitor was answered {}", visit.status);
                times.push(asked.elapsed());
            }
            times.sort();
            Ok(times[times.len() / 2])
        };
        let (guesses, median) = tokio::try_join!(try_join_all((1..=GUESSERS).map(guesser)), visitor)?;
        let mut answers = BTreeMap::<u16, usize>::new();
        guesses.into_iter().flatten().for_each(|status| *answers.entry(status).or_default() += 1);
        ensure!(
            answers.keys().all(|status| [401, 429, 503].contains(status)),
            "the answers were {answers:?}"
        );
        ensure!(answers.contains_key(&401), "no guess was checked: {answers:?}");
        Ok(format!("the answers were {answers:?}, and half of the redirects took less than {median:.1?}"))
    })
}
