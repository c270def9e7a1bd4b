//! The certificates that a server presents. They come from an ACME authority, one for each domain, or from two files.
//!
//! A handshake only reads what is in memory. So a visitor can never cause an order: only registering a domain does.

mod acme;
mod certificate;
mod files;
mod metrics;

use std::collections::HashMap;
use std::fmt;
use std::sync::Arc;

use firn_core::UnixMillis;
use firn_core::domain::shared_by;
use firn_directory::Directory;
use parking_lot::RwLock;
use rustls::server::{ClientHello, ResolvesServerCert};
use rustls::sign::CertifiedKey;
use serde::Serialize;
use utoipa::ToSchema;

pub use self::acme::{Acme, AuthoritySettings, RetryError};
use self::certificate::Certificate;
pub use self::files::CertificateFiles;

pub struct Certificates {
    directory: Arc<Directory>,
    held: RwLock<Held>,
}

#[derive(Default)]
struct Held {
    /// From files. It is presented whatever name is asked for.
    for_all: Option<Certificate>,
    by_name: HashMap<String, Certificate>,
    /// Why the last order for a name failed.
    failures: HashMap<String, String>,
}

#[derive(Debug, Serialize, ToSchema)]
#[schema(as = Certificate)]
pub struct Status {
    pub state: State,
    #[schema(required)]
    pub expires_at: Option<UnixMillis>,
    /// What is wrong, for people. A valid certificate has one while its renewal fails.
    #[schema(required)]
    pub detail: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, ToSchema)]
#[serde(rename_all = "lowercase")]
#[schema(as = CertificateState)]
pub enum State {
    Valid,
    Pending,
    Failed,
}

impl Certificates {
    /// It holds none until an [`Acme`] or [`CertificateFiles`] fills it.
    pub fn new(directory: Arc<Directory>) -> Arc<Self> {
        let certificates = Arc::new(Self { directory, held: RwLock::default() });
        metrics::report(&certificates);
        certificates
    }

    pub fn server_config(self: &Arc<Self>) -> Result<rustls::ServerConfig, rustls::Error> {
        let mut config =
            rustls::ServerConfig::builder_with_provider(rustls::crypto::aws_lc_rs::default_provider().into())
                .with_safe_default_protocol_versions()?
                .with_no_client_auth()
                .with_cert_resolver(self.clone());
        // A returning visitor skips the signature, and the server keeps nothing about them.
        config.ticketer = rustls::crypto::aws_lc_rs::Ticketer::new()?;
        config.send_tls13_tickets = 1;
        Ok(config)
    }

    /// `None` for a name that needs no certificate.
    pub fn status(&self, name: &str) -> Option<Status> {
        let held = self.held.read();
        let detail = held.failures.get(name).cloned();
        let status = match held.for_name(name) {
            None if detail.is_none() => Status { state: State::Pending, expires_at: None, detail },
            None => Status { state: State::Failed, expires_at: None, detail },
            Some(certificate) => {
                let expires_at = Some(certificate.expires_at);
                match certificate.fault_for(name) {
                    Some(fault) => {
                        Status { state: State::Failed, expires_at, detail: detail.or(Some(fault)) }
                    }
                    None => Status { state: State::Valid, expires_at, detail },
                }
            }
        };
        self.is_wanted(name).then_some(status)
    }

    /// The public URL's host comes first.
    fn wanted(&self) -> Vec<String> {
        let (snapshot, own) = (self.directory.snapshot(), self.directory.public_url().host());
        let others = snapshot.domains.keys().map(|name| name.as_str());
        let others = others.filter(|&name| name != own && self.is_wanted(name));
        [own].into_iter().chain(others).map(Into::into).collect()
    }

    fn is_wanted(&self, name: &str) -> bool {
        name == self.directory.public_url().host()
            || shared_by(name).is_none() && self.directory.snapshot().registered(name).is_some()
    }
}

impl Held {
    fn for_name(&self, name: &str) -> Option<&Certificate> {
        self.for_all.as_ref().or_else(|| self.by_name.get(name))
    }
}

impl ResolvesServerCert for Certificates {
    fn resolve(&self, hello: ClientHello<'_>) -> Option<Arc<CertifiedKey>> {
        let name = hello.server_name().unwrap_or_else(|| self.directory.public_url().host());
        Some(self.held.read().for_name(name.trim_end_matches('.'))?.key.clone())
    }
}

impl fmt::Debug for Certificates {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Certificates").finish_non_exhaustive()
    }
}
