//! The life of a server: bind, wait for the store and the broker, start the services, announce, await a signal, drain.

use std::io::Write;
use std::net::SocketAddr;
use std::process::ExitCode;
use std::sync::Arc;
use std::time::Duration;

use actix_web::dev::{Server, ServerHandle};
use anyhow::Result;
use firn_access::{KeyCache, SignIn};
use firn_api::auth::Authenticator;
use firn_bus::{Bus, LocalBus};
use firn_directory::Directory;
use firn_store::Store;
use futures_util::FutureExt;
use sd_notify::NotifyState;
use tokio::time::sleep;
use tokio_util::sync::CancellationToken;

use crate::health::Health;
use crate::https::HttpsSettings;
use crate::port::Port;
use crate::settings::ServerSettings;
use crate::telemetry::Telemetry;
use crate::{Context, Service, Tasks, admin_key, backends, data_folder, http, memory};

const BRIEF_WAIT: Duration = Duration::from_secs(15);
/// How long a start that can do without the broker may go on after SIGTERM, so that its services can drain.
const LAST_START_WITHIN: Duration = Duration::from_secs(3);
const TASKS_END_WITHIN: Duration = Duration::from_secs(5);

pub struct Program {
    /// Its name in logs and traces.
    pub name: &'static str,
    pub settings: ServerSettings,
    /// Whether it makes an admin key when it has none, and says where the dashboard is.
    pub is_front_door: bool,
    /// Without them it has an empty store in memory, and a bus of its own.
    pub needs_backends: bool,
}

/// How a server behaves while it waits for its store and its broker.
#[derive(Clone, Copy, Default, clap::Args)]
#[non_exhaustive]
pub struct StartSettings {
    /// Refuse connections on --listen until the service has started, so that a gateway passes any request on to
    /// another replica. --ops-listen still answers
    #[arg(long)]
    pub closed_until_ready: bool,

    /// Whether it waits for the broker only briefly: it is of use without one, and may hold work to finish before it stops.
    #[arg(skip)]
    pub can_do_without_broker: bool,
}

/// Runs the services that `start` makes until SIGTERM or SIGINT.
pub fn run(
    program: Program,
    start: impl AsyncFnOnce(&Context) -> Result<Vec<Arc<dyn Service>>>,
) -> Result<()> {
    run_with(program, StartSettings::default(), start)
}

/// [`run`], with a choice of how to start.
pub fn run_with(
    program: Program,
    how: StartSettings,
    start: impl AsyncFnOnce(&Context) -> Result<Vec<Arc<dyn Service>>>,
) -> Result<()> {
    run_any(program, how, None, start)
}

/// [`run`], with HTTPS if the settings turn it on.
pub fn run_with_https(
    program: Program,
    https: &HttpsSettings,
    start: impl AsyncFnOnce(&Context) -> Result<Vec<Arc<dyn Service>>>,
) -> Result<()> {
    run_any(program, StartSettings::default(), https.is_on().then_some(https), start)
}

fn run_any(
    program: Program,
    how: StartSettings,
    https: Option<&HttpsSettings>,
    start: impl AsyncFnOnce(&Context) -> Result<Vec<Arc<dyn Service>>>,
) -> Result<()> {
    memory::hold_little();
    // An error only says that it is installed already.
    let _ = rustls::crypto::aws_lc_rs::default_provider().install_default();
    let telemetry = Telemetry::start(program.name, &program.settings.telemetry)?;
    let runtime = tokio::runtime::Builder::new_multi_thread().enable_all().build()?;
    let outcome = runtime.block_on(live(program, how, https, telemetry.clone(), start));
    runtime.shutdown_timeout(Duration::from_secs(1));
    telemetry.flush();
    outcome
}

/// Tells the user what went wrong, on one line.
pub fn exit_code(outcome: Result<()>) -> ExitCode {
    let Err(error) = outcome else { return ExitCode::SUCCESS };
    eprintln!("error: {error:#}");
    ExitCode::FAILURE
}

