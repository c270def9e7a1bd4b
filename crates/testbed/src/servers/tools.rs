//! Finds the programs that tests need, and says how to get a missing one.

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

/// Each program, and where to get it.
const PACKAGES: &[(&str, &str)] = &[
    ("java", "`apt install openjdk-17-jre-headless`"),
    ("mvn", "`apt install maven`"),
    ("node", "`apt install nodejs`"),
    ("rabbitmq-server", "`apt install rabbitmq-server`"),
    ("epmd", "`apt install rabbitmq-server`"),
    ("nginx", "`apt install nginx`"),
    ("etcd", "`apt install etcd-server`"),
    ("openssl", "`apt install openssl`"),
    ("promtool", "`apt install prometheus`"),
    ("schemathesis", "`pip install schemathesis`"),
    ("buf", "conda-forge's `buf`"),
    ("docker-compose", "conda-forge's `docker-compose`"),
    ("kube-apiserver", "conda-forge's `kubernetes-server`"),
    ("helm", "conda-forge's `kubernetes-helm`"),
    ("traefik", "conda-forge's `traefik`"),
    ("caddy", "conda-forge's `caddy`"),
    ("pebble", "`go install github.com/letsencrypt/pebble/v2/cmd/...@v2.10.3`"),
    ("pebble-challtestsrv", "`go install github.com/letsencrypt/pebble/v2/cmd/...@v2.10.3`"),
    ("systemd-analyze", "`apt install systemd`"),
    ("kubectl", "conda-forge's `kubernetes-client`"),
];

/// Where downloads are kept between runs: `FIRN_TEST_CACHE`, or else `~/.cache/firn`.
pub fn cache() -> PathBuf {
    let home = || env::home_dir().unwrap_or_else(env::temp_dir).join(".cache/firn");
    env::var_os("FIRN_TEST_CACHE").map_or_else(home, PathBuf::from)
}

/// Looks in the cache's `tools`, then on `PATH`.
pub fn find(name: &str) -> Result<PathBuf> {
    folders().map(|folder| folder.join(name)).find(|path| path.is_file()).with_context(|| {
        let source = PACKAGES.iter().find(|(program, _)| *program == name);
        let advice = source.map(|(_, source)| format!(": get it with {source}")).unwrap_or_default();
        format!("{name} is not on PATH{advice}")
    })
}

/// The program, with its neighbours on its `PATH`.
pub fn command(name: &str) -> Result<Command> {
    let mut command = Command::new(find(name)?);
    command.env("PATH", env::join_paths(folders())?);
    Ok(command)
}

/// The cache's own Python, which has the clients that tests use, or else the system's.
pub fn python() -> Command {
    let own = cache().join("python/bin/python");
    Command::new(if own.is_file() { own } else { "python3".into() })
}

/// Runs a command that must succeed, and answers with what it printed.
pub fn run(command: &mut Command) -> Result<String> {
    let name = Path::new(command.get_program()).display().to_string();
    let output = command.output().with_context(|| format!("cannot run {name}"))?;
    let [printed, complaint] =
        [output.stdout, output.stderr].map(|text| String::from_utf8_lossy(&text).into_owned());
    ensure!(output.status.success(), "{name} failed ({}):\n{printed}{complaint}", output.status);
    Ok(printed)
}

fn folders() -> impl Iterator<Item = PathBuf> {
    let tools = cache().join("tools");
    // The first two hold the real rabbitmq-server. The one on PATH is a wrapper, which may change user.
    let first = [tools.join("lib/rabbitmq/sbin"), "/usr/lib/rabbitmq/bin".into(), tools.join("bin")];
    let path: Vec<_> = env::split_paths(&env::var_os("PATH").unwrap_or_default()).collect();
    first.into_iter().chain(path).chain([cache().join("python/bin"), "/usr/sbin".into()])
}
