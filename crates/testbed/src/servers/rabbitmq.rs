//! RabbitMQ, and a test's own queues on it.

use std::fs;
use std::net::{Ipv4Addr, SocketAddr};
use std::process::Command;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use lapin::options::{ExchangeDeleteOptions, QueueDeleteOptions};
use lapin::uri::AMQPUri;
use lapin::{BasicProperties, Channel, Connection, ConnectionProperties};
use tempfile::TempDir;

use super::{Certificate, Relay, await_port, free_port, loopback, tools};
use crate::{Process, Signal};

/// The secret that the nodes of a cluster share.
const COOKIE: &str = ".erlang.cookie";

pub struct RabbitMq {
    server: Option<Process>,
    /// Erlang's name service, and its port. Left to start by itself, it would outlive the server.
    epmd: Arc<(Process, u16)>,
    /// Its place in its cluster, from 0. It listens on 127.0.0.`number + 1`.
    number: u8,
    scheme: &'static str,
    port: u16,
    distribution_port: u16,
    folder: TempDir,
}

impl RabbitMq {
    /// Says what this machine lacks, if anything.
    pub fn check() -> Result<()> {
        tools::find("rabbitmq-server").and(tools::find("epmd")).map(drop)
    }

    pub fn start() -> Result<Self> {
        Self::start_with("amqp", None, |address| format!("listeners.tcp.1 = {address}"))
    }

    /// The nodes of one broker.
    pub fn cluster(nodes: u8) -> Result<Vec<Self>> {
        let mut cluster = vec![Self::start()?];
        for _ in 1..nodes {
            let node =
                Self::start_with("amqp", cluster.last(), |address| format!("listeners.tcp.1 = {address}"))?;
            for step in ["stop_app", "join_cluster firn0@localhost", "start_app"] {
                tools::run(node.command("rabbitmqctl")?.args(step.split(' ')))?;
            }
            cluster.push(node);
        }
        Ok(cluster)
    }

    pub fn address(&self) -> SocketAddr {
        (Ipv4Addr::new(127, 0, 0, self.number + 1), self.port).into()
    }

    /// It takes only TLS.
    pub fn secured(certificate: &Certificate) -> Result<Self> {
        let file = certificate.server().display().to_string();
        Self::start_with("amqps", None, |address| {
            format!(
                "listeners.tcp = none\nlisteners.ssl.1 = {address}\n\
                 ssl_options.certfile = {file}\nssl_options.keyfile = {file}\nssl_options.verify = verify_none"
            )
        })
    }

    /// With `previous`, it is the next node that can join that one's cluster.
    fn start_with(
        scheme: &'static str,
        previous: Option<&Self>,
        listeners: impl Fn(SocketAddr) -> String,
    ) -> Result<Self> {
        Self::check()?;
        let folder = tempfile::tempdir()?;
        let (epmd, number) = match previous {
            Some(previous) => {
                fs::copy(previous.folder.path().join(COOKIE), folder.path().join(COOKIE))?;
                (previous.epmd.clone(), previous.number + 1)
            }
            None => {
                let port = free_port();
                let arguments = ["-address", "127.0.0.1", "-port", &port.to_string()];
                let mut epmd = Process::spawn(tools::command("epmd")?.args(arguments))?;
                await_port(&mut epmd, loopback(port))?;
                (Arc::new((epmd, port)), 0)
            }
        };
        let (port, distribution_port) = (free_port(), free_port());
        let mut broker = Self { server: None, epmd, number, scheme, port, distribution_port, folder };
        let settings = "distribution.listener.interface = 127.0.0.1\nlog.console = true\nlog.file = false";
        fs::write(
            broker.folder.path().join("rabbitmq.conf"),
            format!("{}\n{settings}\n", listeners(broker.address())),
        )?;
        fs::write(broker.folder.path().join("plugins"), "[].")?;
        broker.restart()?;
        Ok(broker)
    }

    /// The value of `FIRN_TEST_AMQP`, or of `--broker`.
    pub fn url(&self) -> String {
        format!("{}://guest:guest@{}", self.scheme, self.address())
    }

    /// RabbitMQ writes down a new quorum queue's name up to half a second after it has confirmed the queue. Killed
    /// before that, it comes back with a queue that never elects a leader, which no client can mend.
    pub fn await_queues_saved(&self) {
        std::thread::sleep(Duration::from_secs(3));
    }

    /// `kill -9`.
    pub fn kill(&mut self) {
        self.server = None;
    }

    pub fn signal(&mut self, signal: Signal) {
        if let Some(server) = &mut self.server {
            server.signal(signal);
        }
    }

    pub fn await_exit(&mut self) -> Result<()> {
        self.server.as_mut().map(Process::await_exit).transpose().map(drop)
    }

