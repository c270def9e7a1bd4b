//! `firn serve`: the three services on one port.

use std::sync::Arc;

use anyhow::Result;
use firn_analytics::AnalyticsSettings;
use firn_id_gen::{IdGenSettings, PeopleSettings};
use firn_redirect::RedirectSettings;
use firn_runtime::settings::ServerSettings;
use firn_runtime::{Context, Program, Service};

#[derive(Clone, clap::Args)]
pub struct Serve {
    #[command(flatten)]
    pub server: ServerSettings,
    #[command(flatten)]
    pub id_gen: IdGenSettings,
    #[command(flatten)]
    pub people: PeopleSettings,
    #[command(flatten)]
    pub redirect: RedirectSettings,
    #[command(flatten)]
    pub analytics: AnalyticsSettings,
}

impl Serve {
    pub fn run(self) -> Result<()> {
        firn_runtime::run(self.program(), async |context| self.start(context).await)
    }

    pub fn program(&self) -> Program {
        Program { name: "firn", settings: self.server.clone(), is_front_door: true, needs_backends: true }
    }

    /// They drain in this order too, so analytics is still there for redirect's last clicks.
    pub async fn start(&self, context: &Context) -> Result<Vec<Arc<dyn Service>>> {
        Ok(vec![
            firn_id_gen::start_with(context, self.id_gen.clone(), self.people.clone()).await?,
            firn_redirect::start(context, self.redirect.clone()).await?,
            firn_analytics::start(context, self.analytics.clone()).await?,
        ])
    }
}
