//! A chain and its key. Holding a `Certificate` proves that the two belong together.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use firn_core::UnixMillis;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName};
use rustls::server::ParsedCertificate;
use rustls::sign::CertifiedKey;

#[derive(Clone)]
pub(crate) struct Certificate {
    pub key: Arc<CertifiedKey>,
    pub starts_at: UnixMillis,
    pub expires_at: UnixMillis,
}

impl Certificate {
    pub fn from_pem(chain: &[u8], key: &[u8]) -> Result<Self> {
        let chain: Vec<_> = CertificateDer::pem_slice_iter(chain)
            .collect::<Result<_, _>>()
            .context("the certificate's PEM is damaged")?;
        let leaf = chain.first().context("there is no certificate in PEM form")?;
        let (_, parsed) = x509_parser::parse_x509_certificate(leaf).context("the certificate is damaged")?;
        let [starts_at, expires_at] = [parsed.validity().not_before, parsed.validity().not_after]
            .map(|time| UnixMillis(time.timestamp() * 1000));
        let key = PrivateKeyDer::from_pem_slice(key)
            .map_err(|_| anyhow!("there is no private key in PEM form, without a passphrase"))?;
        let key = CertifiedKey::from_der(chain, key, &rustls::crypto::aws_lc_rs::default_provider())
            .context("the key does not fit the certificate")?;
        Ok(Self { key: Arc::new(key), starts_at, expires_at })
    }

    pub fn leaf(&self) -> &CertificateDer<'static> {
        &self.key.cert[0]
    }

    pub fn lifetime(&self) -> Duration {
        Duration::from_millis(self.expires_at.0.saturating_sub(self.starts_at.0).max(1).unsigned_abs())
    }

    /// Why a browser that asks for `name` would refuse it, as far as the server can tell.
    pub fn fault_for(&self, name: &str) -> Option<String> {
        let covers = || {
            let name = ServerName::try_from(name.trim_matches(['[', ']'])).ok()?;
            rustls::client::verify_server_name(&ParsedCertificate::try_from(self.leaf()).ok()?, &name).ok()
        };
        if self.expires_at <= UnixMillis::now() {
            return Some(format!("The certificate expired at {}.", self.expires_at));
        }
        covers().is_none().then(|| format!("The certificate of --tls-cert does not name {name}."))
    }
}
