//! What the tests with each marker need of this machine.

use anyhow::{Result, ensure};
use firn_testbed::servers::{Cassandra, RabbitMq, tools};

use Need::*;

pub const IN_CLUSTER: &str = "in_cluster";

pub const MARKERS: &[(&str, &[Need])] = &[
    ("on_cql", &[Cql]),
    ("on_amqp", &[Amqp]),
    ("on_etcd", &[Etcd]),
    (IN_CLUSTER, &[Cql, Amqp, Program("nginx"), Program("openssl")]),
    ("in_browser", &[Program("node"), Chromium, NodeModules]),
    ("in_python", &[Program("schemathesis")]),
    ("with_nginx", &[Program("nginx")]),
    ("with_own_cassandra", &[OwnCassandra, Program("openssl")]),
    ("with_own_rabbitmq", &[OwnRabbitMq, Program("openssl")]),
    ("with_compose", &[Program("docker-compose")]),
    (
        "with_kubernetes",
        &[
            Program("kube-apiserver"),
            Program("kubectl"),
            Program("helm"),
            Program("etcd"),
            Program("openssl"),
        ],
    ),
    ("with_helm", &[Program("helm")]),
    ("with_traefik", &[Program("traefik")]),
    ("with_caddy", &[Program("caddy")]),
    (
        "with_pebble",
        &[Program("pebble"), Program("pebble-challtestsrv"), Program("openssl"), Program("curl")],
    ),
    ("with_openssl", &[Program("openssl")]),
    ("with_systemd", &[Program("systemd-analyze")]),
    ("with_python_clients", &[PythonClients]),
    ("with_buf", &[Program("buf")]),
    ("with_promtool", &[Program("promtool")]),
];

#[derive(Clone, Copy, PartialEq)]
pub enum Need {
    // A shared server, which a variable may name.
    Cql,
    Amqp,
    Etcd,
    // The test starts a server itself.
    OwnCassandra,
    OwnRabbitMq,
    Program(&'static str),
    Chromium,
    NodeModules,
    PythonClients,
}

impl Need {
    /// The error says how to get what is missing.
    pub fn check(self) -> Result<()> {
        match self {
            Cql if is_given("FIRN_TEST_CQL") => Ok(()),
            Amqp if is_given("FIRN_TEST_AMQP") => Ok(()),
            Etcd if is_given("FIRN_TEST_ETCD") => Ok(()),
            Cql | OwnCassandra => Cassandra::check(),
            Amqp | OwnRabbitMq => RabbitMq::check(),
            Etcd => Program("etcd").check(),
            Program(name) => tools::find(name).map(drop),
            PythonClients => {
                let imported = tools::run(
                    tools::python().args(["-c", "import mcp, pyourls3, standardwebhooks, yourls"]),
                );
                ensure!(
                    imported.is_ok(),
                    "Python lacks the clients: `pip install yourls pyourls3 standardwebhooks 'mcp<2'`"
                );
                Ok(())
            }
            Chromium if is_given("FIRN_TEST_CHROMIUM") => Ok(()),
            Chromium => {
                let found = ["chromium", "chromium-browser", "google-chrome"]
                    .iter()
                    .any(|name| tools::find(name).is_ok());
                ensure!(found, "chromium is not on PATH: get it with `apt install chromium`");
                Ok(())
            }
            NodeModules => {
                let modules = firn_testbed::workspace_root().join("crates/dashboard/node_modules");
                ensure!(
                    modules.exists(),
                    "the browser's driver is missing: run `npm ci` in crates/dashboard"
                );
                Ok(())
            }
        }
    }
}

pub fn is_given(variable: &str) -> bool {
    std::env::var_os(variable).is_some_and(|value| !value.is_empty())
}