    /// Kills the server if it still runs, and starts it again on the same data and port.
    pub fn restart(&mut self) -> Result<()> {
        self.kill();
        // With this the script becomes the server, instead of its parent.
        let mut server =
            Process::spawn(self.command("rabbitmq-server")?.env("RUNNING_UNDER_SYSTEMD", "true"))?;
        await_port(&mut server, self.address()).context("RabbitMQ did not start")?;
        self.server = Some(server);
        Ok(())
    }

    /// While the alarm is raised, the broker reads nothing from a connection that publishes.
    pub fn set_memory_alarm(&self, raised: bool) -> Result<()> {
        let watermark = ["set_vm_memory_high_watermark", if raised { "0" } else { "0.6" }];
        tools::run(self.command("rabbitmqctl")?.args(watermark)).map(drop)
    }

    fn command(&self, name: &str) -> Result<Command> {
        let (mut command, folder) = (tools::command(name)?, self.folder.path());
        command
            .current_dir(folder)
            .env("HOME", folder)
            .env("RABBITMQ_CONFIG_FILE", folder.join("rabbitmq.conf"))
            .env("RABBITMQ_ENABLED_PLUGINS_FILE", folder.join("plugins"))
            .env("RABBITMQ_MNESIA_BASE", folder.join("data"))
            .env("RABBITMQ_LOG_BASE", folder)
            .env("RABBITMQ_NODENAME", format!("firn{}@localhost", self.number))
            .env("RABBITMQ_DIST_PORT", self.distribution_port.to_string())
            .env("ERL_EPMD_PORT", self.epmd.1.to_string())
            .env("ERL_EPMD_ADDRESS", "127.0.0.1")
            // One scheduler, which does not spin while it waits.
            .env("RABBITMQ_SERVER_ADDITIONAL_ERL_ARGS", "+S 1:1 +sbwt none +sbwtdcpu none +sbwtdio none");
        Ok(command)
    }
}

/// Queues that are nobody else's, and are deleted with it.
pub struct TestBroker {
    server: String,
    prefix: String,
}

impl TestBroker {
    /// On the broker that `FIRN_TEST_AMQP` names.
    pub fn shared() -> Self {
        Self::on(std::env::var("FIRN_TEST_AMQP").expect("FIRN_TEST_AMQP names a RabbitMQ, as amqp://…"))
    }

    pub fn on(server: String) -> Self {
        Self { server, prefix: crate::unique("test") }
    }

    /// The value of `--broker`.
    pub fn url(&self) -> String {
        format!("{}?prefix={}", self.server, self.prefix)
    }

    /// A relay, and the value of `--broker` that leads through it.
    pub fn relayed(&self) -> Result<(Relay, String)> {
        let authority = self.server.parse::<AMQPUri>().map_err(anyhow::Error::msg)?.authority;
        let relay = Relay::to(&format!("{}:{}", authority.host, authority.port))?;
        let (address, mut url): (SocketAddr, reqwest::Url) = (relay.hosts().parse()?, self.url().parse()?);
        url.set_ip_host(address.ip()).and(url.set_port(Some(address.port()))).unwrap();
        Ok((relay, url.into()))
    }

    /// Sends any bytes at all to the `clicks` queue, or to the `changes` exchange.
    pub async fn inject(&self, place: &str, body: &[u8]) -> Result<()> {
        let name = format!("{}.{place}", self.prefix);
        let (exchange, key) = if place == "changes" { (&*name, "") } else { ("", &*name) };
        let (_connection, channel) = self.open().await?;
        channel.confirm_select(Default::default()).await?;
        let properties = BasicProperties::default();
        channel
            .basic_publish(exchange.into(), key.into(), Default::default(), body, properties)
            .await?
            .await?;
        Ok(())
    }

    pub async fn delete(&self) -> Result<()> {
        let (connection, channel) = self.open().await?;
        let name = |ending| format!("{}.{ending}", self.prefix).into();
        for queue in ["clicks", "clicks.dead"] {
            channel.queue_delete(name(queue), QueueDeleteOptions::default()).await?;
        }
        channel.exchange_delete(name("changes"), ExchangeDeleteOptions::default()).await?;
        Ok(connection.close(200, "done".into()).await?)
    }

    async fn open(&self) -> Result<(Connection, Channel)> {
        let connection = Connection::connect(&self.server, ConnectionProperties::default()).await?;
        let channel = connection.create_channel().await?;
        Ok((connection, channel))
    }
}

impl Drop for TestBroker {
    fn drop(&mut self) {
        // On a thread of its own, since a runtime cannot be blocked on from inside another. The broker may be gone.
        let _ = std::thread::scope(|scope| {
            scope.spawn(|| tokio::runtime::Runtime::new().unwrap().block_on(self.delete())).join()
        });
    }
}
