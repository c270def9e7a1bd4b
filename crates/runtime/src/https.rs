//! The settings that turn HTTPS on, and the certificates that they lead to.

use std::net::SocketAddr;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;
use firn_directory::PublicUrl;
use firn_tls::{Acme, AuthoritySettings, CertificateFiles, Certificates};
use url::Url;

use crate::Context;
use crate::settings::{ServerSettings, address};

/// Where `--listen` points with `--https`, unless it is given.
pub const PUBLIC_HTTP: &str = "[::]:80";

#[derive(Clone, clap::Args)]
#[command(next_help_heading = "HTTPS")]
#[non_exhaustive]
pub struct HttpsSettings {
    /// Serve https://NAME on ports 80 and 443, with a certificate for it and for each domain. This accepts the
    /// certificate authority's terms of service
    #[arg(long, value_name = "NAME", value_parser = site)]
    pub https: Option<PublicUrl>,

    /// Where to serve HTTPS
    #[arg(long, value_name = "ADDRESS", default_value = "[::]:443", value_parser = address)]
    pub https_listen: SocketAddr,

    /// The certificate authority
    #[arg(long, value_name = "URL", default_value = "https://acme-v02.api.letsencrypt.org/directory")]
    pub acme_directory: Url,

    /// The root certificate of a private authority's own server, as PEM [default: the system's]
    #[arg(long, value_name = "FILE")]
    pub acme_ca: Option<PathBuf>,

    /// The contact for a new account with the authority
    #[arg(long, value_name = "ADDRESS")]
    pub acme_email: Option<String>,

    /// A certificate and its chain, as PEM, in place of the authority. It is read again when it changes
    #[arg(long, value_name = "FILE")]
    pub tls_cert: Option<PathBuf>,

    /// The private key of --tls-cert, as PEM
    #[arg(long, value_name = "FILE")]
    pub tls_key: Option<PathBuf>,
}

/// Handlers find it among the application's data, if HTTPS is on.
#[derive(Clone)]
pub struct Https {
    pub certificates: Arc<Certificates>,
    /// `None` if the certificate comes from files.
    pub acme: Option<Arc<Acme>>,
}

impl HttpsSettings {
    pub fn is_on(&self) -> bool {
        self.https.is_some() || self.tls_cert.is_some()
    }

    /// What is wrong between these settings and the server's.
    pub fn problems(&self, server: &ServerSettings) -> Vec<String> {
        let url = server.public_url.as_ref().or(self.https.as_ref());
        let by_authority = self.https.as_ref().filter(|_| self.tls_cert.is_none());
        let problems = [
            (
                self.tls_cert.is_some() != self.tls_key.is_some(),
                "--tls-cert and --tls-key: give both, or neither",
            ),
            (
                self.is_on()
                    && url.is_some_and(|url| !url.origin().starts_with("https:") || !url.path().is_empty()),
                "--public-url (FIRN_PUBLIC_URL): with HTTPS on, it must begin with https:// and have no path",
            ),
            (
                self.https.as_ref().zip(url).is_some_and(|(site, url)| site.host() != url.host()),
                "--public-url (FIRN_PUBLIC_URL): it names another host than --https; leave it out",
            ),
            (
                by_authority
                    .is_some_and(|site| !matches!(url::Host::parse(site.host()), Ok(url::Host::Domain(_)))),
                "--https (FIRN_HTTPS): a certificate is ordered for a name, not for an address; or give --tls-cert",
            ),
        ];
        problems.into_iter().filter(|(is_wrong, _)| *is_wrong).map(|(_, problem)| problem.into()).collect()
    }

    /// `listening` is the HTTPS port's address.
    pub(crate) fn public_url(&self, listening: SocketAddr) -> Result<PublicUrl> {
        let by_address = || site(PublicUrl::from(listening).authority()).map_err(anyhow::Error::msg);
        self.https.clone().map_or_else(by_address, Ok)
    }

    /// It waits for no authority. Orders begin when the server answers, with [`Https::begin_ordering`].
    pub(crate) async fn open(&self, context: &Context) -> Result<Https> {
        let certificates = Certificates::new(context.directory.clone());
        if let Some((chain, key)) = self.tls_cert.clone().zip(self.tls_key.clone()) {
            let files = CertificateFiles::open(chain, key, certificates.clone()).await?;
            context
                .tasks
                .spawn_until_stop("watching --tls-cert", async move { match files.follow().await {} });
            return Ok(Https { certificates, acme: None });
        }
        let authority = AuthoritySettings {
            directory: self.acme_directory.clone(),
            roots: self.acme_ca.clone(),
            email: self.acme_email.clone(),
        };
        let acme = Acme::open(authority, context.store.registry.clone(), certificates.clone()).await?;
        Ok(Https { certificates, acme: Some(acme) })
    }
}

impl Https {
    pub(crate) fn begin_ordering(&self, context: &Context) {
        if let Some(acme) = self.acme.clone() {
            context
                .tasks
                .spawn_until_stop("keeping the certificates", async move { match acme.keep().await {} });
        }
    }
}

/// Forgives a pasted `https://` and final slash.
fn site(text: &str) -> Result<PublicUrl, &'static str> {
    let name = text.trim().trim_start_matches("https://");
    let is_name =
        |url: &PublicUrl| url.path().is_empty() && url.host().parse::<firn_core::domain::HostName>().is_ok();
    format!("https://{name}")
        .parse()
        .ok()
        .filter(is_name)
        .ok_or("expected a host name such as go.example.com")
}
