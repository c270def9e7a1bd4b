//! A child process that is killed when it is dropped, and whose output is kept.

use std::io::{Read, Seek};
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
pub use rustix::process::Signal;
use tempfile::NamedTempFile;

const PATIENCE: Duration = Duration::from_secs(120);

pub struct Process {
    child: Child,
    output: NamedTempFile,
}

/// One of the workspace's programs, from the build that the caller belongs to. It inherits no setting.
pub fn program(name: &str) -> Command {
    let caller = std::env::current_exe().unwrap();
    let found =
        caller.ancestors().skip(1).take(2).map(|folder| folder.join(name)).find(|path| path.is_file());
    without_settings(found.unwrap_or_else(|| panic!("{name} is not built: run `cargo build --workspace`")))
}

/// The same, with the `dist` profile. It is built first if need be, unless `FIRN_BENCH_PROGRAMS` names a folder that
/// holds another build.
pub fn release_program(name: &str) -> Result<Command> {
    if let Some(folder) = std::env::var_os("FIRN_BENCH_PROGRAMS") {
        return Ok(without_settings(PathBuf::from(folder).join(name)));
    }
    let built = cargo().args(["build", "--profile", "dist"]).current_dir(crate::workspace_root()).status()?;
    ensure!(built.success(), "the optimised build failed");
    let target = std::env::var_os("CARGO_TARGET_DIR")
        .map_or_else(|| crate::workspace_root().join("target"), PathBuf::from);
    let mut command = without_settings(target.join("dist/firn"));
    command.arg0(name);
    Ok(command)
}

/// For a task that cargo itself is running.
pub fn cargo() -> Command {
    let cargo = std::env::var_os("CARGO").unwrap_or_else(|| "cargo".into());
    let mut build = Command::new(cargo);
    // Cargo gives these to what it runs, and build scripts that watch them would run again.
    for (variable, _) in std::env::vars()
        .filter(|(name, _)| name.starts_with("CARGO_PKG_") || name.starts_with("CARGO_MANIFEST_"))
    {
        build.env_remove(variable);
    }
    build
}

fn without_settings(path: PathBuf) -> Command {
    let mut command = Command::new(path);
    for (name, _) in
        std::env::vars().filter(|(name, _)| name.starts_with("FIRN_") || name.starts_with("OTEL_"))
    {
        command.env_remove(name);
    }
    command
}

impl Process {
    pub fn spawn(command: &mut Command) -> Result<Self> {
        let output = tempfile::Builder::new().prefix("firn-output-").append(true).tempfile()?;
        command
            .stdin(Stdio::null())
            .stdout(output.as_file().try_clone()?)
            .stderr(output.as_file().try_clone()?);
        let child =
            command.spawn().with_context(|| format!("cannot run {}", command.get_program().display()))?;
        Ok(Self { child, output })
    }

    pub fn id(&self) -> u32 {
        self.child.id()
    }

    /// All that it has written to standard output and standard error.
    pub fn output(&self) -> String {
        let (mut file, mut bytes) = (self.output.reopen().unwrap(), Vec::new());
        file.rewind().and_then(|()| file.read_to_end(&mut bytes)).unwrap();
        String::from_utf8_lossy(&bytes).into_owned()
    }

    /// For the report of a failure.
    pub fn last_lines(&self) -> String {
        let output = self.output();
        let lines: Vec<_> = output.lines().collect();
        let last = lines[lines.len().saturating_sub(30)..].join("\n");
        format!("--- the end of what process {} wrote:\n{last}", self.id())
    }

    /// Waits for a line that holds `marker`, and answers with the rest of it.
    pub fn await_line(&mut self, marker: &str) -> Result<String> {
        let deadline = Instant::now() + PATIENCE;
        loop {
            let (ended, output) = (self.child.try_wait()?, self.output());
            if let Some((line, _)) = output.split_once(marker).and_then(|(_, rest)| rest.split_once('\n')) {
                return Ok(line.trim().into());
            }
            if let Some(status) = ended {
                bail!("the process ended ({status}) before it said {marker:?}:\n{output}");
            }
            ensure!(Instant::now() < deadline, "the process never said {marker:?}:\n{output}");
            std::thread::sleep(Duration::from_millis(20));
        }
    }

    /// Waits for one of Firn's servers to be ready, and answers with its base URL.
    pub fn await_ready(&mut self) -> Result<String> {
        self.await_line(" is ready at ")
    }

    pub fn signal(&mut self, signal: Signal) {
        // Once it is reaped, its number may be someone else's.
        if self.is_running() {
            rustix::process::kill_process(rustix::process::Pid::from_child(&self.child), signal).unwrap();
        }
    }

    pub fn is_running(&mut self) -> bool {
        matches!(self.child.try_wait(), Ok(None))
    }

    pub fn await_exit(&mut self) -> Result<ExitStatus> {
        let deadline = Instant::now() + PATIENCE;
        loop {
            if let Some(status) = self.child.try_wait()? {
                return Ok(status);
            }
            ensure!(Instant::now() < deadline, "the process did not end:\n{}", self.output());
            std::thread::sleep(Duration::from_millis(10));
        }
    }

    /// `kill -9`.
    pub fn kill(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.kill();
        if std::thread::panicking() {
            eprintln!("{}", self.last_lines());
        }
    }
}
