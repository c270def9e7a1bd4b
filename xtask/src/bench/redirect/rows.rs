//! The comparisons.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result};
use firn_store::scylla::{self, Replication};
use firn_testbed::servers::{Certificate, TestBroker, free_port, loopback};
use tempfile::TempDir;

use super::machine::{self, Cores};
use super::race::{Entrant, Server, race};
use super::workload::{Spread, Workload};
use super::wrk::Connections;
use super::{Redirect, Row, firn, latency, nginx};

/// One pause of a shared machine decides a run's p99, so a single run says little.
const LATENCY_ROUNDS: usize = 9;

pub struct Bench<'a> {
    pub flags: &'a Redirect,
    pub run_for: Duration,
    pub usual: Workload,
    scratch: TempDir,
}

impl<'a> Bench<'a> {
    pub fn prepare(flags: &'a Redirect) -> Result<Self> {
        let bench = Self {
            flags,
            run_for: Duration::from_secs(flags.seconds),
            usual: Workload::new(flags.links, Spread::Zipf)?,
            scratch: tempfile::tempdir()?,
        };
        tokio::runtime::Runtime::new()?.block_on(async {
            let many = flags.rows.contains(&Row::Many).then_some(flags.many_links);
            for links in many.into_iter().chain([flags.links]) {
                std::fs::create_dir_all(bench.filled(links))?;
                firn::fill(firn_store::sqlite::open(&bench.filled(links))?, links, &flags.workspace).await?;
            }
            if flags.rows.contains(&Row::Service) {
                let url = bench.backends()?.0.parse().map_err(anyhow::Error::msg)?;
                scylla::migrate(&url, Replication(1)).await?;
                firn::fill(scylla::open(&url).await?, flags.links, &flags.workspace).await?;
            }
            anyhow::Ok(())
        })?;
        Ok(bench)
    }

    pub fn serve(&self) -> Result<()> {
        println!("firn serve, until every click is in the statistics");
        let server = firn::serve(&self.filled(self.flags.links), Cores::Server, &[])?;
        let idle = server.process.resident_mib()?;
        server.ask_for_each(self.flags.links)?;
        let [nginx, firn] =
            race([self.nginx()?, Entrant::new("firn serve", server, &self.usual)], self.run_for)?;
        println!("  {:.2}× nginx", nginx.cpu_micros() / firn.cpu_micros());
        let most = firn.server.process.peak_mib()?;
        println!("  memory: {idle} MiB idle, {most} MiB at most");
        Ok(())
    }

    pub fn service(&self) -> Result<()> {
        println!("firn-redirect, with its journal and publishing");
        let (store, broker) = self.backends()?;
        let (broker, nginx) = (TestBroker::on(broker.into()), self.nginx()?);
        let server = firn::redirect_service(store, &broker.url())?;
        server.ask_for_each(self.flags.links)?;
        let [nginx, firn] = race([nginx, Entrant::new("firn-redirect", server, &self.usual)], self.run_for)?;
        println!("  {:.2}× nginx", nginx.cpu_micros() / firn.cpu_micros());
        Ok(())
    }

    pub fn many(&self) -> Result<()> {
        let Redirect { links, many_links, .. } = *self.flags;
        println!("firn serve with {many_links} links, all cached");
        let workload = Workload::new(many_links, Spread::Zipf)?;
        let many = self.warm(many_links, &["--cache-size", &format!("{many_links}KiB")])?;
        let few = Entrant::new("fewer links", self.warm(links, &[])?, &self.usual);
        let [few, many] = race([few, Entrant::new("more links", many, &workload)], self.run_for)?;
        println!("  {:.2}× itself with {links}", few.cpu_micros() / many.cpu_micros());
        Ok(())
    }

    pub fn latency(&self) -> Result<()> {
        println!("latency at half of nginx's top rate");
        let [top] = race([self.nginx()?], self.run_for / 4)?;
        let rate = top.answered as f64 / (self.run_for / 4).as_secs_f64() / 2.0;
        let p99 = |name: &str, server: Server| {
            let measure = || latency::measure(server.address, &self.usual, rate, self.run_for);
            let latencies = machine::on(Cores::Client, measure)?;
            let [p50, p99] = [50.0, 99.0].map(|percentile| latencies.at(percentile));
            println!("  {name:<24} {rate:>7.0} a second  p50 {p50:.2?}  p99 {p99:.2?}");
            anyhow::Ok(p99)
        };
        let (mut theirs, mut ours) = (Vec::new(), Vec::new());
        for _ in 0..LATENCY_ROUNDS {
            theirs.push(p99("nginx", nginx::start(&self.usual)?)?);
            ours.push(p99("firn serve", self.warm(self.flags.links, &[])?)?);
        }
        let [theirs, ours] = [("nginx", theirs), ("firn serve", ours)].map(|(name, mut runs)| {
            runs.sort();
            let [least, lower, median, upper, most] = [0, 1, 2, 3, 4].map(|n| runs[(runs.len() - 1) * n / 4]);
            println!(
                "  p99 of {name}: {least:.2?}, quartiles {lower:.2?} {median:.2?} {upper:.2?}, {most:.2?}"
            );
            lower
        });
        println!("  the lower quartile is {:.1}× nginx's", ours.div_duration_f64(theirs));
        Ok(())
    }

