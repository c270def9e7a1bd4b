//! Small file systems that can be filled, and damage to the journal's files.

use std::fs::{self, File};
use std::io::Write;
use std::os::unix::fs::FileExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use firn_testbed::servers::tools;
use rand::RngExt;
use rand::rngs::StdRng;

const IN_OWN_MOUNTS: &str = "XTASK_IN_OWN_MOUNTS";
const HEADER_BYTES: usize = 32;
const FRAME_BYTES: usize = 8;

/// Starts this program again with mounts of its own, if it may, so that none outlives it.
pub fn enter_own_mounts() -> Result<()> {
    if can_mount()
        || !Command::new("unshare")
            .args(["--mount", "true"])
            .output()
            .is_ok_and(|tried| tried.status.success())
    {
        return Ok(());
    }
    let mut again = Command::new("unshare");
    again
        .arg("--mount")
        .arg(std::env::current_exe()?)
        .args(std::env::args_os().skip(1))
        .env(IN_OWN_MOUNTS, "1");
    Err(again.exec()).context("cannot run unshare")
}

pub fn can_mount() -> bool {
    std::env::var_os(IN_OWN_MOUNTS).is_some()
}

/// A folder, which is a file system of its own where that is possible.
pub struct Disk(pub PathBuf);

impl Disk {
    pub fn at(path: PathBuf) -> Result<Self> {
        fs::create_dir_all(&path)?;
        if can_mount() {
            tools::run(
                Command::new("mount").args(["-t", "tmpfs", "-o", "size=768m", "firn-chaos"]).arg(&path),
            )?;
        }
        Ok(Self(path))
    }

    /// Takes all of the space, and whatever is freed, until `end`. The space is back when this returns.
    pub fn keep_full(&self, end: impl Fn() -> bool) -> Result<()> {
        let mut ballast = tempfile::tempfile_in(&self.0)?;
        let (zeros, deadline) = (vec![0; 1 << 20], Instant::now() + Duration::from_secs(120));
        loop {
            while ballast.write(&zeros).is_ok() {}
            if end() || Instant::now() > deadline {
                return Ok(());
            }
            std::thread::sleep(Duration::from_millis(2));
        }
    }
}

impl Drop for Disk {
    fn drop(&mut self) {
        if can_mount() {
            let _ = Command::new("umount").arg("--lazy").arg(&self.0).status();
        }
    }
}

/// The segments that a process has open.
pub fn open_segments(process: u32) -> Result<Vec<PathBuf>> {
    let files = fs::read_dir(format!("/proc/{process}/fd"))?
        .filter_map(|entry| fs::read_link(entry.ok()?.path()).ok());
    Ok(files.filter(|path| path.extension().is_some_and(|ending| ending == "clicks")).collect())
}

/// Cuts a segment short inside one of its records, or flips a bit there. Answers with how many clicks that costs: the
/// record and those after it.
pub fn damage(path: &Path, tear: bool, random: &mut StdRng) -> Result<u64> {
    let bytes = fs::read(path)?;
    let (mut records, mut at) = (Vec::new(), HEADER_BYTES);
    while let Some(length) =
        bytes.get(at..).and_then(<[u8]>::first_chunk).map(|length| u32::from_le_bytes(*length) as usize)
        && length > 0
    {
        records.push(at..at + FRAME_BYTES + length);
        at += FRAME_BYTES + length;
    }
    if records.is_empty() {
        return Ok(0);
    }
    let victim = random.random_range(0..records.len());
    let spot = random.random_range(records[victim].clone());
    // A sealed segment is read-only.
    fs::set_permissions(path, std::os::unix::fs::PermissionsExt::from_mode(0o600))?;
    let file = File::options().write(true).open(path)?;
    if tear {
        file.set_len(spot as u64)?
    } else {
        file.write_all_at(&[bytes[spot] ^ 0x10], spot as u64)?
    }
    Ok((records.len() - victim) as u64)
}
