//! Opens a session, with the password and TLS that the address asks for.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::{ClientConfig, RootCertStore};
use rustls_platform_verifier::BuilderVerifierExt;
use scylla::client::execution_profile::ExecutionProfile;
use scylla::client::session::Session;
use scylla::client::session_builder::SessionBuilder;
use scylla::policies::host_filter::DcHostFilter;
use scylla::policies::load_balancing::DefaultPolicy;
use scylla::statement::Consistency;

use super::StoreUrl;
use crate::{BoxError, OpenError};

/// Longer than the servers' own timeouts, whose answers say more.
const REQUEST_TIMEOUT: Duration = Duration::from_secs(6);

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Nodes {
    /// Those of the datacenter that the address names, if it names one.
    Own,
    All,
}

pub(super) async fn session(url: &StoreUrl, nodes: Nodes) -> Result<Session, OpenError> {
    let mut balancing = DefaultPolicy::builder();
    if let Some(datacenter) = &url.datacenter {
        balancing = balancing.prefer_datacenter(datacenter.clone());
    }
    let profile = ExecutionProfile::builder()
        // For the schema. Every other statement has a reach of its own.
        .consistency(Consistency::LocalQuorum)
        .request_timeout(Some(REQUEST_TIMEOUT))
        .load_balancing_policy(balancing.build())
        .build();
    let mut builder = SessionBuilder::new()
        .known_nodes(&url.hosts)
        // A node that has gone silent is given up half a minute after the next of these.
        .keepalive_interval(Duration::from_secs(5))
        .keyspaces_to_fetch([&url.keyspace])
        .default_execution_profile_handle(profile.into_handle());
    if let Some(datacenter) = url.datacenter.clone().filter(|_| nodes == Nodes::Own) {
        builder = builder.host_filter(Arc::new(DcHostFilter::new(datacenter)));
    }
    if let Some((user, password)) = &url.login {
        builder = builder.user(user, password);
    }
    if url.tls {
        builder = builder
            .tls_context(Some(Arc::new(tls(url).map_err(|error| OpenError::unavailable(url, error))?)));
    }
    builder.build().await.map_err(|error| OpenError::unavailable(url, error))
}

fn tls(url: &StoreUrl) -> Result<ClientConfig, BoxError> {
    let provider = Arc::new(rustls::crypto::aws_lc_rs::default_provider());
    let builder = ClientConfig::builder_with_provider(provider).with_safe_default_protocol_versions()?;
    let unreadable = |what, path: &Path, error| format!("cannot read {what} in {}: {error}", path.display());
    let certificates = |path: &Path| {
        let all = CertificateDer::pem_file_iter(path).and_then(Iterator::collect::<Result<Vec<_>, _>>);
        all.map_err(|error| unreadable("the certificates", path, error))
    };
    let builder = match &url.ca {
        Some(path) => {
            let mut roots = RootCertStore::empty();
            certificates(path)?.into_iter().try_for_each(|certificate| roots.add(certificate))?;
            builder.with_root_certificates(roots)
        }
        None => builder.with_platform_verifier()?,
    };
    let Some(path) = &url.identity else { return Ok(builder.with_no_client_auth()) };
    let key =
        PrivateKeyDer::from_pem_file(path).map_err(|error| unreadable("the private key", path, error))?;
    let config = builder.with_client_auth_cert(certificates(path)?, key);
    Ok(config.map_err(|error| format!("cannot use the identity in {}: {error}", path.display()))?)
}
