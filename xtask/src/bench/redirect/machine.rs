//! Cores, and what a process has used.

use std::time::Duration;

use anyhow::{Context, Result, ensure};
use firn_testbed::Process;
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

/// Of all its threads, in the kernel too.
pub fn cpu_time(process: &Process) -> Result<Duration> {
    let stat = std::fs::read_to_string(format!("/proc/{}/stat", process.id()))?;
    let (_, after_name) = stat.rsplit_once(") ").context("/proc has changed its format")?;
    let ticks: u64 = after_name.split(' ').skip(11).take(2).map(str::parse::<u64>).sum::<Result<_, _>>()?;
    Ok(Duration::from_secs_f64(ticks as f64 / rustix::param::clock_ticks_per_second() as f64))
}

/// `field` is `VmRSS` for now, or `VmHWM` for the most so far.
pub fn resident_mib(process: &Process, field: &str) -> Result<f64> {
    let status = std::fs::read_to_string(format!("/proc/{}/status", process.id()))?;
    let kib = status.lines().find_map(|line| line.strip_prefix(field)?.split_whitespace().nth(1));
    Ok(kib.context("/proc has changed its format")?.parse::<f64>()? / 1024.0)
}
