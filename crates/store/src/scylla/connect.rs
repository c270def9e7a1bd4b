//! Opens a session, with the password and TLS that the address asks for.

use std::sync::Arc;
use std::time::Duration;

use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use rustls::{ClientConfig, RootCertStore};
use rustls_platform_verifier::BuilderVerifierExt;
use scylla::client::execution_profile::ExecutionProfile;
use scylla::client::session::Session;
use scylla::client::session_builder::SessionBuilder;
use scylla::policies::load_balancing::DefaultPolicy;
use scylla::statement::{Consistency, SerialConsistency};

use super::StoreUrl;
use crate::{BoxError, OpenError};

/// Longer than the servers' own timeouts, whose answers say more.
const REQUEST_TIMEOUT: Duration = Duration::from_secs(6);

pub(super) async fn session(url: &StoreUrl) -> Result<Session, OpenError> {
    let mut balancing = DefaultPolicy::builder();
    if let Some(datacenter) = &url.datacenter {
        balancing = balancing.prefer_datacenter(datacenter.clone());
    }
    let profile = ExecutionProfile::builder()
        .consistency(Consistency::LocalQuorum)
        // A code and a worker number are unique across datacenters.
        .serial_consistency(Some(SerialConsistency::Serial))
        .request_timeout(Some(REQUEST_TIMEOUT))
        .load_balancing_policy(balancing.build())
        .build();
    let mut builder = SessionBuilder::new()
        .known_nodes(&url.hosts)
        .keyspaces_to_fetch([&url.keyspace])
        .default_execution_profile_handle(profile.into_handle());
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
    let Some(path) = &url.ca else { return Ok(builder.with_platform_verifier()?.with_no_client_auth()) };
    let unreadable = |error| format!("cannot read the certificates in {}: {error}", path.display());
    let mut roots = RootCertStore::empty();
    for certificate in CertificateDer::pem_file_iter(path).map_err(unreadable)? {
        roots.add(certificate.map_err(unreadable)?)?;
    }
    Ok(builder.with_root_certificates(roots).with_no_client_auth())
}
