//! What webhooks and conversions cost a redirect.

use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use firn_core::Link;
use firn_core::conversion::TokenKey;
use firn_testbed::Signal;
use firn_testbed::servers::{Receiver, Reply, free_port, loopback};
use serde_json::json;

use super::firn;
use super::machine::{self, Cores};
use super::race::{Entrant, Server, race};
use super::rows::Bench;
use super::workload::link;

/// How many runs the memory is watched for.
const DEAD_ROUNDS: usize = 4;

impl Bench<'_> {
    pub fn webhook(&self) -> Result<()> {
        println!("firn serve with a webhook for clicks, until the receiver has every one");
        let (receiver, received) =
            (machine::on(Cores::Client, || Ok(Receiver::start().forgetful()))?, Arc::<AtomicU64>::default());
        let tally = received.clone();
        receiver.answer_with(move |request| {
            tally.fetch_add(request.body.matches(r#"{"id":"#).count() as u64, Relaxed);
            Reply::status(204)
        });
        let plain = Entrant::new("no webhook", self.warm(self.flags.links, &[])?, &self.usual);
        let server = Server { received: Some(received), ..self.subscribed(&receiver.url())? };
        let [plain, hooked] = race([plain, Entrant::new("a webhook", server, &self.usual)], self.run_for)?;
        println!("  {:.2}× its rate with none", plain.cpu_micros() / hooked.cpu_micros());
        drop((plain, hooked));

        println!("the same with a dead receiver: its most memory after each run");
        let mut servers = [
            self.warm(self.flags.links, &[])?,
            self.subscribed(&format!("http://{}/", loopback(free_port())))?,
        ];
        // The clicks of earlier runs would be in the count.
        servers.iter_mut().for_each(|server| server.statistics = None);
        for _ in 0..DEAD_ROUNDS {
            let [plain, dead] = servers;
            let entrants = [
                Entrant::new("no webhook", plain, &self.usual),
                Entrant::new("a dead receiver", dead, &self.usual),
            ];
            servers = race(entrants, self.run_for)?.map(|outcome| outcome.server);
            println!(
                "  {} MiB, and {} MiB with no webhook",
                servers[1].process.peak_mib()?,
                servers[0].process.peak_mib()?
            );
            servers.iter_mut().for_each(|server| server.process.signal(Signal::CONT));
        }
        Ok(())
    }

    pub fn tracking(&self) -> Result<()> {
        println!("firn serve with links that track conversions");
        let (links, folder) = (self.flags.links, self.filled(self.flags.links).with_extension("tracking"));
        let tracking = |number| {
            Ok(Link { track_conversions: true, token_key: Some(TokenKey(rand::random())), ..link(number)? })
        };
        std::fs::create_dir_all(&folder)?;
        let filling =
            firn::fill_with(firn_store::sqlite::open(&folder)?, links, &self.flags.workspace, tracking);
        tokio::runtime::Runtime::new()?.block_on(filling)?;
        let server = firn::serve(&folder, Cores::Server, &[])?;
        server.ask_for_each(links)?;
        let plain = Entrant::new("plain links", self.warm(links, &[])?, &self.usual);
        let [plain, tracking] =
            race([plain, Entrant::new("tracking links", server, &self.usual)], self.run_for)?;
        println!("  {:.2}× the rate of plain ones", plain.cpu_micros() / tracking.cpu_micros());
        Ok(())
    }

    fn subscribed(&self, url: &str) -> Result<Server> {
        let server = self.warm(self.flags.links, &["--outbound-allow", "127.0.0.1"])?;
        let api = server.statistics.as_ref().context("the server has no API")?;
        let api = firn_testbed::Api::new(&api.base, &api.key).within(self.flags.workspace.as_str());
        let made = tokio::runtime::Runtime::new()?
            .block_on(api.post("/webhooks", json!({ "url": url, "events": ["clicks.recorded"] })));
        ensure!(made.status == 201, "no webhook can be made: {}", made.text);
        Ok(server)
    }
}

/// Waits until the receiver has all of the clicks, of which it had `at_the_end` when the load ended.
pub fn await_received(received: &AtomicU64, at_the_end: u64, counted: u64) -> Result<()> {
    let began = Instant::now();
    while received.load(Relaxed) < counted && began.elapsed() < Duration::from_secs(120) {
        std::thread::sleep(Duration::from_millis(20));
    }
    ensure!(
        received.load(Relaxed) == counted,
        "the receiver has {} of {counted} clicks",
        received.load(Relaxed)
    );
    println!("  when the load ended, the receiver had {at_the_end} of {counted} clicks");
    Ok(())
}