    pub fn connections(&self) -> Result<()> {
        println!("firn serve, with a new connection for each visit");
        let new = Connections { are_new: true, secure: None };
        let firn = Entrant::new("firn serve", self.warm(self.flags.links, &[])?, &self.usual);
        let [nginx, firn] = race([self.nginx()?.over(new), firn.over(new)], self.run_for)?;
        println!("  {:.2}× nginx", nginx.cpu_micros() / firn.cpu_micros());
        Ok(())
    }

    pub fn misses(&self) -> Result<()> {
        println!("cache misses on SQLite: links asked for evenly, and room for about 100");
        let workload = Workload::new(self.flags.links, Spread::Even)?;
        let cold = firn::serve(&self.filled(self.flags.links), Cores::Server, &["--cache-size", "50KiB"])?;
        let warm = Entrant::new("hits", self.warm(self.flags.links, &[])?, &self.usual);
        let [hits, misses] = race([warm, Entrant::new("misses", cold, &workload)], self.run_for)?;
        println!("  {:.2}× the hit rate", hits.cpu_micros() / misses.cpu_micros());
        println!("  memory: {} MiB at most", misses.server.process.peak_mib()?);
        Ok(())
    }

    pub fn viral(&self) -> Result<()> {
        println!("one link, with the server free to use wrk's core too");
        let workload = Workload::new(1, Spread::OneLink)?;
        let entrant = |name, workers| {
            let server = firn::serve(&self.filled(self.flags.links), Cores::Both, &["--workers", workers])?;
            anyhow::Ok(Entrant::new(name, server, &workload))
        };
        let [one, two] = race([entrant("1 worker", "1")?, entrant("2 workers", "2")?], self.run_for)?;
        println!("  2 workers take {:.2}× the CPU a request", two.cpu_micros() / one.cpu_micros());
        Ok(())
    }

    pub fn tls(&self) -> Result<()> {
        let certificate = Certificate::elliptic()?;
        let pem = certificate.server().display().to_string();
        for (are_new, about) in [(false, "with keep-alive"), (true, "with a connection for each visit")] {
            println!("firn serve over TLS, {about}");
            let [theirs, ours] = [(); 2].map(|()| loopback(free_port()));
            let nginx = Entrant::new("nginx", nginx::start_secure(&self.usual, theirs, &pem)?, &self.usual);
            let flags = ["--tls-cert", &pem, "--tls-key", &pem, "--https-listen", &ours.to_string()];
            let mut server = self.warm(self.flags.links, &flags)?;
            server.statistics = Some(firn::secure_api(ours, &certificate.authority())?);
            let firn = Entrant::new("firn serve", server, &self.usual);
            let to = |port| Connections { secure: Some(port), are_new };
            let [nginx, firn] = race([nginx.over(to(theirs)), firn.over(to(ours))], self.run_for)?;
            println!("  {:.2}× nginx", nginx.cpu_micros() / firn.cpu_micros());
        }
        Ok(())
    }

    fn nginx(&self) -> Result<Entrant<'_>> {
        Ok(Entrant::new("nginx", nginx::start(&self.usual)?, &self.usual))
    }

    pub fn warm(&self, links: usize, flags: &[&str]) -> Result<Server> {
        let server = firn::serve(&self.filled(links), Cores::Server, flags)?;
        server.ask_for_each(links)?;
        Ok(server)
    }

    /// The data folder with this many links.
    pub fn filled(&self, links: usize) -> PathBuf {
        self.flags.keep.as_deref().unwrap_or(self.scratch.path()).join(format!("links-{links}"))
    }

    fn backends(&self) -> Result<(&str, &str)> {
        let both = self.flags.store.as_deref().zip(self.flags.broker.as_deref());
        both.context("the row `service` needs --store and --broker")
    }
}
