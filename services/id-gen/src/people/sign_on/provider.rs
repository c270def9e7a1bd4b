//! The calls to the identity provider: the authorization code flow, with PKCE.

use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use firn_directory::PublicUrl;
use firn_store::BoxError;
use jsonwebtoken::jwk::Jwk;
use jsonwebtoken::{Algorithm, DecodingKey, Validation};
use parking_lot::Mutex;
use reqwest::RequestBuilder;
use reqwest::header::{ACCEPT, CONTENT_TYPE};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};
use sha2::{Digest, Sha256};
use url::Url;
use url::form_urlencoded::byte_serialize;

use super::Flow;
use super::claims::Claims;
use crate::people::PeopleSettings;

const ANSWER_WITHIN: Duration = Duration::from_secs(10);
const REDISCOVER_AFTER: Duration = Duration::from_secs(300);

pub(in crate::people) struct Provider {
    http: reqwest::Client,
    /// With no final slash.
    issuer: String,
    client_id: String,
    client_secret: Option<String>,
    scopes: String,
    redirect_uri: String,
    discovered: Mutex<Option<(Instant, Arc<Endpoints>)>>,
}

#[derive(Deserialize)]
struct Endpoints {
    issuer: String,
    authorization_endpoint: String,
    token_endpoint: String,
    jwks_uri: String,
    userinfo_endpoint: Option<String>,
    token_endpoint_auth_methods_supported: Option<Vec<String>>,
}

#[derive(Deserialize)]
struct Tokens {
    id_token: String,
    access_token: Option<String>,
}

/// Read one by one, since a set may hold kinds of key that are of no use here.
#[derive(Deserialize)]
struct KeySet {
    keys: Vec<Value>,
}

impl Provider {
    /// It calls nobody yet, so Firn starts while the provider is down.
    pub fn new(settings: &PeopleSettings, public_url: &PublicUrl) -> Result<Option<Self>> {
        let Some((issuer, client_id)) = settings.oidc_issuer.as_ref().zip(settings.oidc_client_id.clone())
        else {
            return Ok(None);
        };
        let scopes = settings.oidc_scopes.split([' ', ',']).filter(|scope| !["", "openid"].contains(scope));
        Ok(Some(Self {
            http: reqwest::Client::builder()
                .timeout(ANSWER_WITHIN)
                .redirect(reqwest::redirect::Policy::none())
                .build()?,
            issuer: issuer.as_str().trim_end_matches('/').into(),
            client_id,
            client_secret: settings.oidc_client_secret.clone(),
            scopes: Vec::from_iter(["openid"].into_iter().chain(scopes)).join(" "),
            redirect_uri: format!("{public_url}/api/v1/oidc/callback"),
            discovered: Mutex::default(),
        }))
    }

    pub fn issuer(&self) -> &str {
        &self.issuer
    }

    pub(super) async fn authorization_url(&self, flow: &Flow) -> Result<String, BoxError> {
        let challenge = BASE64_URL_SAFE_NO_PAD.encode(Sha256::digest(&flow.verifier));
        let query = [
            ("response_type", "code"),
            ("client_id", &self.client_id),
            ("redirect_uri", &self.redirect_uri),
            ("scope", &self.scopes),
            ("state", &flow.state),
            ("nonce", &flow.nonce),
            ("code_challenge", &challenge),
            ("code_challenge_method", "S256"),
        ];
        Ok(Url::parse_with_params(&self.endpoints().await?.authorization_endpoint, query)?.into())
    }

    /// Those of the ID token, and beneath them those of UserInfo, where some providers keep the groups.
    pub(super) async fn claims(&self, code: &str, flow: &Flow) -> Result<Claims, BoxError> {
        let endpoints = self.endpoints().await?;
        let tokens = self.redeem(&endpoints, code, flow).await.context("cannot redeem the code")?;
        let mut claims =
            self.verify(&endpoints, &tokens.id_token, flow).await.context("the ID token does not hold")?;
        if let Some((url, token)) = endpoints.userinfo_endpoint.as_ref().zip(tokens.access_token) {
            let mut more: Map<_, _> =
                json(self.http.get(url).bearer_auth(token)).await.context("cannot read UserInfo")?;
            if more.get("sub") != claims.get("sub") {
                return Err("UserInfo is about someone else".into());
            }
            more.append(&mut claims);
            claims = more;
        }
        Ok(Claims(claims))
    }

