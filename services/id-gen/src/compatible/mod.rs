//! What the adapters for YOURLS and Shlink share: their setting, their paths, and the counts and orders that their
//! clients expect and Firn's own API does without.

mod clicks;
mod listing;
mod shadowed;

use std::net::IpAddr;
use std::sync::Arc;
use std::time::Duration;

use actix_web::http::StatusCode;
use actix_web::web::{self, ServiceConfig};
use actix_web::{HttpRequest, HttpResponse};
use firn_access::Turns;
use firn_api::foreign;
use firn_core::compatible::CompatibleApi;
use firn_runtime::{Context, Service};

pub(crate) use self::clicks::Whose;
pub(crate) use self::listing::{Counted, Order, Selection, SortKey};
pub(crate) use crate::links::Clicks;
use crate::operations::Operations;
use crate::{shlink, yourls};

/// For reads that may pass through every link, or many clicks.
pub(crate) static LONG_READS: Turns = Turns::new("lists and totals", 4, 2, Duration::from_secs(60));

#[derive(Clone, Default, clap::Args)]
#[command(next_help_heading = "Old clients")]
#[non_exhaustive]
pub struct CompatibleSettings {
    /// Also answer the clients of these shorteners, with commas between: yourls, shlink
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    pub compatible_apis: Vec<CompatibleApi>,
}

pub(crate) struct Compatible {
    pub context: Context,
    pub operations: web::Data<Operations>,
    totals: listing::Totals,
}

impl Compatible {
    pub fn start(context: &Context, operations: web::Data<Operations>) -> web::Data<Self> {
        context.tasks.spawn_until_stop("looking for hidden links", shadowed::warn(operations.links.clone()));
        web::Data::new(Self { context: context.clone(), operations, totals: Default::default() })
    }

    pub fn pages(own: &web::Data<Self>, routes: &mut ServiceConfig) {
        let (apis, origins) = (&own.operations.links.compatible_apis, &own.context.settings.cors_origins);
        routes.app_data(own.clone());
        if apis.contains(&CompatibleApi::Yourls) {
            routes.service(foreign::routes(yourls::PATHS, origins, yourls::answer));
        }
        if apis.contains(&CompatibleApi::Shlink) {
            routes.service(foreign::routes(shlink::PATHS, origins, shlink::answer));
        }
    }

    pub fn client(&self, request: &HttpRequest) -> Option<IpAddr> {
        self.context.settings.trusted_proxies.client(request.head())
    }
}

/// The gateway cannot know which APIs are on, so it asks id-gen first. This answers 421 for those that are off, and the
/// gateway then takes the path for a code. It must be the last service.
pub(crate) fn passing_on() -> Arc<dyn Service> {
    struct PassingOn;
    impl Service for PassingOn {
        fn pages(&self, routes: &mut ServiceConfig) {
            let pass = async || {
                HttpResponse::build(StatusCode::MISDIRECTED_REQUEST)
                    .body("This API is not in --compatible-apis.\n")
            };
            routes.service(foreign::routes(&[yourls::PATHS, shlink::PATHS].concat(), &[], pass));
        }
    }
    Arc::new(PassingOn)
}
