//! Opens the place where the workers' rows are, and holds this start to the layout of the first.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context as _, Result, bail, ensure};
use firn_core::UnixMillis;
use firn_core::error::causes;
use firn_core::snowflake::Layout;
use firn_runtime::Context;
use firn_store::StoreError;
use firn_store::workers::{Etcd, RecordedLayout, WorkerStore};

use super::{IdSettings, WorkerId};

const HEALTH_SUBJECT: &str = "layout";

pub(super) async fn open(context: &Context, settings: &IdSettings) -> Result<Arc<dyn WorkerStore>> {
    let (store, layout) = (&context.store, settings.layout.get());
    let on_server = context.settings.storage.store.is_some();
    let stored = || store.registry.get::<RecordedLayout>(RecordedLayout::NAME);
    match patiently(context, "the store", on_server, stored).await? {
        Some(stored) => same_layout("the store", stored.record.0, layout)?,
        // A mistyped epoch must not be recorded. Once it is, links go on redirecting whatever the clock says.
        None => drop(layout.elapsed(UnixMillis::now()).context("check the clock and --epoch")?),
    }
    let rows: Arc<dyn WorkerStore> = match &settings.worker_id {
        WorkerId::Etcd(url) => {
            let (etcd, place) = (Etcd::new(url)?, url.to_string());
            same_layout(
                &place,
                patiently(context, &place, true, || etcd.record_layout(layout)).await?,
                layout,
            )?;
            let in_store = patiently(context, "the store", on_server, || store.workers.all()).await?;
            let in_region = in_store.iter().filter(|row| layout.region_of(row.node) == settings.region);
            if let Some(until) =
                in_region.map(|row| row.reserved_until).max().filter(|&end| end > UnixMillis::now())
            {
                bail!(
                    "region {} has a worker reserved in the store until {until}, which etcd does not know of: stop \
                     the processes that lease from the store and wait until then, or choose another --region",
                    settings.region
                );
            }
            Arc::new(etcd)
        }
        WorkerId::Lease | WorkerId::Fixed(_) => store.workers.clone(),
    };
    let record = || store.registry.get_or_create(RecordedLayout(layout));
    same_layout("the store", patiently(context, "the store", on_server, record).await?.0, layout)?;
    if let Some(first) = layout.node(settings.region, 0).filter(|_| on_server) {
        let claim = || store.registry.claim_workers(settings.region, first.0..first.0 + layout.workers());
        patiently(context, "the store", true, claim).await?;
        firn_runtime::region::warn_if_misplaced(settings.region, &store.registry);
    }
    Ok(rows)
}

fn same_layout(place: &str, recorded: Layout, wanted: Layout) -> Result<()> {
    ensure!(
        recorded == wanted,
        "{place} has recorded {recorded}, and this start has {wanted}. IDs of two layouts could be equal, so \
         start with the recorded settings"
    );
    Ok(())
}

/// Waits, unready, for a server that does not answer. Waiting cannot mend SQLite.
async fn patiently<T, F: Future<Output = Result<T, StoreError>>>(
    context: &Context,
    place: &str,
    is_server: bool,
    call: impl Fn() -> F,
) -> Result<T> {
    loop {
        match call().await {
            Err(error @ (StoreError::NotSent(_) | StoreError::Unknown(_))) if is_server => {
                tracing::warn!(error = causes(&error), "waiting for {place}");
                context.health.set_unready(HEALTH_SUBJECT, "waiting for the workers' store");
                tokio::time::sleep(Duration::from_secs(1)).await;
            }
            outcome => {
                context.health.set_ready(HEALTH_SUBJECT);
                return outcome.with_context(|| format!("cannot record the layout of IDs in {place}"));
            }
        }
    }
}
