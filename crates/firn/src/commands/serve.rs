//! `firn serve`: the three services on one port.

use std::sync::Arc;

use anyhow::Result;
use clap::builder::ArgPredicate;
use firn_analytics::{AnalyticsSettings, ConversionSettings};
use firn_id_gen::{IdGenSettings, MoreSettings};
use firn_redirect::{RedirectSettings, VisitorSettings};
use firn_runtime::https::{HttpsSettings, PUBLIC_HTTP};
use firn_runtime::settings::ServerSettings;
use firn_runtime::{Context, Program, Service};

#[derive(Clone, clap::Args)]
#[command(mut_arg("listen", |flag| flag.default_value_if("https", ArgPredicate::IsPresent, PUBLIC_HTTP)))]
pub struct Serve {
    #[command(flatten)]
    pub server: ServerSettings,
    #[command(flatten)]
    pub https: HttpsSettings,
    #[command(flatten)]
    pub id_gen: IdGenSettings,
    #[command(flatten)]
    pub more: MoreSettings,
    #[command(flatten)]
    pub redirect: RedirectSettings,
    #[command(flatten)]
    pub visitors: VisitorSettings,
    #[command(flatten)]
    pub analytics: AnalyticsSettings,
    #[command(flatten)]
    pub conversions: ConversionSettings,
}

impl Serve {
    pub fn run(self) -> Result<()> {
        firn_runtime::run_with_https(self.program(), &self.https, async |context| self.start(context).await)
    }

    /// What is wrong between the settings.
    pub fn problems(&self) -> Vec<String> {
        [self.https.problems(&self.server), self.id_gen.problems(), self.more.people.problems()].concat()
    }

    pub fn program(&self) -> Program {
        Program { name: "firn", settings: self.server.clone(), is_front_door: true, needs_backends: true }
    }

    /// They drain in this order too, so analytics is still there for redirect's last clicks.
    pub async fn start(&self, context: &Context) -> Result<Vec<Arc<dyn Service>>> {
        Ok(vec![
            firn_id_gen::start_with(context, self.id_gen.clone(), self.more.clone()).await?,
            firn_redirect::start_with(context, self.redirect.clone(), self.visitors.clone()).await?,
            firn_analytics::start_with(context, self.analytics.clone(), self.conversions.clone()).await?,
        ])
    }
}
