//! The life of a server: bind, wait for the store and the broker, start the services, announce, await a signal, drain.

use std::io::Write;
use std::net::{SocketAddr, TcpListener};
use std::process::ExitCode;
use std::sync::Arc;
use std::time::Duration;

use actix_web::dev::{Server, ServerHandle};
use anyhow::{Context as _, Result};
use firn_access::{KeyCache, SignIn};
use firn_api::auth::Authenticator;
use firn_bus::{Bus, LocalBus};
use firn_directory::Directory;
use firn_store::Store;
use tokio_util::sync::CancellationToken;

use crate::health::Health;
use crate::settings::ServerSettings;
use crate::telemetry::Telemetry;
use crate::{Context, Service, Tasks, admin_key, backends, data_folder, http};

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

/// Runs the services that `start` makes until SIGTERM or SIGINT.
pub fn run(
    program: Program,
    start: impl AsyncFnOnce(&Context) -> Result<Vec<Arc<dyn Service>>>,
) -> Result<()> {
    // The allocator asks for huge pages, which hold half as much memory again as is in use.
    #[cfg(target_os = "linux")]
    let _ = rustix::thread::disable_transparent_huge_pages(true);
    // An error only says that it is installed already.
    let _ = rustls::crypto::aws_lc_rs::default_provider().install_default();
    let telemetry = Telemetry::start(program.name, &program.settings.telemetry)?;
    let runtime = tokio::runtime::Builder::new_multi_thread().enable_all().build()?;
    let outcome = runtime.block_on(live(program, telemetry.clone(), start));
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
    program: Program,
    telemetry: Telemetry,
    start: impl AsyncFnOnce(&Context) -> Result<Vec<Arc<dyn Service>>>,
) -> Result<()> {
    let settings = &program.settings;
    let (tasks, health) = (Tasks::here(), Arc::new(Health::default()));
    let stopping = watch_signals(&tasks)?;
    let on_sqlite = program.needs_backends && settings.storage.store.is_none();
    let _lock = on_sqlite.then(|| data_folder::lock(&settings.storage.data_dir)).transpose()?;

    health.set_unready("services", "starting");
    let listener = bind(settings.listen, "--listen")?;
    let address = listener.local_addr()?;
    let ops = match settings.ops_listen {
        Some(wanted) => {
            Some(launch(&tasks, http::ops(bind(wanted, "--ops-listen")?, health.clone(), telemetry)?))
        }
        None => None,
    };
    // SQLite opens at once, so early requests are better off waiting in the socket's queue.
    let may_wait = !on_sqlite || settings.broker.is_some();
    let stand_by = may_wait.then(|| http::stand_by(listener.try_clone()?, health.clone())).transpose()?;
    let stand_by = stand_by.map(|server| launch(&tasks, server));

    let starting = async {
        let context = assemble(&program, address, &health, &tasks).await?;
        anyhow::Ok((start(&context).await?, context))
    };
    let (services, context) = tokio::select! {
        started = starting => started?,
        error = tasks.failure() => return Err(error),
        () = stopping.cancelled() => return Ok(()),
    };
    if let Some(stand_by) = stand_by {
        stand_by.stop(true).await;
    }
    let server = launch(&tasks, http::services(listener, &context, &services)?);
    health.set_ready("services");
    announce(&format!("{} is ready at http://{address}", program.name));
    if program.is_front_door {
        announce(&format!("  Dashboard  {0}/app\n  API docs   {0}/api/docs", context.directory.public_url()));
    }

    let outcome = tokio::select! {
        error = tasks.failure() => Err(error),
        () = stopping.cancelled() => Ok(()),
    };
    tracing::info!("draining");
    health.begin_draining();
    tokio::time::sleep(settings.drain_delay).await;
    server.stop(true).await;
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
) -> Result<Context> {
    let settings = &program.settings;
    let (mut store, bus): (Store, Arc<dyn Bus>) = if program.needs_backends {
        (backends::await_store(&settings.storage, health).await?, backends::await_bus(settings, health).await)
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

fn bind(address: SocketAddr, flag: &str) -> Result<TcpListener> {
    let open = || {
        let socket = if address.is_ipv4() {
            tokio::net::TcpSocket::new_v4()
        } else {
            tokio::net::TcpSocket::new_v6()
        }?;
        socket.set_reuseaddr(cfg!(unix))?;
        socket.bind(address)?;
        socket.listen(4096)?.into_std()
    };
    let listener =
        open().with_context(|| format!("cannot listen on {address} (choose another address with {flag})"))?;
    tracing::info!(flag, address = %listener.local_addr()?, "listening");
    Ok(listener)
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
