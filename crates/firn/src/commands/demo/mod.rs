//! `firn demo`: a throw-away server with made-up links, whose made-up clicks go over the bus as real ones do.

mod audience;
mod links;
mod outcomes;
mod traffic;

use std::io::Write;
use std::net::SocketAddr;
use std::sync::Arc;

use actix_web::web::ServiceConfig;
use anyhow::{Context as _, Result};
use clap::{Args, FromArgMatches};
use firn_runtime::settings::{self, PublicUrl};
use firn_runtime::{Program, Service, auth};

use super::serve::Serve;
use traffic::Traffic;

#[derive(clap::Args)]
pub struct Demo {
    /// Where to serve HTTP
    #[arg(long, value_name = "ADDRESS", default_value = "127.0.0.1:8080", value_parser = settings::address)]
    listen: SocketAddr,

    /// The base URL of short links [default: from --listen]
    #[arg(long, value_name = "URL")]
    public_url: Option<PublicUrl>,
}

/// Makes the dashboard say that it is a demo.
struct Label;

impl Service for Label {
    fn pages(&self, routes: &mut ServiceConfig) {
        routes.app_data(firn_dashboard::Demo);
    }
}

impl Demo {
    pub fn run(self) -> Result<()> {
        let folder = tempfile::Builder::new().prefix("firn-demo-").tempdir();
        let folder = folder.context("cannot make a temporary folder for the demo")?;
        let key = auth::new_secret();

        // Defaults alone: a FIRN_STORE in the environment must not lead made-up links into a real store.
        let defaults = Serve::augment_args(clap::Command::new("demo")).try_get_matches_from(["demo"])?;
        let mut serve = Serve::from_arg_matches(&defaults)?;
        serve.server.listen = self.listen;
        serve.server.public_url = self.public_url;
        serve.server.storage.data_dir = folder.path().into();
        serve.server.admin_key = Some(key.clone());
        serve.analytics.keep_salts = true;

        firn_runtime::run(Program { is_front_door: false, ..serve.program() }, async |context| {
            let mut services = serve.start(context).await?;
            services.push(Arc::new(Label));
            let mut traffic = Traffic::new(links::create(context).await?, context.bus.clone());
            outcomes::convert(context, &traffic.publish_past().await?).await?;
            outcomes::add_webhook(context).await?;
            let token = outcomes::share_campaign(context).await?;
            context.tasks.spawn_until_stop("making up clicks", traffic.trickle());

            let address = context.directory.public_url();
            // A closed pipe is no reason to stop serving.
            let _ = writeln!(
                std::io::stdout(),
                "This is a demo. Its links and clicks are made up, and all is thrown away when it stops.\n\n  \
                 Dashboard  {address}/app/#key={key}\n  A report   {address}/app/shared#token={token}\n  API docs   {address}/api/docs\n  Key        {key}\n"
            );
            Ok(services)
        })
    }
}
