//! A Firn process. A program hands [`run`] its services, and this crate does the rest: settings, telemetry, opening the
//! store and the bus, health and shutdown.

pub mod admin_key;
pub mod backends;
pub mod data_folder;
pub mod geo;
pub mod health;
mod http;
pub mod https;
mod memory;
mod port;
mod program;
pub mod region;
pub mod settings;
mod tasks;
pub mod telemetry;

use std::rc::Rc;
use std::sync::Arc;

use actix_web::web::ServiceConfig;
use async_trait::async_trait;

pub use http::Visits;
pub use program::{Program, StartSettings, exit_code, run, run_with, run_with_https};
pub use tasks::Tasks;
// These have homes of their own, and keep the paths that the first release gave them.
pub use {firn_access::attempts, firn_access::password, firn_api::Problem, firn_api::proxies};
pub use {firn_api as api, firn_directory as directory};
pub mod auth {
    pub use firn_access::{hash_secret, new_secret};
    pub use firn_api::auth::{Admin, Authenticator, Caller, Reader, Writer};

    pub use crate::admin_key::ADMIN_KEY_FILE;
}

/// What a service is given when it starts. Handlers can extract it as `web::Data<Context>`.
#[derive(Clone)]
pub struct Context {
    pub settings: Arc<settings::ServerSettings>,
    pub store: firn_store::Store,
    pub bus: Arc<dyn firn_bus::Bus>,
    pub directory: Arc<directory::Directory>,
    pub auth: Arc<auth::Authenticator>,
    pub health: Arc<health::Health>,
    pub tasks: Tasks,
}

#[async_trait]
pub trait Service: Send + Sync {
    /// Routes below `/api/v1`, which a request reaches only with a valid key: mount a [`firn_api::Routes`] here.
    /// Called on each worker's own thread.
    fn api(&self, _routes: &mut ServiceConfig) {}

    /// [`firn_api::Routes::open_ones`].
    fn open_routes(&self) -> Vec<(actix_web::http::Method, &'static str)> {
        Vec::new()
    }

    /// A process with no API need not watch its connections for clients that hang up.
    fn has_api(&self) -> bool {
        true
    }

    /// Routes that need no key. Called on each worker's own thread.
    fn pages(&self, _routes: &mut ServiceConfig) {}

    /// The paths below `/api/v1` whose requests wait for no store, whatever their method.
    fn quick_paths(&self) -> &'static [&'static str] {
        &[]
    }

    /// What answers the requests that no route takes. Called on each worker's own thread.
    fn visits(&self) -> Option<Rc<dyn Visits>> {
        None
    }

    /// Called once the last request is answered, in the order of starting, while the background tasks still run.
    async fn drain(&self) {}
}
