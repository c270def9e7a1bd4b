//! Injects a round's faults, and puts them right again.

use std::collections::HashSet;
use std::sync::atomic::Ordering::Relaxed;
use std::thread::sleep;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use firn_testbed::Signal;
use firn_testbed::servers::Relay;
use rand::RngExt;
use rand::rngs::StdRng;
use tokio::runtime::Runtime;

use super::disk;
use super::ledger::Ledger;
use super::member::Member;
use super::schedule::{Blow, Round, Server, Trouble};
use super::verdict;
use super::world::{Nodes, Servers, World};

pub struct Injector<'a> {
    pub world: &'a mut World,
    pub ledger: &'a Ledger,
    pub runtime: &'a Runtime,
    pub random: &'a mut StdRng,
}

impl Injector<'_> {
    pub fn play(&mut self, round: Round) -> Result<()> {
        // Drawn first, so that what a fault happens to find cannot shift the rest of the run.
        let length = Duration::from_millis(self.random.random_range(2500..6000));
        let mut random: StdRng = rand::SeedableRng::seed_from_u64(self.random.random());
        let mut this =
            Injector { world: self.world, ledger: self.ledger, runtime: self.runtime, random: &mut random };
        let nodes = this.world.servers.as_ref().map_or(Nodes::ONE, |servers| servers.nodes);
        let is_of_broker =
            matches!(round.trouble, Some(Trouble::Hit(Server::Broker, _) | Trouble::MemoryAlarm));
        let node =
            this.random.random_range(0..usize::from(if is_of_broker { nodes.broker } else { nodes.store }));
        sleep(Duration::from_millis(500));
        match round.trouble {
            Some(Trouble::JournalDiskFull) => this.fill_journal(length),
            Some(Trouble::TornSegment) => this.damage_segment(true),
            Some(Trouble::CorruptSegment) => this.damage_segment(false),
            Some(Trouble::RollingRestart) => this.roll(),
            Some(Trouble::ClocksDaysAhead) => this.start_days_ahead(length),
            Some(Trouble::SqliteDiskFull) => this.fill_sqlite(round, length),
            Some(trouble) => {
                this.begin(trouble, node)?;
                strike_within(&mut this.world.members, round, length, this.random)?;
                this.end(trouble, node)
            }
            None => strike_within(&mut this.world.members, round, length / 2, this.random),
        }
    }

    fn servers(&mut self) -> Result<&mut Servers> {
        self.world.servers.as_mut().context("only a cluster has a store and a broker")
    }

    fn relay(&mut self, server: Server) -> Result<&Relay> {
        self.servers()
            .map(|servers| if server == Server::Store { &servers.to_store } else { &servers.to_broker })
    }

    fn signal(&mut self, server: Server, node: usize, signal: Signal) -> Result<()> {
        let servers = self.servers()?;
        if server == Server::Store {
            servers.store.signal(node, signal)
        } else {
            servers.broker[node].signal(signal)
        }
        Ok(())
    }

    fn begin(&mut self, trouble: Trouble, node: usize) -> Result<()> {
        match trouble {
            Trouble::Hit(server, blow) => self.signal(server, node, signal_of(blow))?,
            Trouble::CutOff(server) => self.relay(server)?.cut(),
            Trouble::Stalled(server) => self.relay(server)?.stall(),
            Trouble::RepliesDropped(server) => {
                // A connection that is not open yet cannot be opened without replies, and would carry no write.
                self.calm()?;
                self.relay(server)?.drop_replies();
            }
            Trouble::MemoryAlarm => self.servers()?.broker[node].set_memory_alarm(true)?,
            // Minting stops until the clock has caught up again, so a step ahead is kept short.
            Trouble::ClocksAhead => self.step_clocks(2..12)?,
            _ => self.step_clocks(-7200..-1)?,
        }
        Ok(())
    }

    fn end(&mut self, trouble: Trouble, node: usize) -> Result<()> {
        match trouble {
            Trouble::Hit(server, Blow::Pause) => self.signal(server, node, Signal::CONT)?,
            Trouble::Hit(Server::Store, _) => {
                let store = &mut self.servers()?.store;
                store.await_exit(node)?;
                store.restart(node)?;
            }
            Trouble::Hit(Server::Broker, _) => {
                let broker = &mut self.servers()?.broker[node];
                broker.await_exit()?;
                broker.restart()?;
            }
            Trouble::CutOff(server) | Trouble::Stalled(server) => self.relay(server)?.restore(),
            Trouble::RepliesDropped(server) => {
                let relay = self.relay(server)?;
                relay.cut();
                relay.restore();
            }
            Trouble::MemoryAlarm => self.servers()?.broker[node].set_memory_alarm(false)?,
            _ => self.step_clocks(0..1)?,
        }
        Ok(())
    }

    /// Each process by an amount of its own.
    fn step_clocks(&mut self, seconds: std::ops::Range<i32>) -> Result<()> {
        self.world
            .members
            .iter()
            .try_for_each(|member| member.set_clock(self.random.random_range(seconds.clone())))
    }

    /// One replica of each program runs for a while at a time when, by its clock, every click so far has expired.
    fn start_days_ahead(&mut self, length: Duration) -> Result<()> {
        let mut names = HashSet::new();
        let mut wrong: Vec<_> =
            self.world.members.iter_mut().filter(|member| names.insert(member.name)).collect();
        for member in &mut wrong {
            member.set_clock(self.random.random_range(100..400) * 86_400)?;
            strike(member, Blow::Kill, Duration::ZERO)?;
        }
        wrong.iter_mut().try_for_each(|member| member.process.await_ready().map(drop))?;
        sleep(length * 2);
        // A process that has minted ahead of the time must start again, and then takes another worker number.
        wrong.into_iter().try_for_each(|member| {
            member.set_clock(0).and_then(|()| strike(member, Blow::Kill, Duration::ZERO))
        })
    }

    /// Clicks wait in the journal meanwhile, so none may be lost.
    fn fill_sqlite(&mut self, round: Round, length: Duration) -> Result<()> {
        let (data, members, random) = (&self.world.data, &mut self.world.members, &mut *self.random);
        std::thread::scope(|scope| {
            let striking = scope.spawn(|| strike_within(members, round, length * 2, random));
            data.keep_full(|| striking.is_finished())?;
            striking.join().expect("a blow does not panic")
        })?;
        // A start on a full disk may be refused, which is for the operator to try again.
        self.world.members.iter_mut().try_for_each(|member| match member.process.await_ready() {
            Ok(_) => Ok(()),
            Err(_) => member.respawn(),
        })
    }

    /// It may lose the clicks that the processes say they dropped, and no more.
    fn fill_journal(&mut self, length: Duration) -> Result<()> {
        self.calm()?;
        let (before, end) = (self.dropped()?, Instant::now() + length);
        self.world.journal.keep_full(|| Instant::now() > end)?;
        let mut dropped = self.dropped()?;
        loop {
            sleep(Duration::from_secs(1));
            if std::mem::replace(&mut dropped, self.dropped()?) == dropped {
                break;
            }
        }
        self.ledger.round().explained.fetch_add(dropped - before, Relaxed);
        Ok(())
    }

    fn dropped(&self) -> Result<u64> {
        let redirects = self.world.members.iter().filter(|member| member.redirects());
        redirects.map(|member| self.runtime.block_on(member.dropped_clicks(&self.world.api))).sum()
    }

    /// The process is frozen first, so that it holds its segment's lock until the damage is done.
    fn damage_segment(&mut self, tear: bool) -> Result<()> {
        self.calm()?;
        let member =
            self.world.members.iter_mut().rfind(|member| member.redirects()).context("nothing redirects")?;
        for _ in 0..100 {
            member.process.signal(Signal::STOP);
            sleep(Duration::from_millis(200));
            let mut lost = 0;
            for segment in disk::open_segments(member.process.id())? {
                lost += disk::damage(&segment, tear, self.random)?;
            }
            if lost > 0 {
                self.ledger.round().explained.fetch_add(lost, Relaxed);
                return member.respawn();
            }
            member.process.signal(Signal::CONT);
            sleep(Duration::from_millis(130));
        }
        anyhow::bail!("no segment ever held a click")
    }

    fn roll(&mut self) -> Result<()> {
        self.calm()?;
        let before = self.ledger.failed_visits.load(Relaxed);
        for member in self.world.members.iter_mut().filter(|member| member.redirects()) {
            strike(member, Blow::Terminate, Duration::ZERO)?;
            member.process.await_ready()?;
            // The gateway gives a replica that refused it a second's rest.
            sleep(Duration::from_secs(2));
        }
        let failed = self.ledger.failed_visits.load(Relaxed) - before;
        if failed > 0 {
            self.ledger.broke(format!("{failed} requests failed during a rolling restart"));
        }
        Ok(())
    }

    /// Waits out the last round, so that what happens next is this round's doing.
    fn calm(&mut self) -> Result<()> {
        self.world.members.iter_mut().try_for_each(|member| member.process.await_ready().map(drop))?;
        self.runtime.block_on(verdict::await_calm(self.world, self.ledger));
        Ok(())
    }
}

