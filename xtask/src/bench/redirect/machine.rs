//! Which cores a process runs on.

use anyhow::{Context, Result, ensure};
use firn_testbed::servers::tools;

#[derive(Clone, Copy)]
pub enum Cores {
    Server,
    Client,
    Both,
}

pub fn check() -> Result<()> {
    ensure!(cfg!(target_os = "linux"), "this benchmark needs Linux, to pin processes and read /proc");
    ensure!(std::thread::available_parallelism()?.get() >= 2, "this benchmark needs two cores");
    tools::find("nginx")?;
    tools::find("wrk").context("this benchmark needs wrk: get it with `apt install wrk`")?;
    Ok(())
}

/// Runs `work` on these cores. A process that it starts stays on them, with all its threads.
#[cfg(target_os = "linux")]
pub fn on<T>(cores: Cores, work: impl FnOnce() -> Result<T>) -> Result<T> {
    use rustix::thread::{CpuSet, sched_getaffinity, sched_setaffinity};
    let (allowed, mut chosen) = (sched_getaffinity(None)?, CpuSet::new());
    let (first, count) = match cores {
        Cores::Server => (0, 1),
        Cores::Client => (1, 1),
        Cores::Both => (0, 2),
    };
    (0..CpuSet::MAX_CPU)
        .filter(|&core| allowed.is_set(core))
        .skip(first)
        .take(count)
        .for_each(|core| chosen.set(core));
    sched_setaffinity(None, &chosen)?;
    let outcome = work();
    sched_setaffinity(None, &allowed)?;
    outcome
}

#[cfg(not(target_os = "linux"))]
pub fn on<T>(_: Cores, work: impl FnOnce() -> Result<T>) -> Result<T> {
    work()
}
