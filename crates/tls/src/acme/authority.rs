//! The conversation with the certificate authority: an account, an order, and advice on when to renew.

use std::ops::Range;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::Context;
use firn_core::UnixMillis;
use firn_core::error::causes;
use firn_store::registry::{Record, Registry};
use instant_acme::{
    Account, AccountCredentials, AuthorizationStatus, CertificateIdentifier, ChallengeType, Error,
    Identifier, NewAccount, NewOrder, Order, OrderStatus, RetryPolicy,
};
use serde::{Deserialize, Serialize};
use url::Url;

use super::record::{Failure, Issued};
use super::transport::Transport;
use crate::certificate::Certificate;

const CALL_WITHIN: Duration = Duration::from_secs(20);
const POLLING: RetryPolicy = RetryPolicy::new().timeout(Duration::from_secs(45));

pub struct AuthoritySettings {
    pub directory: Url,
    /// The roots by which its own server is trusted, in place of the system's.
    pub roots: Option<PathBuf>,
    pub email: Option<String>,
}

pub(super) struct Authority {
    pub url: String,
    contact: Option<String>,
    http: reqwest::Client,
    registry: Registry,
    /// One at a time, or the first orders would each make an account.
    signing_up: tokio::sync::Mutex<()>,
}

#[derive(Serialize, Deserialize)]
struct StoredAccount {
    authority: String,
    credentials: AccountCredentials,
}

impl Record for StoredAccount {
    const KIND: &'static str = "acme_account";
    fn name(&self) -> String {
        self.authority.clone()
    }
}

impl Authority {
    /// It makes no call.
    pub fn new(settings: AuthoritySettings, registry: Registry) -> anyhow::Result<Self> {
        let mut http =
            reqwest::Client::builder().redirect(reqwest::redirect::Policy::none()).timeout(CALL_WITHIN);
        if let Some(path) = settings.roots {
            let unusable =
                || format!("--acme-ca: cannot read {} as certificates in PEM form", path.display());
            let pem = std::fs::read(&path).with_context(unusable)?;
            let roots = reqwest::Certificate::from_pem_bundle(&pem).ok().filter(|roots| !roots.is_empty());
            http = http.tls_certs_only(roots.with_context(unusable)?);
        }
        Ok(Self {
            url: settings.directory.into(),
            contact: settings.email.map(|email| format!("mailto:{email}")),
            http: http
                .build()
                .context("cannot read this system's root certificates: install ca-certificates")?,
            registry,
            signing_up: Default::default(),
        })
    }

    /// `publish` must make the proof available on port 80 of `name`.
    pub async fn order<Published: Future<Output = Result<(), Error>>>(
        &self,
        name: &str,
        replacing: Option<&Certificate>,
        publish: impl Fn(String) -> Published,
    ) -> Result<Issued, Failure> {
        let transport = self.transport();
        let ordering = async {
            let mut order = begin(&self.account(&transport).await?, name, replacing).await?;
            let mut authorizations = order.authorizations();
            while let Some(mut authorization) = authorizations.next().await.transpose()? {
                if authorization.status == AuthorizationStatus::Pending {
                    let challenge = authorization.challenge(ChallengeType::Http01);
                    let mut challenge = challenge.ok_or(Error::Unsupported("the challenge http-01"))?;
                    publish(challenge.key_authorization().as_str().into()).await?;
                    challenge.set_ready().await?;
                }
            }
            let outcome = order.poll_ready(&POLLING).await;
            if !matches!(outcome, Ok(OrderStatus::Ready)) {
                let cause = challenge_error(&mut order).await.or(outcome.err());
                return Err(cause.unwrap_or(Error::Str("the order became invalid")));
            }
            let key = order.finalize().await?;
            let chain = order.poll_certificate(&POLLING).await?;
            Ok(Issued { authority: self.url.clone(), chain, key, at: UnixMillis::now() })
        };
        match ordering.await {
            Ok(issued) => Ok(issued),
            Err(error) => {
                if kind_of(&error) == "accountDoesNotExist" {
                    // The next try makes another. If this fails, so does that, and it is tried again.
                    let _ = self.registry.remove::<StoredAccount>(&self.url).await;
                }
                Err(explain(name, &error, *transport.wait.lock()))
            }
        }
    }

