//! IDs as a service of their own, which is all that `--ids-only` runs.

use std::sync::Arc;

use actix_web::web::{Data, ServiceConfig};
use async_trait::async_trait;
use firn_core::snowflake::{Holder, Terms};
use firn_runtime::{Context, Service};

use super::desk::Desk;
use super::keeper::start_minter;
use super::minter::Minter;
use super::rows;
use super::settings::{self, IdSettings, WorkerId};
use crate::{api, grpc};

pub struct Ids {
    desk: Desk,
    grpc: Option<grpc::Server>,
}

impl Ids {
    pub async fn start(context: &Context, settings: &IdSettings) -> anyhow::Result<Arc<Self>> {
        // First, so that a port in use leaves no lease behind.
        let listener = settings.grpc_listen.map(grpc::bind).transpose()?;
        let (layout, rows) = (settings.layout.get(), rows::open(context, settings).await?);
        let name = format!("{} (process {})", settings::host_name(), std::process::id());
        let terms = Terms {
            layout,
            region: settings.region,
            workers: settings.workers(),
            holder: Holder { token: rand::random(), name },
            length: settings.worker_lease,
            // On SQLite this process has locked the data folder.
            is_alone: context.settings.storage.store.is_none()
                && !matches!(settings.worker_id, WorkerId::Etcd(_)),
        };
        let minter = start_minter(terms, rows.clone(), context.health.clone(), &context.tasks).await;
        let desk = Desk { minter, layout, rows };
        let grpc =
            listener.map(|listener| grpc::Server::start(listener, desk.clone(), context)).transpose()?;
        Ok(Arc::new(Self { desk, grpc }))
    }

    pub(crate) fn minter(&self) -> &Arc<Minter> {
        &self.desk.minter
    }
}

#[async_trait]
impl Service for Ids {
    fn api(&self, routes: &mut ServiceConfig) {
        api::ids::routes().mount(routes.app_data(Data::new(self.desk.clone())));
    }

    async fn drain(&self) {
        if let Some(grpc) = &self.grpc {
            grpc.stop().await;
        }
    }
}
