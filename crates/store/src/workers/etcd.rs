//! The workers' rows in etcd, through its JSON gateway. They are plain keys: an etcd lease would delete them.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use async_trait::async_trait;
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use firn_core::snowflake::{Layout, WorkerRow};
use parking_lot::Mutex;
use reqwest::header::AUTHORIZATION;
use reqwest::{Certificate, Client, Identity};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::{EtcdUrl, WorkerStore};
use crate::telemetry::observed;
use crate::{BoxError, OpenError, Result, StoreError, Swap};

const DEADLINE: Duration = Duration::from_secs(2);

pub struct Etcd {
    http: Client,
    url: EtcdUrl,
    /// Moves on to the next host after a failure.
    turn: AtomicUsize,
    token: Mutex<Option<String>>,
}

impl Etcd {
    /// Makes no call.
    pub fn new(url: &EtcdUrl) -> Result<Self, OpenError> {
        let http = client(url).map_err(|error| OpenError::unavailable(url, error))?;
        Ok(Self { http, url: url.clone(), turn: AtomicUsize::new(0), token: Mutex::default() })
    }

    /// The layout of the first start, which is `layout` if this is the first.
    pub async fn record_layout(&self, layout: Layout) -> Result<Layout> {
        self.put_over("txn layout", "layout", 0, &layout)
            .await?
            .ok_or_else(|| StoreError::corrupt("no layout"))
    }

    /// Writes if the key has been written `version` times, and answers with what it holds afterwards.
    async fn put_over<T: Serialize + DeserializeOwned>(
        &self,
        summary: &'static str,
        name: &str,
        version: i64,
        value: &T,
    ) -> Result<Option<T>> {
        let (key, value) = (self.key(name), BASE64_STANDARD.encode(serde_json::to_vec(value)?));
        let read = json!({ "request_range": { "key": key } });
        let request = json!({
            "compare": [{ "key": key, "target": "VERSION", "result": "EQUAL", "version": version }],
            "success": [{ "request_put": { "key": key, "value": value } }, read],
            "failure": [read],
        });
        let answer = self.call(summary, "kv/txn", request, StoreError::Unknown).await?;
        let last = answer["responses"].as_array().and_then(|responses| responses.last());
        let last = last.ok_or_else(|| StoreError::Unknown("etcd did not answer the transaction".into()))?;
        Ok(entries(&last["response_range"])?.pop().map(|(value, _)| value))
    }

    fn key(&self, name: &str) -> String {
        BASE64_STANDARD.encode(format!("/{}/v1/{name}", self.url.prefix))
    }

    async fn call(
        &self,
        summary: &'static str,
        path: &str,
        request: Value,
        failure: fn(BoxError) -> StoreError,
    ) -> Result<Value> {
        let call = async {
            self.sign_in().await.map_err(StoreError::NotSent)?;
            self.post(path, &request).await.map_err(failure)
        };
        observed("etcd", summary, call).await.inspect_err(|_| {
            self.turn.fetch_add(1, Ordering::Relaxed);
            // It may have expired.
            *self.token.lock() = None;
        })
    }

    async fn sign_in(&self) -> Result<(), BoxError> {
        if let Some((name, password)) = self.url.login.as_ref().filter(|_| self.token.lock().is_none()) {
            let answer =
                self.post("auth/authenticate", &json!({ "name": name, "password": password })).await?;
            *self.token.lock() = answer["token"].as_str().map(str::to_owned);
        }
        Ok(())
    }

    async fn post(&self, path: &str, body: &Value) -> Result<Value, BoxError> {
        let host = &self.url.hosts[self.turn.load(Ordering::Relaxed) % self.url.hosts.len()];
        let scheme = if self.url.tls { "https" } else { "http" };
        let mut request = self.http.post(format!("{scheme}://{host}/v3/{path}")).json(body);
        if let Some(token) = self.token.lock().clone() {
            request = request.header(AUTHORIZATION, token);
        }
        let response = request.send().await?;
        let status = response.status();
        let answer: Value = response.json().await.unwrap_or_default();
        // Every answer of etcd's has a header, so another server is not taken for an empty etcd.
        if status.is_success() && answer["header"].is_object() {
            return Ok(answer);
        }
        let cause = answer["message"].as_str().unwrap_or("this is not etcd's v3 gateway");
        Err(format!("{host} answered {status}: {cause}").into())
    }
}

#[async_trait]
impl WorkerStore for Etcd {
    async fn all(&self) -> Result<Vec<WorkerRow>> {
        // `0` is the character after `/`.
        let range = json!({ "key": self.key("workers/"), "range_end": self.key("workers0") });
        let answer = self.call("range workers", "kv/range", range, StoreError::NotSent).await?;
        // They differ only if someone has written the key by hand, and writes compare the version.
        Ok(entries(&answer)?.into_iter().map(|(row, revision)| WorkerRow { revision, ..row }).collect())
    }

    async fn swap(&self, row: &WorkerRow) -> Result<Swap> {
        let name = format!("workers/{:04}", row.node.0);
        let stored = self.put_over("txn workers", &name, row.revision - 1, row).await?;
        Ok(Swap::done_if(stored.as_ref() == Some(row)))
    }
}

/// The values of a range, each with its version.
fn entries<T: DeserializeOwned>(range: &Value) -> Result<Vec<(T, i64)>> {
    let entry = |pair: &Value| {
        let field = |name: &str| pair[name].as_str().unwrap_or_default();
        let value = BASE64_STANDARD.decode(field("value")).map_err(StoreError::corrupt)?;
        Ok((serde_json::from_slice(&value)?, field("version").parse().map_err(StoreError::corrupt)?))
    };
    range["kvs"].as_array().into_iter().flatten().map(entry).collect()
}

fn client(url: &EtcdUrl) -> Result<Client, BoxError> {
    let read = |path: &std::path::Path| {
        std::fs::read(path).map_err(|error| format!("cannot read {}: {error}", path.display()))
    };
    let mut http = Client::builder().no_proxy().redirect(reqwest::redirect::Policy::none()).timeout(DEADLINE);
    if let Some(path) = &url.ca {
        let certificates = Certificate::from_pem_bundle(&read(path)?).ok().filter(|found| !found.is_empty());
        http = http.tls_certs_only(
            certificates.ok_or(format!("{} holds no certificates in PEM form", path.display()))?,
        );
    } else if !url.tls {
        // Plain HTTP must work on a machine that has no certificates.
        http = http.tls_certs_only([]);
    }
    if let Some(path) = &url.identity {
        let unusable =
            |_| format!("{} must hold a certificate and its private key, in PEM form", path.display());
        // A key that does not fit its certificate shows only when the client is built.
        return Ok(http
            .identity(Identity::from_pem(&read(path)?).map_err(unusable)?)
            .build()
            .map_err(unusable)?);
    }
    Ok(http.build()?)
}
