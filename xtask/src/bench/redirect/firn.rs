//! Firn as a subject: release builds, on stores that hold the workload's links.

use std::net::SocketAddr;
use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use firn_core::workspace::WorkspaceRecord;
use firn_core::{Link, UnixMillis, Workspace};
use firn_store::Store;
use firn_testbed::{Api, Process, release_program};

use super::machine::{self, Cores};
use super::race::Server;
use super::workload::link;

const KEY: &str = "benchmark";
const LINKS_FILE: &str = "firn.db";
const STORED_WITHIN: Duration = Duration::from_secs(120);

/// Stores the first `links` links, unless an earlier run has.
pub async fn fill(store: Store, links: usize, workspace: &Workspace) -> Result<()> {
    fill_with(store, links, workspace, link).await
}

pub async fn fill_with(
    store: Store,
    links: usize,
    workspace: &Workspace,
    link: impl Fn(usize) -> Result<Link>,
) -> Result<()> {
    if store.links.get(&link(links - 1)?.key()).await?.is_some() {
        return Ok(());
    }
    eprintln!("storing {links} links…");
    if !workspace.is_default() {
        store
            .registry
            .set(&WorkspaceRecord { name: workspace.clone(), created_at: UnixMillis::now() })
            .await?;
    }
    let link = |number| link(number).map(|link| Link { workspace: workspace.clone(), ..link });
    for first in (0..links).step_by(5000) {
        let some: Vec<_> = (first..links.min(first + 5000)).map(link).collect::<Result<_>>()?;
        store.links.insert_all(&some).await?;
    }
    Ok(())
}

/// `firn serve`, on a copy of the links in `filled`, with no clicks yet.
pub fn serve(filled: &Path, cores: Cores, flags: &[&str]) -> Result<Server> {
    let folder = tempfile::tempdir()?;
    std::fs::copy(filled.join(LINKS_FILE), folder.path().join(LINKS_FILE))?;
    // Else the kernel would write the copy out during the run.
    std::fs::File::open(folder.path().join(LINKS_FILE))?.sync_all()?;
    let server = launch("firn", &[&["serve", "--admin-key", KEY], flags].concat(), folder, cores)?;
    Ok(Server { statistics: Some(Api::new(&format!("http://{}", server.address), KEY)), ..server })
}

/// With HTTPS on, the plain port has no API.
pub fn secure_api(address: SocketAddr, authority: &Path) -> Result<Api> {
    let trusted = reqwest::Certificate::from_pem(&std::fs::read(authority)?)?;
    let http = reqwest::Client::builder().no_proxy().redirect(reqwest::redirect::Policy::none());
    let http = http.tls_certs_only([trusted]).build()?;
    Ok(Api { http, ..Api::new(&format!("https://{address}"), KEY) })
}

pub fn redirect_service(store: &str, broker: &str) -> Result<Server> {
    launch("firn-redirect", &["--store", store, "--broker", broker], tempfile::tempdir()?, Cores::Server)
}

fn launch(program: &str, arguments: &[&str], folder: tempfile::TempDir, cores: Cores) -> Result<Server> {
    let mut command = release_program(program)?;
    command.args(arguments).args(["--listen", "127.0.0.1:0", "--trusted-proxies", "127.0.0.1"]);
    command.env("FIRN_DATA_DIR", folder.path());
    let mut process = machine::on(cores, || Process::spawn(&mut command))?;
    let address = process.await_ready()?.trim_start_matches("http://").parse()?;
    Ok(Server { process, address, statistics: None, received: None, folder })
}

/// Waits until the journal is shipped, and answers with the clicks in the statistics, by people and by bots.
pub fn await_counted(server: &Server, api: &Api) -> Result<u64> {
    await_shipped(server)?;
    tokio::runtime::Runtime::new()?.block_on(async {
        let mut clicks = 0;
        for workspace in api.get("/workspaces").await.json["items"].as_array().into_iter().flatten() {
            let name = workspace["name"].as_str().filter(|name| *name != "default");
            clicks +=
                if let Some(name) = name { api.within(name).get("/stats").await.all_clicks() } else { 0 };
        }
        Ok(clicks + api.get("/stats").await.all_clicks())
    })
}

/// An open segment is sealed within a second, so after a second with no sealed one there are no clicks left.
pub fn await_shipped(server: &Server) -> Result<()> {
    let (began, mut empty_since) = (Instant::now(), Instant::now());
    let Ok(journal) = server.folder.path().join("journal").canonicalize() else { return Ok(()) };
    while empty_since.elapsed() < Duration::from_secs(1) {
        ensure!(began.elapsed() < STORED_WITHIN, "the journal was not shipped:\n{}", server.process.output());
        let mut files = std::fs::read_dir(&journal)?.flat_map(|entry| entry?.metadata());
        if files.any(|file| file.permissions().readonly()) {
            empty_since = Instant::now();
        }
        std::thread::sleep(Duration::from_millis(20));
    }
    Ok(())
}
