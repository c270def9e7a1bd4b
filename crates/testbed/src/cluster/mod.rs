//! The cluster as local processes, behind nginx with the shipped configuration. Every part keeps its port and its
//! folder when it is restarted.

mod gateway;
mod replica;

use std::ops::Deref;
use std::process::Command;

use anyhow::Result;
use tempfile::TempDir;

pub use gateway::{Gateway, Upstreams};
pub use replica::Replica;

use crate::Api;
use crate::servers::free_port;

/// The store must be migrated.
#[derive(Clone)]
pub struct Plan {
    pub store: String,
    pub broker: String,
    pub id_gens: usize,
    pub redirects: usize,
    pub analytics: usize,
    /// The gateway's.
    pub port: u16,
    pub admin_key: String,
    /// For every replica. They override the plan's own.
    pub variables: Vec<(String, String)>,
    /// Finds a program by name, such as [`crate::release_program`].
    pub program: fn(&str) -> Result<Command>,
}

/// It derefs to an [`Api`] that goes through the gateway, with the admin key.
pub struct Cluster {
    api: Api,
    pub gateway: Gateway,
    pub id_gens: Vec<Replica>,
    pub redirects: Vec<Replica>,
    pub analytics: Vec<Replica>,
    /// Shared, as a volume is on one host, so a replica adopts the journal of one that died.
    _data: TempDir,
}

impl Plan {
    /// 2 id-gen, 3 redirect and 2 analytics.
    pub fn new(store: String, broker: String) -> Self {
        Self {
            store,
            broker,
            id_gens: 2,
            redirects: 3,
            analytics: 2,
            port: free_port(),
            admin_key: crate::random_key(),
            variables: Vec::new(),
            program: |name| Ok(crate::program(name)),
        }
    }

    pub fn replicas(self, id_gens: usize, redirects: usize, analytics: usize) -> Self {
        Self { id_gens, redirects, analytics, ..self }
    }

    pub fn variable(mut self, name: &str, value: &str) -> Self {
        self.variables.push((name.into(), value.into()));
        self
    }

    pub fn start(self) -> Result<Cluster> {
        let mut cluster = self.spawn()?;
        cluster.replicas().try_for_each(Replica::await_ready)?;
        Ok(cluster)
    }

    /// Does not wait for the replicas to be ready.
    pub fn spawn(self) -> Result<Cluster> {
        let data = tempfile::tempdir()?;
        let spawn = |name, count| -> Result<Vec<_>> {
            (0..count).map(|_| Replica::spawn(name, &self, data.path())).collect()
        };
        let id_gens = spawn("firn-id-gen", self.id_gens)?;
        let redirects = spawn("firn-redirect", self.redirects)?;
        let analytics = spawn("firn-analytics", self.analytics)?;
        let ports = |replicas: &[Replica]| replicas.iter().map(Replica::port).collect();
        let upstreams =
            Upstreams { id_gen: ports(&id_gens), redirect: ports(&redirects), analytics: ports(&analytics) };
        let gateway = Gateway::start(self.port, &upstreams)?;
        let api = Api::new(&self.public_url(), &self.admin_key);
        Ok(Cluster { api, gateway, id_gens, redirects, analytics, _data: data })
    }

    fn public_url(&self) -> String {
        format!("http://127.0.0.1:{}", self.port)
    }
}

impl Cluster {
    pub fn replicas(&mut self) -> impl Iterator<Item = &mut Replica> {
        self.id_gens.iter_mut().chain(&mut self.redirects).chain(&mut self.analytics)
    }
}

impl Deref for Cluster {
    type Target = Api;
    fn deref(&self) -> &Api {
        &self.api
    }
}
