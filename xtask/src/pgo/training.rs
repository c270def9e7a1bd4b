//! What the profile is taken of. Code that none of this reaches is optimised for size rather than speed.

use std::fmt::Write as _;
use std::net::SocketAddr;
use std::ops::Range;
use std::path::Path;
use std::process::Command;

use anyhow::{Result, ensure};
use firn_testbed::servers::{Certificate, free_port, loopback, tools};
use firn_testbed::{Answer, Api, Process, Signal};
use reqwest::Method;
use serde_json::json;

use crate::bench::{CODE_BYTES, Spread, Workload, ask_all, code, secure_api, url};

const KEY: &str = "training";
const LINKS: usize = 50_000;
/// Enough for several flushes.
const KEPT_ALIVE: Range<usize> = 0..1_200_000;
const ON_NEW_CONNECTIONS: Range<usize> = KEPT_ALIVE.end..KEPT_ALIVE.end + 20_000;
const MISSING_THE_CACHE: Range<usize> = 0..100_000;
const OVER_TLS: usize = 5_000;

pub async fn train(program: &Path) -> Result<()> {
    let (folder, workload) = (tempfile::tempdir()?, Workload::new(LINKS, Spread::Zipf)?);
    let firn = || {
        let mut command = Command::new(program);
        command.env_clear().env("FIRN_DATA_DIR", folder.path());
        command
    };
    let serve = |flags: &[&str]| {
        let usual = ["serve", "--listen=127.0.0.1:0", "--trusted-proxies=127.0.0.1", "--admin-key", KEY];
        let mut server = Process::spawn(firn().args(usual).args(flags))?;
        let address: SocketAddr = server.await_ready()?.trim_start_matches("http://").parse()?;
        anyhow::Ok((server, address))
    };

    let (server, address) = serve(&[])?;
    let (api, file) = (Api::new(&format!("http://{address}"), KEY), folder.path().join("links.csv"));
    std::fs::write(&file, links()?)?;
    tools::run(firn().args(["import", "--server", &api.base, "--api-key", KEY]).arg(&file))?;
    visit(address, &workload, KEPT_ALIVE, false)?;
    visit(address, &workload, ON_NEW_CONNECTIONS, true)?;
    use_the_api(&api).await;
    stop(server)?;

    let (server, address) = serve(&["--cache-size=50KiB"])?;
    visit(address, &workload, MISSING_THE_CACHE, false)?;
    stop(server)?;

    let (certificate, secure) = (Certificate::elliptic()?, loopback(free_port()));
    let pem = certificate.server().display().to_string();
    let (server, _) = serve(&["--tls-cert", &pem, "--tls-key", &pem, "--https-listen", &secure.to_string()])?;
    let api = secure_api(secure, &certificate.authority())?;
    for number in 0..OVER_TLS {
        let connection = if number % 5 == 0 { "close" } else { "keep-alive" };
        Answer::to(api.public(Method::GET, &code(number % 100)).header("connection", connection))
            .await
            .expect(302);
    }
    stop(server)
}

fn links() -> Result<String> {
    let mut file = "code,url,title,tags,clicks\n".to_owned();
    for number in 0..LINKS {
        let (code, url) = (code(number), url(number));
        writeln!(file, "{code},{url},Ten things for day {number},tag{},{}", number % 5, number % 100)?;
    }
    Ok(file)
}

fn visit(server: SocketAddr, workload: &Workload, requests: Range<usize>, closes: bool) -> Result<()> {
    let ending = if closes { "\r\nConnection: close\r\n\r\n" } else { "\r\n\r\n" };
    ask_all(server, requests, |number| {
        let code = &workload.codes[number * CODE_BYTES..][..CODE_BYTES];
        let head = workload.visitors[number % workload.visitors.len()].trim_end();
        (["GET /", code, head, ending].concat(), "HTTP/1.1 302".into())
    })
}

async fn use_the_api(api: &Api) {
    for number in 0..300 {
        let code = api.shorten(json!({"url": url(number), "track_conversions": true})).await;
        for _ in 0..20 {
            api.visit(&code).await.expect(302);
        }
    }
    api.shorten(json!({"url": url(0), "password": "only for training"})).await;
    let link = format!("code={}", code(0));
    for subject in ["limit=10", "tag=tag0", &link].repeat(3) {
        api.get(&format!("/stats?{subject}")).await.expect(200);
        api.get(&format!("/stats?{subject}&device=mobile")).await.expect(200);
    }
    for path in ["/links?limit=100", "/links?q=things", "/links?tag=tag1"].repeat(20) {
        api.get(path).await.expect(200);
    }
}

/// A program writes its counts only when it ends by itself.
fn stop(mut server: Process) -> Result<()> {
    server.signal(Signal::TERM);
    ensure!(server.await_exit()?.success(), "the server failed:\n{}", server.last_lines());
    Ok(())
}