/// Lands the round's blow halfway through `length`: on one replica of the program, or on all.
fn strike_within(members: &mut [Member], round: Round, length: Duration, random: &mut StdRng) -> Result<()> {
    sleep(length / 2);
    if let Some((blow, name)) = round.blow {
        let mut replicas: Vec<_> = members.iter_mut().filter(|member| member.name == name).collect();
        if random.random_bool(0.5) {
            replicas = vec![replicas.swap_remove(random.random_range(0..replicas.len()))];
        }
        // Some pauses outlast a worker's lease.
        let pause = Duration::from_secs(if random.random_bool(0.25) { 12 } else { 2 });
        std::thread::scope(|scope| {
            let blows: Vec<_> =
                replicas.into_iter().map(|member| scope.spawn(move || strike(member, blow, pause))).collect();
            blows.into_iter().try_for_each(|blow| blow.join().expect("a blow does not panic"))
        })?;
    }
    sleep(length / 2);
    Ok(())
}

fn strike(member: &mut Member, blow: Blow, pause: Duration) -> Result<()> {
    // Before that, it may not yet have said how it takes a signal.
    member.process.await_line("listening")?;
    member.process.signal(signal_of(blow));
    if blow == Blow::Pause {
        sleep(pause);
        member.process.signal(Signal::CONT);
        return Ok(());
    }
    let status = member.process.await_exit()?;
    ensure!(
        blow == Blow::Kill || status.success(),
        "{} took SIGTERM with {status}:\n{}",
        member.name,
        member.process.output()
    );
    member.respawn()
}

fn signal_of(blow: Blow) -> Signal {
    match blow {
        Blow::Kill => Signal::KILL,
        Blow::Terminate => Signal::TERM,
        Blow::Pause => Signal::STOP,
    }
}