    async fn endpoints(&self) -> Result<Arc<Endpoints>> {
        if let Some((_, known)) =
            self.discovered.lock().as_ref().filter(|(at, _)| at.elapsed() < REDISCOVER_AFTER)
        {
            return Ok(known.clone());
        }
        let url = format!("{}/.well-known/openid-configuration", self.issuer);
        let found: Endpoints =
            json(self.http.get(&url)).await.with_context(|| format!("cannot read {url}"))?;
        ensure!(
            found.issuer.trim_end_matches('/') == self.issuer,
            "the provider calls itself {}: set --oidc-issuer to that",
            found.issuer
        );
        Ok(self.discovered.lock().insert((Instant::now(), found.into())).1.clone())
    }

    async fn redeem(&self, endpoints: &Endpoints, code: &str, flow: &Flow) -> Result<Tokens> {
        let mut request = self.http.post(&endpoints.token_endpoint);
        let mut form = vec![
            ("grant_type", "authorization_code"),
            ("code", code),
            ("redirect_uri", &self.redirect_uri),
            ("code_verifier", &flow.verifier),
        ];
        let methods = endpoints.token_endpoint_auth_methods_supported.as_ref();
        match &self.client_secret {
            Some(secret)
                if methods
                    .is_none_or(|methods| methods.iter().any(|method| method == "client_secret_basic")) =>
            {
                let encoded = |text: &str| String::from_iter(byte_serialize(text.as_bytes()));
                request = request.basic_auth(encoded(&self.client_id), Some(encoded(secret)));
            }
            secret => {
                form.push(("client_id", &self.client_id));
                form.extend(secret.as_deref().map(|secret| ("client_secret", secret)));
            }
        }
        json(
            request
                .header(CONTENT_TYPE, "application/x-www-form-urlencoded")
                .body(serde_urlencoded::to_string(form)?),
        )
        .await
    }

    async fn verify(&self, endpoints: &Endpoints, token: &str, flow: &Flow) -> Result<Map<String, Value>> {
        let header = jsonwebtoken::decode_header(token)?;
        let key = if matches!(header.alg, Algorithm::HS256 | Algorithm::HS384 | Algorithm::HS512) {
            DecodingKey::from_secret(
                self.client_secret.as_ref().context("it is signed with a client secret")?.as_bytes(),
            )?
        } else {
            // Read anew each time, so a key that was rotated is never missing.
            let KeySet { keys } = json(self.http.get(&endpoints.jwks_uri)).await?;
            let fits =
                |key: &Value| key["use"] != "enc" && header.kid.as_ref().is_none_or(|id| key["kid"] == **id);
            let key = keys.into_iter().find(fits).context("the provider lists no such signing key")?;
            DecodingKey::from_jwk(&serde_json::from_value::<Jwk>(key)?)?
        };
        let mut validation = Validation::new(header.alg);
        validation.set_required_spec_claims(&["exp", "iss", "aud", "sub"]);
        validation.set_audience(&[&self.client_id]);
        // Google may leave the scheme out.
        validation.set_issuer(&[&endpoints.issuer, endpoints.issuer.trim_start_matches("https://")]);
        let claims = jsonwebtoken::decode::<Map<String, Value>>(token, &key, &validation)?.claims;
        ensure!(
            claims.get("nonce").is_some_and(|nonce| *nonce == *flow.nonce),
            "it belongs to another sign-in"
        );
        ensure!(
            claims.get("azp").is_none_or(|party| *party == *self.client_id),
            "it was issued to another client"
        );
        ensure!(
            claims.get("sub").and_then(Value::as_str).is_some_and(|subject| !subject.is_empty()),
            "it names nobody"
        );
        Ok(claims)
    }
}

async fn json<T: DeserializeOwned>(request: RequestBuilder) -> Result<T> {
    let response = request.header(ACCEPT, "application/json").send().await?;
    let status = response.status();
    if !status.is_success() {
        bail!("the provider answered {status}: {:.300}", response.text().await?);
    }
    Ok(response.json().await?)
}
