//! The one HTTP client for URLs that a caller of the API gave. It connects only to public addresses, uses no proxy,
//! follows no redirect, and has limits on time and size.

mod guard;

use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use bytes::Bytes;
use dns_lookup::{AddrInfoHints, LookupError, LookupErrorKind, SockType};
use ipnet::IpNet;
use reqwest::dns::{Addrs, Name, Resolve, Resolving};
use reqwest::header::RETRY_AFTER;
use url::{Host, Url};

use self::guard::Guard;
pub use self::guard::NotPublic;

pub const ANSWER_WITHIN: Duration = Duration::from_secs(15);
const EXCERPT_BYTES: usize = 500;

#[derive(Clone, Default, clap::Args)]
#[command(next_help_heading = "Calls to other hosts")]
#[non_exhaustive]
pub struct OutboundSettings {
    /// The private addresses or CIDRs that webhooks and checks of destinations may call, with commas between
    #[arg(long, value_name = "CIDRS", value_delimiter = ',', value_parser = network)]
    pub outbound_allow: Vec<IpNet>,
}

fn network(text: &str) -> Result<IpNet, &'static str> {
    let text = text.trim();
    text.parse()
        .or_else(|_| text.parse::<IpAddr>().map(IpNet::from))
        .map_err(|_| "expected an address or a CIDR, such as 10.0.0.0/8")
}