async fn live(
    mut program: Program,
    how: StartSettings,
    https: Option<&HttpsSettings>,
    telemetry: Telemetry,
    start: impl AsyncFnOnce(&Context) -> Result<Vec<Arc<dyn Service>>>,
) -> Result<()> {
    let settings = &program.settings;
    let (tasks, health) = (Tasks::here(), Arc::new(Health::default()));
    let stopping = watch_signals(&tasks)?;
    let on_sqlite = program.needs_backends && settings.storage.store.is_none();
    let _lock = on_sqlite.then(|| data_folder::lock(&settings.storage.data_dir)).transpose()?;

    health.set_unready("services", "starting");
    let port = Port::bind(settings.listen, "--listen", !how.closed_until_ready)?;
    let address = port.address;
    let https =
        https.map(|https| Port::bind(https.https_listen, "--https-listen", true).map(|port| (https, port)));
    let https = https.transpose()?;
    if let Some((https, port)) = https.as_ref().filter(|_| settings.public_url.is_none()) {
        program.settings.public_url = Some(https.public_url(port.address)?);
    }
    let settings = &program.settings;
    let ops = match settings.ops_listen {
        Some(wanted) => Some(launch(
            &tasks,
            http::ops(Port::bind(wanted, "--ops-listen", true)?.open()?, health.clone(), telemetry)?,
        )),
        None => None,
    };
    // SQLite opens at once, so early requests are better off waiting in the socket's queue.
    let may_wait = !on_sqlite || settings.broker.is_some();
    let stand_by = (may_wait && !how.closed_until_ready)
        .then(|| anyhow::Ok(http::stand_by(port.open()?, health.clone())?));
    let stand_by = stand_by.transpose()?.map(|server| launch(&tasks, server));

    let (patience, last_start) = if how.can_do_without_broker {
        (BRIEF_WAIT, LAST_START_WITHIN)
    } else {
        (Duration::MAX, Duration::ZERO)
    };
    let patience = async {
        if stopping.run_until_cancelled(sleep(patience)).await.is_none() && last_start.is_zero() {
            std::future::pending().await
        }
    };
    let starting = async {
        let context = assemble(&program, address, &health, &tasks, patience).await?;
        let secure = match https {
            Some((https, port)) => Some((https.open(&context).await?, port.open()?)),
            None => None,
        };
        anyhow::Ok((start(&context).await?, secure, context))
    };
    let (services, secure, context) = tokio::select! {
        started = starting => started?,
        error = tasks.failure() => return Err(error),
        () = stopping.cancelled().then(|()| sleep(last_start)) => return Ok(()),
    };
    if let Some(stand_by) = stand_by {
        stand_by.stop(true).await;
    }
    let https = secure.as_ref().map(|(https, _)| https.clone());
    let server = http::services(port.open()?, secure, &context, &services)?;
    // Or it would go on taking connections after the server has stopped.
    drop(port);
    https.inspect(|https| https.begin_ordering(&context));
    health.set_ready("services");
    tell_systemd(NotifyState::Ready);
    announce(&format!("{} is ready at http://{address}", program.name));
    if program.is_front_door {
        announce(&format!("  Dashboard  {0}/app\n  API docs   {0}/api/docs", context.directory.public_url()));
    }

    let outcome = tokio::select! {
        error = tasks.failure() => Err(error),
        () = stopping.cancelled() => Ok(()),
    };
    tracing::info!("draining");
    tell_systemd(NotifyState::Stopping);
    health.begin_draining();
    sleep(settings.drain_delay).await;
    server.stop().await;
    for service in &services {
        service.drain().await;
    }
    context.bus.close().await;
    if let Some(ops) = ops {
        ops.stop(false).await;
    }
    tasks.stop(TASKS_END_WITHIN).await;
    tracing::info!("stopped");
    outcome
}

async fn assemble(
    program: &Program,
    address: SocketAddr,
    health: &Arc<Health>,
    tasks: &Tasks,
    broker_patience: impl Future<Output = ()>,
) -> Result<Context> {
    let settings = &program.settings;
    let (mut store, bus): (Store, Arc<dyn Bus>) = if program.needs_backends {
        // A cluster's services may be replaced before the migration has run.
        let store = backends::await_store(&settings.storage, health, settings.broker.is_some()).await?;
        (store, backends::await_bus(settings, health, broker_patience).await)
    } else {
        (firn_store::sqlite::in_memory()?, Arc::new(LocalBus::default()))
    };
    if program.needs_backends && settings.storage.store.is_none() {
        // The folder's lock shows that no older server is using it.
        firn_store::sqlite::finish_upgrade(&settings.storage.data_dir)?;
    }
    let public_url = settings.public_url.clone().unwrap_or_else(|| address.into());
    let news = bus.changes();
    let (directory, keys) = loop {
        let keys = Arc::new(KeyCache::new(store.registry.clone()));
        match Directory::open(public_url.clone(), store.registry.clone(), bus.clone(), keys.clone()).await {
            Ok(directory) => break (Arc::new(directory), keys),
            Err(error) => store = backends::await_store_anew(&settings.storage, health, error).await?,
        }
    };
    let followed = directory.clone();
    tasks.spawn_until_stop(
        "following the domains and keys",
        async move { match followed.follow(news).await {} },
    );
    let admin = admin_key::find(settings, program.is_front_door)?;
    if let admin_key::AdminKey { secret: Some(secret), file: Some(path), was_made_now: true } = &admin {
        announce(&format!(
            "Admin key, shown only this once and saved as {}:\n\n  {secret}\n",
            path.display()
        ));
    }
    let auth = Arc::new(Authenticator::new(SignIn::new(keys, settings.sign_in_limit, settings.rate_limit)));
    admin.keep_current(auth.clone(), tasks);
    Ok(Context {
        auth,
        settings: Arc::new(settings.clone()),
        store,
        bus,
        directory,
        health: health.clone(),
        tasks: tasks.clone(),
    })
}

fn launch(tasks: &Tasks, server: Server) -> ServerHandle {
    let handle = server.handle();
    tasks.spawn("the HTTP server", async move { Ok(server.await?) });
    handle
}

/// For people, on standard output. Logs go to standard error.
fn announce(text: &str) {
    // A closed pipe is no reason to stop serving.
    let _ = writeln!(std::io::stdout(), "{text}");
}

/// It does nothing unless systemd started this process and waits for the news.
fn tell_systemd(state: NotifyState<'_>) {
    if let Err(error) = sd_notify::notify(&[state]) {
        tracing::warn!(%error, "cannot reach systemd");
    }
}

fn watch_signals(tasks: &Tasks) -> Result<CancellationToken> {
    use tokio::signal::unix::{SignalKind, signal};
    let (mut terminate, mut interrupt) = (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);
    let mut hang_up = signal(SignalKind::hangup())?;
    tasks.spawn_until_stop("watching for SIGHUP", async move {
        while hang_up.recv().await.is_some() {
            tracing::info!(
                "SIGHUP changes nothing: files are reread when they change, and settings need a restart"
            );
        }
        Ok(())
    });
    let stopping = CancellationToken::new();
    let signalled = stopping.clone();
    tasks.spawn_until_stop("watching for signals", async move {
        tokio::select! { _ = terminate.recv() => {}, _ = interrupt.recv() => {} }
        signalled.cancel();
        // A second Ctrl-C means now. Nothing is lost: the journal is recovered at the next start.
        interrupt.recv().await;
        std::process::exit(130)
    });
    Ok(stopping)
}