    /// When the authority wants it renewed, and when to ask again. It moves this forward before it revokes.
    pub async fn renewal_window(
        &self,
        certificate: &Certificate,
    ) -> Result<(Range<UnixMillis>, Duration), Error> {
        let id = CertificateIdentifier::try_from(certificate.leaf())
            .map_err(|cause| Error::Other(cause.into()))?;
        let (advice, ask_again) = self.account(&self.transport()).await?.renewal_info(&id).await?;
        let [start, end] = [advice.suggested_window.start, advice.suggested_window.end]
            .map(|time| UnixMillis(time.unix_timestamp() * 1000));
        Ok((start..end, ask_again))
    }

    fn transport(&self) -> Transport {
        Transport { http: self.http.clone(), wait: Default::default() }
    }

    async fn account(&self, transport: &Transport) -> Result<Account, Error> {
        let builder = || Account::builder_with_http(Box::new(transport.clone()));
        let credentials = async {
            let _turn = self.signing_up.lock().await;
            if let Some(stored) = self.registry.get::<StoredAccount>(&self.url).await.map_err(other)? {
                return Ok(stored.record.credentials);
            }
            let contact = Vec::from_iter(self.contact.as_deref());
            let new =
                NewAccount { contact: &contact, terms_of_service_agreed: true, only_return_existing: false };
            let (_, credentials) = builder().create(&new, self.url.clone(), None).await?;
            let own = StoredAccount { authority: self.url.clone(), credentials };
            Ok::<_, Error>(self.registry.get_or_create(own).await.map_err(other)?.credentials)
        };
        builder().from_credentials(credentials.await?).await
    }
}

pub(super) fn other(error: impl std::error::Error + Send + Sync + 'static) -> Error {
    Error::Other(Box::new(error))
}

/// An order that names what it replaces is exempt from rate limits, where the authority takes it.
async fn begin(account: &Account, name: &str, replacing: Option<&Certificate>) -> Result<Order, Error> {
    let names = [Identifier::Dns(name.into())];
    if let Some(id) = replacing.and_then(|old| CertificateIdentifier::try_from(old.leaf()).ok()) {
        match account.new_order(&NewOrder::new(&names).replaces(id)).await {
            Err(Error::Unsupported(_)) => {}
            Err(Error::Api(problem)) if problem.status != Some(429) && problem.status < Some(500) => {}
            outcome => return outcome,
        }
    }
    account.new_order(&NewOrder::new(&names)).await
}

async fn challenge_error(order: &mut Order) -> Option<Error> {
    let mut authorizations = order.authorizations();
    let mut authorization = authorizations.next().await?.ok()?;
    let challenges = &authorization.refresh().await.ok()?.challenges;
    challenges.iter().find_map(|challenge| challenge.error.clone()).map(Error::Api)
}

/// Like `rateLimited`.
fn kind_of(error: &Error) -> &str {
    let Error::Api(problem) = error else { return "" };
    problem.r#type.as_deref().and_then(|urn| urn.rsplit(':').next()).unwrap_or_default()
}

fn explain(name: &str, error: &Error, wait: Option<Duration>) -> Failure {
    let said = match error {
        Error::Api(problem) => {
            format!("It said: {:.500}", problem.detail.as_deref().unwrap_or("nothing more"))
        }
        // A validation that takes this long usually fails in the end, and counts.
        Error::Timeout(_) | Error::Str(_) | Error::Unsupported(_) => {
            return Failure::Refusal {
                detail: format!("The certificate authority did not finish the order: {error}."),
            };
        }
        _ => {
            let detail = format!("The certificate authority could not be asked: {}.", causes(error));
            return Failure::Outage { detail, wait };
        }
    };
    let advice = match kind_of(error) {
        "rateLimited" => {
            return Failure::RateLimit {
                detail: format!("The certificate authority's rate limit is reached. {said}"),
                wait,
            };
        }
        "serverInternal" | "badNonce" | "accountDoesNotExist" => {
            return Failure::Outage {
                detail: format!("The certificate authority has a fault. {said}"),
                wait,
            };
        }
        "dns" => format!("The certificate authority found no address for {name}. Add its DNS record."),
        "connection" => format!(
            "The certificate authority could not reach port 80 of {name}. Check that its DNS records lead to this server, \
             and that no firewall blocks the port."
        ),
        "unauthorized" | "incorrectResponse" | "tls" => {
            format!(
                "The certificate authority reached another server at {name}. Point all its DNS records at this one."
            )
        }
        "caa" => format!("A CAA record of {name} forbids this certificate authority. Allow it there."),
        _ => format!("The certificate authority refused to certify {name}."),
    };
    Failure::Refusal { detail: format!("{advice} {said}") }
}