#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum OutboundError {
    #[error("expected an http or https URL")]
    NotHttp,
    #[error(transparent)]
    NotPublic(#[from] NotPublic),
    #[error("no answer came within {} seconds", ANSWER_WITHIN.as_secs())]
    TimedOut,
    #[error(transparent)]
    NoSuchHost(#[from] NoSuchHost),
    /// It never holds the URL, which may be a secret.
    #[error("{0}")]
    Failed(String),
}

/// The name servers said so. One that cannot be reached is another error.
#[derive(Debug, thiserror::Error)]
#[error("its host name does not exist")]
pub struct NoSuchHost;

pub struct Answer {
    pub status: u16,
    pub retry_after: Option<Duration>,
    /// The beginning of the body.
    pub excerpt: String,
}

pub struct Outbound {
    resolver: GuardedResolver,
    /// For http and for https, so that plain HTTP works on a machine that has no certificates.
    clients: [OnceLock<reqwest::Client>; 2],
}

impl Outbound {
    pub fn new(settings: &OutboundSettings) -> Self {
        Self::with_resolver(settings, SystemResolver)
    }

    fn with_resolver(settings: &OutboundSettings, names: impl Resolve + 'static) -> Self {
        let guard = Guard(settings.outbound_allow.as_slice().into());
        Self { resolver: GuardedResolver { guard, names: Arc::new(names) }, clients: Default::default() }
    }

    /// What can be told without a connection. A name is judged by its addresses, each time that it is called.
    pub fn check(&self, url: &Url) -> Result<(), OutboundError> {
        let guard = &self.resolver.guard;
        // The client asks no resolver about a host that is an address.
        match url.host().filter(|_| matches!(url.scheme(), "http" | "https")).ok_or(OutboundError::NotHttp)? {
            Host::Ipv4(address) => Ok(guard.check(address.into())?),
            Host::Ipv6(address) => Ok(guard.check(address.into())?),
            Host::Domain("localhost") => Ok(guard.check(Ipv4Addr::LOCALHOST.into())?),
            Host::Domain(_) => Ok(()),
        }
    }

    pub async fn post(
        &self,
        url: &Url,
        headers: &[(&str, &str)],
        body: Bytes,
    ) -> Result<Answer, OutboundError> {
        self.check(url)?;
        let request = self.client(url.scheme() == "https")?.post(url.clone()).body(body);
        let request = headers.iter().fold(request, |request, (name, value)| request.header(*name, *value));
        let mut response = request.send().await?;
        let seconds = response.headers().get(RETRY_AFTER).and_then(|value| value.to_str().ok()?.parse().ok());
        let mut start = Vec::new();
        while start.len() < EXCERPT_BYTES
            && let Ok(Some(piece)) = response.chunk().await
        {
            start.extend(piece.iter().take(EXCERPT_BYTES - start.len()));
        }
        Ok(Answer {
            status: response.status().as_u16(),
            retry_after: seconds.map(Duration::from_secs),
            excerpt: String::from_utf8_lossy(&start).into(),
        })
    }

    /// The status of a GET, whose body is not read. Some servers answer HEAD with 404 for a page that they have.
    pub async fn status_of(&self, url: &Url) -> Result<u16, OutboundError> {
        self.check(url)?;
        Ok(self.client(url.scheme() == "https")?.get(url.clone()).send().await?.status().as_u16())
    }

    fn client(&self, is_secure: bool) -> Result<&reqwest::Client, OutboundError> {
        let slot = &self.clients[usize::from(is_secure)];
        if let Some(client) = slot.get() {
            return Ok(client);
        }
        let builder = reqwest::Client::builder()
            .dns_resolver(Arc::new(self.resolver.clone()))
            .no_proxy()
            .redirect(reqwest::redirect::Policy::none())
            .timeout(ANSWER_WITHIN)
            // Shorter than most servers keep an idle connection, so that a request seldom meets one that is closing.
            .pool_idle_timeout(Duration::from_secs(4))
            .user_agent(concat!("Firn/", env!("CARGO_PKG_VERSION")));
        let client = if is_secure { builder } else { builder.tls_certs_only([]) }.build()?;
        Ok(slot.get_or_init(|| client))
    }
}

impl From<reqwest::Error> for OutboundError {
    fn from(error: reqwest::Error) -> Self {
        let error = error.without_url();
        let causes = std::iter::successors(Some(&error as &dyn std::error::Error), |cause| cause.source());
        match causes.last().map(|root| (root.downcast_ref::<NotPublic>(), root)) {
            _ if error.is_timeout() => Self::TimedOut,
            Some((Some(refusal), _)) => Self::NotPublic(*refusal),
            Some((None, root)) if root.is::<NoSuchHost>() => NoSuchHost.into(),
            Some((None, root)) => Self::Failed(root.to_string()),
            None => Self::Failed(error.to_string()),
        }
    }
}

struct SystemResolver;

impl Resolve for SystemResolver {
    fn resolve(&self, name: Name) -> Resolving {
        Box::pin(async move {
            // The standard library does not tell a name that is gone from a name server that is down.
            let look_up = move || {
                let hints = AddrInfoHints { socktype: SockType::Stream.into(), ..AddrInfoHints::default() };
                let found = dns_lookup::getaddrinfo(Some(name.as_str()), None, Some(hints))?;
                Ok::<_, LookupError>(Vec::from_iter(found.flatten().map(|found| found.sockaddr)))
            };
            match tokio::task::spawn_blocking(look_up).await? {
                Ok(found) => Ok(Box::new(found.into_iter()) as Addrs),
                Err(error) if matches!(error.kind(), LookupErrorKind::NoName | LookupErrorKind::NoData) => {
                    Err(NoSuchHost.into())
                }
                Err(error) => Err(std::io::Error::from(error).into()),
            }
        })
    }
}

/// The client connects to what this answers, so a name cannot lead elsewhere after it was checked.
#[derive(Clone)]
struct GuardedResolver {
    guard: Guard,
    names: Arc<dyn Resolve>,
}

impl Resolve for GuardedResolver {
    fn resolve(&self, name: Name) -> Resolving {
        let (guard, resolving) = (self.guard.clone(), self.names.resolve(name));
        Box::pin(async move {
            let (open, closed): (Vec<SocketAddr>, Vec<_>) =
                resolving.await?.partition(|found| guard.check(found.ip()).is_ok());
            match closed.first() {
                Some(address) if open.is_empty() => Err(NotPublic(address.ip()).into()),
                _ => Ok(Box::new(open.into_iter()) as Addrs),
            }
        })
    }
}

#[cfg(test)]
mod tests;
