//! The peer: one nginx process that answers from a `map`, and keeps a buffered access log.

use std::fmt::Write;
use std::net::SocketAddr;

use anyhow::Result;
use firn_testbed::Process;
use firn_testbed::servers::{await_port, free_port, loopback, tools};

use super::machine::{self, Cores};
use super::race::Server;
use super::workload::{Workload, code, url};

pub fn start(workload: &Workload) -> Result<Server> {
    start_with(workload, "")
}

/// `pem` holds the key and the certificate.
pub fn start_secure(workload: &Workload, address: SocketAddr, pem: &str) -> Result<Server> {
    start_with(workload, &format!("listen {address} ssl; ssl_certificate {pem}; ssl_certificate_key {pem};"))
}

fn start_with(workload: &Workload, more: &str) -> Result<Server> {
    let (folder, address) = (tempfile::tempdir()?, loopback(free_port()));
    let mut map = String::new();
    for number in 0..workload.links {
        writeln!(map, "/{} {};", code(number), url(number))?;
    }
    // With no master process it keeps its user, but it looks one up, and not every system has the default's group.
    let configuration = format!(
        "daemon off; master_process off; user root; pid nginx.pid; error_log stderr;
        events {{}}
        http {{
            client_body_temp_path body; proxy_temp_path proxy; fastcgi_temp_path fastcgi;
            uwsgi_temp_path uwsgi; scgi_temp_path scgi;
            access_log access.log combined buffer=64k;
            keepalive_requests 1000000000;
            map_hash_max_size {slots}; map_hash_bucket_size 256;
            map $uri $destination {{ {map} }}
            server {{ listen {address}; {more} return 302 $destination; }}
        }}",
        slots = workload.links * 4,
    );
    std::fs::write(folder.path().join("nginx.conf"), configuration)?;
    let mut command = tools::command("nginx")?;
    command.args(["-e", "stderr", "-c", "nginx.conf", "-p"]).arg(folder.path());
    let mut process = machine::on(Cores::Server, || Process::spawn(&mut command))?;
    await_port(&mut process, address)?;
    let server = Server { process, address, statistics: None, received: None, folder };
    // It has read its map only once it answers.
    server.ask_for_each(workload.links)?;
    Ok(server)
}
