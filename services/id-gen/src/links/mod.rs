//! Making and managing links. Whatever changes a link announces it, even when the store's answer is lost.

mod bulk;
mod change;
pub(crate) mod checks;
pub(crate) mod create;
mod fields;
mod history;
mod list;
mod qr;
mod reserved;
mod routes;
mod utm;
pub(crate) mod view;

use std::sync::Arc;

use firn_bus::Change;
use firn_core::{Code, Link, LinkKey};
use firn_runtime::auth::Caller;
use firn_runtime::{Context, Problem};
use firn_store::StoreError;
use firn_store::links::LinkStore;
use tracing::Instrument;

pub(crate) use fields::LinkFields;
pub use qr::qr_code;
pub(crate) use routes::{Routes, routes};

use crate::codes::Codes;
use crate::ids::Ids;

#[derive(Clone, clap::Args)]
pub struct LinkSettings {
    /// Schemes that a destination may have beside http and https, with commas between, such as tel,mailto
    #[arg(long, value_name = "SCHEMES", value_delimiter = ',', value_parser = checks::scheme)]
    pub allow_schemes: Vec<String>,
}

pub(crate) struct Links {
    pub context: Context,
    pub ids: Arc<Ids>,
    pub codes: Arc<Codes>,
    pub settings: LinkSettings,
}

impl Links {
    /// The key that a request names, if the caller may reach it.
    async fn key(&self, caller: &Caller, domain: Option<&str>, code: &str) -> Result<LinkKey, Problem> {
        let domain = self.context.directory.domain_named("domain", domain).await?;
        caller.require_domain(&domain)?;
        let code: Code =
            code.parse().map_err(|error| Problem::not_found(format!("no link has that code: {error}")))?;
        Ok(LinkKey { domain, code })
    }

    /// A tombstone too.
    async fn stored(&self, key: &LinkKey) -> Result<Link, Problem> {
        self.context.store.links.get(key).await?.ok_or_else(|| {
            let domain = self.context.directory.domain_name(&key.domain);
            Problem::not_found(format!("no link on {domain} has the code {}", key.code))
        })
    }

    async fn live(&self, key: &LinkKey) -> Result<Link, Problem> {
        let link = self.stored(key).await?;
        if link.deleted {
            Err(Problem::not_found(format!("the link {} was deleted", key.code)))
        } else {
            Ok(link)
        }
    }

    /// Runs a write to these links, and then announces them whatever its outcome. It is a task of its own, because a
    /// handler is dropped when its client hangs up, and the write may go on without it.
    pub(crate) async fn write<T: Send + 'static>(
        &self,
        keys: impl Into<Arc<[LinkKey]>>,
        write: impl AsyncFnOnce(&dyn LinkStore) -> Result<T, StoreError> + 'static,
    ) -> Result<T, Problem> {
        let (store, bus, keys) = (self.context.store.links.clone(), self.context.bus.clone(), keys.into());
        let task = async move {
            let outcome = write(&*store).await;
            bus.announce(Change::Links(keys));
            outcome
        };
        Ok(actix_web::rt::spawn(task.in_current_span())
            .await
            .map_err(|error| Problem::internal(&error))??)
    }
}
