//! What a process has used, as Linux tells it.

use std::time::Duration;

use anyhow::{Context, Result};

use crate::Process;

impl Process {
    /// Of all its threads, in the kernel too.
    pub fn cpu_time(&self) -> Result<Duration> {
        let stat = std::fs::read_to_string(format!("/proc/{}/stat", self.id()))?;
        let (_, after_name) = stat.rsplit_once(") ").context("/proc has changed its format")?;
        let ticks: u64 =
            after_name.split(' ').skip(11).take(2).map(str::parse::<u64>).sum::<Result<_, _>>()?;
        Ok(Duration::from_secs_f64(ticks as f64 / rustix::param::clock_ticks_per_second() as f64))
    }

    pub fn resident_mib(&self) -> Result<u64> {
        self.mib("VmRSS:")
    }

    /// The most that has been resident so far.
    pub fn peak_mib(&self) -> Result<u64> {
        self.mib("VmHWM:")
    }

    fn mib(&self, field: &str) -> Result<u64> {
        let status = std::fs::read_to_string(format!("/proc/{}/status", self.id()))?;
        let kib = status.lines().find_map(|line| line.strip_prefix(field)?.split_whitespace().next());
        Ok(kib.context("the process has ended")?.parse::<u64>()?.div_ceil(1024))
    }
}
