//! Three processes, their clocks and an unreliable store.

use std::collections::BTreeMap;
use std::time::Duration;

use firn_core::snowflake::{Holder, Layout, Run, Terms, WorkerRow};
use firn_core::{Id, UnixMillis};
use rand::rngs::SmallRng;
use rand::{RngExt, SeedableRng};

use super::process::{Bug, Process};

pub const LEASE_MS: i64 = 20;
const PROCESSES: usize = 3;
const FAULTY_STEPS: usize = 600;
const WILD_MS: i64 = 1_000_000;

#[derive(Debug, PartialEq)]
pub enum Failure {
    Duplicate(Id),
    Stuck { minting: usize, expected: usize },
}

pub struct World {
    dice: SmallRng,
    time: i64,
    /// Worker numbers for all to share. With one, it is a fixed number that all were given.
    numbers: u16,
    store: Store,
    processes: Vec<Process>,
    /// Each run's first ID, and the one after its last.
    minted: BTreeMap<u64, u64>,
    bug: Option<Bug>,
}

#[derive(Default)]
pub struct Store {
    rows: Vec<WorkerRow>,
    /// What a lagging replica would answer.
    earlier: Vec<WorkerRow>,
    /// Writes that timed out and are still on their way.
    late: Vec<WorkerRow>,
    is_sound: bool,
}

impl World {
    pub fn new(seed: u64, bug: Option<Bug>) -> Self {
        let (dice, numbers) = (SmallRng::seed_from_u64(seed), 1 + (seed % 4) as u16);
        let (store, processes, minted) = Default::default();
        let mut world = Self { dice, time: 2 * WILD_MS, numbers, store, processes, minted, bug };
        world.processes = (0..PROCESSES).map(|_| world.start_process(0)).collect();
        world
    }

    pub fn run(mut self) -> Result<(), Failure> {
        for _ in 0..FAULTY_STEPS {
            self.time += i64::from(self.dice.random_ratio(1, 3));
            let who = self.dice.random_range(0..PROCESSES);
            self.disturb(who);
            self.step(who)?;
        }
        // Clocks are set right, and in the end the true time passes whatever they showed.
        (self.store.is_sound, self.time) = (true, self.time + 2 * WILD_MS);
        self.processes.iter_mut().for_each(|process| process.skew = 0);
        let mut minting = 0;
        for _ in 0..2 * LEASE_MS {
            (self.time, minting) = (self.time + 1, 0);
            for who in 0..PROCESSES {
                minting += usize::from(self.step(who)?);
            }
        }
        let expected = PROCESSES.min(self.numbers.into());
        if minting == expected { Ok(()) } else { Err(Failure::Stuck { minting, expected }) }
    }

    fn start_process(&mut self, skew: i64) -> Process {
        let terms = Terms {
            layout: Layout::new(UnixMillis(0), 8),
            region: 1,
            workers: 0..self.numbers,
            holder: Holder { token: self.dice.random(), name: String::new() },
            length: Duration::from_millis(LEASE_MS as u64),
            // A false belief that it is alone must be as harmless as any other fault.
            is_alone: self.dice.random_ratio(1, 10),
        };
        Process::start(terms, skew, self.bug)
    }

    fn disturb(&mut self, who: usize) {
        let (process, dice) = (&mut self.processes[who], &mut self.dice);
        match dice.random_range(0..1000) {
            0..20 => process.skew += dice.random_range(-6..=6),
            20..30 => process.skew = dice.random_range(-3 * LEASE_MS..=3 * LEASE_MS),
            30 => process.skew = dice.random_range(-WILD_MS..=WILD_MS),
            31..45 => process.skew = 0,
            45..55 => process.paused_until = self.time + dice.random_range(1..3 * LEASE_MS),
            fault @ 55..80 => {
                // The rest are crashes.
                if fault < 70 {
                    process.stop(&mut self.store, dice);
                }
                let skew = process.skew + dice.random_range(-LEASE_MS..=2);
                self.processes[who] = self.start_process(skew);
            }
            80..120 if !self.store.late.is_empty() => {
                let row = self.store.late.swap_remove(dice.random_range(0..self.store.late.len()));
                self.store.apply(&row);
            }
            _ => {}
        }
    }

    /// Says whether the process minted.
    fn step(&mut self, who: usize) -> Result<bool, Failure> {
        let process = &mut self.processes[who];
        if self.time < process.paused_until {
            return Ok(false);
        }
        process.keep_lease(self.time, &mut self.store, &mut self.dice);
        let now = process.clock(self.time);
        let Ok(Run { first, count }) = process.generator.mint(now, self.dice.random_range(1..5000)) else {
            return Ok(false);
        };
        let end = first.get() + u64::from(count);
        if self.minted.range(..end).next_back().is_some_and(|(_, &other_end)| other_end > first.get()) {
            return Err(Failure::Duplicate(first));
        }
        self.minted.insert(first.get(), end);
        Ok(true)
    }
}

impl Store {
    /// `None` is an error.
    pub fn read(&self, dice: &mut SmallRng) -> Option<Vec<WorkerRow>> {
        match self.luck(dice) {
            0 => None,
            1 | 2 => Some(self.earlier.clone()),
            _ => Some(self.rows.clone()),
        }
    }

    /// `None` is an error: the write is lost, was applied, or may be applied later.
    pub fn swap(&mut self, row: &WorkerRow, dice: &mut SmallRng) -> Option<bool> {
        match self.luck(dice) {
            0 => {}
            1 => drop(self.apply(row)),
            2 => self.late.push(row.clone()),
            _ => return Some(self.apply(row)),
        }
        None
    }

    fn luck(&self, dice: &mut SmallRng) -> u8 {
        if self.is_sound { u8::MAX } else { dice.random_range(0..12) }
    }

    fn apply(&mut self, row: &WorkerRow) -> bool {
        let stored = self.rows.iter().find(|stored| stored.node == row.node);
        if stored.map_or(0, |stored| stored.revision) + 1 != row.revision {
            return stored == Some(row);
        }
        self.earlier.clone_from(&self.rows);
        self.rows.retain(|stored| stored.node != row.node);
        self.rows.push(row.clone());
        true
    }
}
