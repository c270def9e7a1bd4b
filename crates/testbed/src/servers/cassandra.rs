//! Apache Cassandra, from Maven's jars. It stands in for ScyllaDB, which no package registry has.

use std::fs::{self, File};
use std::net::{Ipv4Addr, SocketAddr};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use sha2::{Digest, Sha256};
use tempfile::TempDir;

use super::{Certificate, Network, Source, await_port, free_port, tools};
use crate::{Process, Signal};

const POM: &str = include_str!("cassandra.pom.xml");
const LOGGING: &str = r#"<configuration>
  <appender name="out" class="ch.qos.logback.core.ConsoleAppender"><encoder><pattern>%d %p %m%n</pattern></encoder></appender>
  <root level="INFO"><appender-ref ref="out"/></root>
</configuration>"#;
const OPENED_PACKAGES: &str = "java.base/java.io java.base/java.lang java.base/java.lang.module \
    java.base/java.lang.reflect java.base/java.net java.base/java.nio java.base/java.util \
    java.base/java.util.concurrent java.base/java.util.concurrent.atomic java.base/jdk.internal.loader \
    java.base/jdk.internal.math java.base/jdk.internal.misc java.base/jdk.internal.module java.base/jdk.internal.ref \
    java.base/jdk.internal.reflect java.base/jdk.internal.util.jar java.base/sun.nio.ch \
    java.management.rmi/com.sun.jmx.remote.internal.rmi java.rmi/sun.rmi.registry java.rmi/sun.rmi.server \
    java.sql/java.sql jdk.management/com.sun.management.internal";

/// Node `n` listens on 127.0.0.`n + 1`, and all on the same port.
pub struct Cassandra {
    nodes: Vec<Process>,
    port: u16,
    folder: TempDir,
}

impl Cassandra {
    /// Says what this machine lacks, if anything.
    pub fn check() -> Result<()> {
        let version = tools::run(tools::command("java")?.arg("--version"))?;
        let version = version.split_whitespace().nth(1).unwrap_or_default();
        ensure!(version.starts_with("17"), "Cassandra needs Java 17, and the java on PATH is {version}");
        if !jars_folder().exists() {
            tools::find("mvn")?;
        }
        Ok(())
    }

    pub fn start(nodes: u8) -> Result<Self> {
        Self::start_with(nodes, "", None)
    }

    /// One node in each of these datacenters. They reach each other through `network`.
    pub fn in_regions(datacenters: &[&str], network: &Network) -> Result<Self> {
        Self::start_with(datacenters.len() as u8, "", Some((datacenters, network)))
    }

    /// The address of a region's node. A driver that begins there reaches the others through `network`.
    pub fn hosts_from(&self, region: u8, network: &Network) -> Result<String> {
        let port = free_port();
        for node in 0..self.nodes.len() {
            let target = self.address(node);
            network.route(Source::Region(region), (target.ip(), port).into(), node as u8, target)?;
        }
        Ok(SocketAddr::from((self.address(region.into()).ip(), port)).to_string())
    }

    /// One node that takes only TLS with a client certificate, and only the user `cassandra` with that password.
    pub fn secured(certificate: &Certificate) -> Result<Self> {
        let settings = format!(
            "authenticator: PasswordAuthenticator\n\
             client_encryption_options: {{enabled: true, optional: false, keystore: {:?}, \
             require_client_auth: true, truststore: {:?}, \
             ssl_context_factory: {{class_name: org.apache.cassandra.security.PEMBasedSslContextFactory}}}}",
            certificate.server(),
            certificate.authority()
        );
        let mut server = Self::start_with(1, &settings, None)?;
        server.nodes[0].await_line("Created default superuser")?;
        Ok(server)
    }

    fn start_with(nodes: u8, more_settings: &str, regions: Option<(&[&str], &Network)>) -> Result<Self> {
        Self::check()?;
        let mut server = Self { nodes: Vec::new(), port: free_port(), folder: tempfile::tempdir()? };
        let (port, storage_port) = (server.port, free_port());
        fs::write(server.folder.path().join("logback.xml"), LOGGING)?;
        let public_ip =
            |node: usize| if regions.is_some() { Network::public_ip(node as u8) } else { own_ip(node) };
        for node in 0..usize::from(nodes) {
            let (ip, public, seed) = (own_ip(node), public_ip(node), public_ip(0));
            let mut snitch = "SimpleSnitch";
            if let Some((datacenters, network)) = regions {
                snitch = "GossipingPropertyFileSnitch";
                let place = format!("dc={}\nrack=one\n", datacenters[node]);
                fs::write(server.folder.path().join(format!("{node}.properties")), place)?;
                let [address, target] = [public, ip].map(|ip| (ip, storage_port).into());
                network.route(Source::CassandraNode, address, node as u8, target)?;
            }
            let token = i64::MIN.wrapping_add_unsigned(1 + u64::MAX / u64::from(nodes) * node as u64);
            let settings = format!(
                "cluster_name: firn\npartitioner: org.apache.cassandra.dht.Murmur3Partitioner\n\
                 endpoint_snitch: {snitch}\nnum_tokens: 1\ninitial_token: '{token}'\nauto_bootstrap: false\n\
                 commitlog_sync: batch\npaxos_variant: v2\nauto_snapshot: false\n\
                 listen_address: {ip}\nbroadcast_address: {public}\nrpc_address: {ip}\n\
                 storage_port: {storage_port}\nnative_transport_port: {port}\n\
                 seed_provider: [{{class_name: org.apache.cassandra.locator.SimpleSeedProvider, \
                 parameters: [{{seeds: '{seed}:{storage_port}'}}]}}]\n{more_settings}\n"
            );
            fs::write(server.folder.path().join(format!("{node}.yaml")), settings)?;
            let process = server.launch(node)?;
            server.nodes.push(process);
        }
        for (node, peer) in (0..server.nodes.len()).flat_map(|node| (0..node).map(move |peer| (node, peer))) {
            for (one, other) in [(node, peer), (peer, node)] {
                let news = format!("InetAddress /{}:{storage_port} is now UP", public_ip(other));
                server.nodes[one].await_line(&news)?;
            }
        }
        Ok(server)
    }

