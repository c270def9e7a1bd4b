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
use tokio_util::task::AbortOnDropHandle;

use super::{StoreUrl, schema};
use crate::{BoxError, OpenError};

/// Longer than the servers' own timeouts, whose answers say more.
const REQUEST_TIMEOUT: Duration = Duration::from_secs(6);
/// The driver has no limit of its own on opening a session, or on choosing its keyspace.
const OPEN_WITHIN: Duration = Duration::from_secs(30);

/// A session, and what [`schema::check`] says of its keyspace.
pub(super) async fn checked(
    url: &StoreUrl,
) -> Result<(Session, Result<schema::Schema, OpenError>), OpenError> {
    let (owned, late) = (url.clone(), format!("no answer within {OPEN_WITHIN:?}"));
    let opening = tokio::time::timeout(OPEN_WITHIN, async move {
        let session = session(&owned).await?;
        let version = schema::check(&session, &owned).await;
        Ok((session, version))
    });
    // The driver never answers a request that is sent just as another thread finds its connection dead. In a task, a
    // handshake takes turns with its connection on one thread.
    let opened = AbortOnDropHandle::new(tokio::spawn(opening)).await;
    opened
        .map_err(|error| OpenError::unavailable(url, error))?
        .map_err(|_| OpenError::unavailable(url, late))?
}

async fn session(url: &StoreUrl) -> Result<Session, OpenError> {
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

#[cfg(test)]
mod tests {
    use std::error::Error;

    use super::*;

    #[tokio::test(flavor = "multi_thread", worker_threads = 2)]
    async fn a_server_that_hangs_up_at_once_is_never_waited_for() {
        let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("scylla://{}/firn", listener.local_addr().unwrap()).parse().unwrap();
        std::thread::spawn(move || listener.incoming().for_each(drop));
        // It is a race, so one try shows little.
        for _ in 0..5000 {
            let Err(error) = checked(&url).await else { panic!("a session was opened") };
            let cause = error.source().unwrap().to_string();
            assert!(!cause.contains("no answer within"), "{cause}");
        }
    }
}
