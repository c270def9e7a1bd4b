//! The read side: code in, `Location` out, click noted. A hit touches the cache and the journal, and nothing else.

mod answer;
mod cache;
mod form;
mod images;
mod journal;
mod limits;
mod metrics;
mod pages;
mod passwords;
mod presses;
pub mod program;
mod settings;
mod shards;
mod visit;
mod worker;

use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use firn_bus::Consumer;
use firn_intake::DirectIntake;
use firn_runtime::geo::Places;
use firn_runtime::{Context, Service, Visits};

pub use settings::{RedirectSettings, VisitorSettings};

use crate::cache::Cache;
use crate::images::Images;
use crate::journal::Journal;
use crate::limits::Limits;
use crate::metrics::Metrics;
use crate::passwords::Passwords;
use crate::presses::Presses;
use crate::worker::Worker;

/// What all workers share.
struct Shared {
    context: Context,
    settings: RedirectSettings,
    visitors: VisitorSettings,
    images: Images,
    cache: Arc<Cache>,
    journal: Arc<Journal>,
    limits: Arc<Limits>,
    passwords: Passwords,
    presses: Presses,
    places: Arc<Places>,
    metrics: Metrics,
}

/// With the other steps of a stop, it fits into the 10 seconds that Docker gives by default.
const SHIP_TIMEOUT: Duration = Duration::from_secs(8);

struct Redirect {
    shared: Arc<Shared>,
    ship_timeout: Duration,
}

pub async fn start(context: &Context, settings: RedirectSettings) -> anyhow::Result<Arc<dyn Service>> {
    start_with(context, settings, VisitorSettings::default()).await
}

/// [`start`], with every setting.
pub async fn start_with(
    context: &Context,
    settings: RedirectSettings,
    visitors: VisitorSettings,
) -> anyhow::Result<Arc<dyn Service>> {
    launch(context, settings, visitors, SHIP_TIMEOUT).await
}

/// At its end, the service tries for `ship_timeout` to ship its last clicks.
async fn launch(
    context: &Context,
    settings: RedirectSettings,
    visitors: VisitorSettings,
    ship_timeout: Duration,
) -> anyhow::Result<Arc<dyn Service>> {
    let (folder, registry) = (context.settings.storage.data_dir.join("journal"), &context.store.registry);
    let journal = Journal::start(folder, settings.journal_size, context.bus.clone(), &context.tasks)?;
    if context.settings.storage.store.is_some() {
        journal.use_shards(shards::current(registry).await);
        context
            .tasks
            .spawn_until_stop("following the shards", shards::follow(registry.clone(), journal.clone()));
    }
    // SQLite has no other writer, and a bus within the process cannot lose a change unnoticed.
    let hears_every_change = context.settings.storage.store.is_none() && context.settings.broker.is_none();
    let lifetime = if hears_every_change { cache::LONG_LIFETIME } else { cache::SHORT_LIFETIME };
    let cache = Cache::new(context.store.links.clone(), context.bus.changes(), settings.cache_size, lifetime);
    context.tasks.spawn_until_stop("following changes to links", cache.clone().follow_changes());
    let shared = Arc::new(Shared {
        limits: Limits::new(context.store.usage.clone(), context.tasks.clone()),
        passwords: Passwords::new(settings.password_limit),
        presses: Presses(context.store.links.clone()),
        places: Places::start(context).await?,
        metrics: Metrics::new(&journal),
        context: context.clone(),
        images: Images::new(registry.clone()),
        settings,
        visitors,
        cache,
        journal,
    });
    Ok(Arc::new(Redirect { shared, ship_timeout }))
}

#[async_trait]
impl Service for Redirect {
    fn has_api(&self) -> bool {
        false
    }

    fn visits(&self) -> Option<Rc<dyn Visits>> {
        Some(Rc::new(Worker::new(self.shared.clone())))
    }

    async fn drain(&self) {
        let Shared { context, places, journal, .. } = &*self.shared;
        let direct =
            || Arc::new(DirectIntake::new(context.store.clone(), places.clone())) as Arc<dyn Consumer>;
        journal.drain(self.ship_timeout, context.settings.broker.is_some().then(direct)).await;
    }
}