    /// The value of `FIRN_TEST_CQL`.
    pub fn hosts(&self) -> String {
        (0..self.nodes.len()).map(|node| self.address(node).to_string()).collect::<Vec<_>>().join(",")
    }

    /// `kill -9`.
    pub fn kill(&mut self, node: usize) {
        self.nodes[node].kill();
    }

    pub fn signal(&mut self, node: usize, signal: Signal) {
        self.nodes[node].signal(signal);
    }

    pub fn await_exit(&mut self, node: usize) -> Result<()> {
        self.nodes[node].await_exit().map(drop)
    }

    /// Kills the node if it still runs, and starts it again on the same data and port.
    pub fn restart(&mut self, node: usize) -> Result<()> {
        self.kill(node);
        self.nodes[node] = self.launch(node)?;
        Ok(())
    }

    /// Of all the nodes.
    pub fn cpu_time(&self) -> Result<Duration> {
        self.nodes.iter().map(Process::cpu_time).sum()
    }

    /// What the first node has written out for the tables whose names begin with `prefix`.
    pub fn bytes_on_disk(&self, keyspace: &str, prefix: &str) -> Result<u64> {
        let tables = fs::read_dir(self.folder.path().join("0/data").join(keyspace))?.flatten();
        let mut bytes = 0;
        for table in tables.filter(|table| table.file_name().to_string_lossy().starts_with(prefix)) {
            let files = fs::read_dir(table.path())?.flat_map(|file| file?.metadata());
            bytes += files.filter(fs::Metadata::is_file).map(|file| file.len()).sum::<u64>();
        }
        Ok(bytes)
    }

    fn address(&self, node: usize) -> SocketAddr {
        (own_ip(node), self.port).into()
    }

    fn launch(&self, node: usize) -> Result<Process> {
        let (jars, folder) = (jars()?, self.folder.path().display());
        let mut java = tools::command("java")?;
        // The quick compiler and the plain collector leave the cores to what is being tested.
        java.args(["-Xms512m", "-Xmx2g", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"])
            .args(OPENED_PACKAGES.split(' ').map(|package| format!("--add-opens={package}=ALL-UNNAMED")))
            .arg(format!("-javaagent:{}/jamm-0.4.0.jar", jars.display()))
            .arg(format!("-Dcassandra.config=file://{folder}/{node}.yaml"))
            .arg(format!("-Dcassandra-rackdc.properties=file://{folder}/{node}.properties"))
            .arg(format!("-Dcassandra.storagedir={folder}/{node}"))
            .arg(format!("-Dlogback.configurationFile={folder}/logback.xml"))
            .args(["-Djdk.attach.allowAttachSelf=true", "-Dcassandra-foreground=yes"])
            .args(["-Dcassandra.skip_wait_for_gossip_to_settle=0", "-Dcassandra.ring_delay_ms=1000"])
            .args(["-Dcassandra.superuser_setup_delay_ms=0", "-cp"])
            .arg(jars.join("*"))
            .arg("org.apache.cassandra.service.CassandraDaemon");
        let mut process = Process::spawn(&mut java)?;
        await_port(&mut process, self.address(node)).context("Cassandra did not start")?;
        Ok(process)
    }
}

fn own_ip(node: usize) -> Ipv4Addr {
    Ipv4Addr::new(127, 0, 0, node as u8 + 1)
}

fn jars_folder() -> PathBuf {
    tools::cache().join(format!("cassandra-{}", hex::encode(&Sha256::digest(POM)[..4])))
}

/// Downloads them the first time.
fn jars() -> Result<PathBuf> {
    let (cache, jars) = (tools::cache(), jars_folder());
    fs::create_dir_all(&cache)?;
    let turn = File::create(cache.join("cassandra.lock"))?;
    turn.lock()?;
    if !jars.exists() {
        let draft = tempfile::tempdir_in(&cache)?;
        download(draft.path()).context("cannot download Cassandra")?;
        fs::rename(draft.path().join("jars"), &jars)?;
    }
    Ok(jars)
}

fn download(folder: &Path) -> Result<String> {
    fs::write(folder.join("pom.xml"), POM)?;
    let goal =
        ["-B", "-q", "dependency:copy-dependencies", "-DincludeScope=runtime", "-DoutputDirectory=jars"];
    tools::run(tools::command("mvn")?.args(goal).current_dir(folder))
}
