//! Runs subjects by turns, in slices of 100 ms, so that whatever else the machine does falls on all of them alike.

use std::net::SocketAddr;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use anyhow::{Result, anyhow, ensure};
use firn_testbed::{Api, Process, Signal};
use tempfile::TempDir;

use super::asking::ask_all;
use super::workload::{Workload, code, url};
use super::wrk::{CONNECTIONS, Connections, Wrk};
use super::{events, firn};

const SLICE: Duration = Duration::from_millis(100);

pub struct Server {
    pub process: Process,
    pub address: SocketAddr,
    /// If it has statistics, to check against the load.
    pub statistics: Option<Api>,
    /// If it has a webhook, how many clicks have reached the receiver.
    pub received: Option<Arc<AtomicU64>>,
    pub folder: TempDir,
}

impl Server {
    /// Checks every link's answer with HEAD, which warms a cache and is not a click.
    pub fn ask_for_each(&self, links: usize) -> Result<()> {
        ask_all(self.address, 0..links, |number| {
            let request = format!("HEAD /{} HTTP/1.1\r\nHost: localhost\r\n\r\n", code(number));
            (request, format!("ocation: {}\r\n", url(number)))
        })
    }
}

pub struct Entrant<'a> {
    name: &'static str,
    server: Server,
    workload: &'a Workload,
    connections: Connections,
}

impl<'a> Entrant<'a> {
    pub fn new(name: &'static str, server: Server, workload: &'a Workload) -> Self {
        Self { name, server, workload, connections: Connections::default() }
    }

    pub fn over(self, connections: Connections) -> Self {
        Self { connections, ..self }
    }
}

pub struct Outcome {
    pub answered: u64,
    /// With the work that was put off until the load had ended.
    cpu: Duration,
    /// Stopped, until it is sent SIGCONT.
    pub server: Server,
}

impl Outcome {
    /// For each request.
    pub fn cpu_micros(&self) -> f64 {
        self.cpu.as_secs_f64() * 1e6 / self.answered as f64
    }
}

pub fn race<const N: usize>(entrants: [Entrant<'_>; N], each_for: Duration) -> Result<[Outcome; N]> {
    let mut runners = Vec::new();
    for Entrant { name, mut server, workload, connections } in entrants {
        server.process.signal(Signal::STOP);
        let mut wrk = Wrk::start_over(connections, server.address, workload)?;
        wrk.0.signal(Signal::STOP);
        runners.push((name, server.process.cpu_time()?, server, wrk));
    }
    for _ in 0..each_for.as_millis() / SLICE.as_millis() {
        for (_, _, server, wrk) in &mut runners {
            server.process.signal(Signal::CONT);
            wrk.0.signal(Signal::CONT);
            std::thread::sleep(SLICE);
            wrk.0.signal(Signal::STOP);
            server.process.signal(Signal::STOP);
        }
    }
    let mut outcomes = Vec::new();
    for (name, cpu_before, mut server, wrk) in runners {
        let answered = wrk.finish()?;
        let received = server.received.clone().map(|received| (received.load(Relaxed), received));
        server.process.signal(Signal::CONT);
        if let Some(api) = &server.statistics {
            let counted = firn::await_counted(&server, api)?;
            // Each connection may have had one request under way when the load ended.
            let expected = answered..=answered + CONNECTIONS;
            ensure!(expected.contains(&counted), "{name} answered {answered} requests and counted {counted}");
            received
                .map_or(Ok(()), |(so_far, received)| events::await_received(&received, so_far, counted))?;
        } else {
            firn::await_shipped(&server)?;
        }
        server.process.signal(Signal::STOP);
        let outcome = Outcome { answered, cpu: server.process.cpu_time()? - cpu_before, server };
        let rate = answered as f64 / each_for.as_secs_f64();
        println!("  {name:<24} {rate:>7.0} a second  {:>6.2} µs of CPU a request", outcome.cpu_micros());
        outcomes.push(outcome);
    }
    outcomes.try_into().map_err(|_| anyhow!("an entrant has no outcome"))
}
