//! The statistics API.

mod clicks;
mod conversion_report;
mod conversions;
mod feed;
mod links;
mod misses;
mod question;
mod range;
mod ranking;
mod reading;
mod stats;
mod stripe;

use std::time::Duration;

use actix_web::HttpRequest;
use actix_web::http::Method;
use firn_access::{Action, Turns};
use firn_api::{Limit, Problem, Routes};
use firn_core::Link;
use firn_runtime::Context;
use firn_store::StoreError;
use serde::Deserialize;
use utoipa::openapi::{ObjectBuilder, RefOr, Schema, Type};
use utoipa::{IntoParams, OpenApi, PartialSchema};

pub use links::LinkClicks;
pub use misses::{Miss, Misses};
use reading::DescribeRegions;
pub use stats::{Breakdowns, Stats};

/// How many links are looked up at once.
const LOOKUPS: usize = 32;
/// Taken before anything is read, so that a report that waits holds nothing but its request.
static REPORTS: Turns = Turns::new("reports", 4, 2, Duration::from_secs(60));

#[derive(OpenApi)]
#[openapi(modifiers(&DescribeRegions), components(schemas(conversion_report::Converted, stats::Patterns)), paths(
    stats::get_stats,
    links::top_links,
    links::link_totals,
    misses::list_misses,
    clicks::list_clicks,
    feed::read_feed,
    conversions::report_conversion,
    stripe::take_stripe_event
))]
pub(crate) struct Description;

pub(crate) struct Reports {
    pub context: Context,
    pub retention: Duration,
    pub codes: firn_feed::Codes,
    pub conversions: crate::conversions::Conversions,
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub(crate) struct Paging {
    #[serde(default)]
    #[param(value_type = Option<u16>, minimum = 1, maximum = 1000)]
    limit: Limit,
    cursor: Option<String>,
}

pub(crate) fn routes() -> Routes {
    Routes::default()
        .route(Method::GET, "/stats", Action::ReadSummary, stats::get_stats)
        .route(Method::GET, "/stats/top", Action::ReadReports, links::top_links)
        .route(Method::GET, "/stats/totals", Action::ReadReports, links::link_totals)
        .route(Method::GET, "/stats/misses", Action::ReadMisses, misses::list_misses)
        .route(Method::GET, "/stats/clicks", Action::ReadReports, clicks::list_clicks)
        .route(Method::GET, "/stats/feed", Action::ReadReports, feed::read_feed)
        .route(Method::POST, "/stats/conversions", Action::ReportConversions, conversions::report_conversion)
        .open(Method::POST, "/stats/stripe", stripe::take_stripe_event)
}

/// The routes share groups of parameters, and serde cannot refuse an unknown field across several structs. A misspelt
/// filter must not pass for no filter, so the route's own description decides.
fn refuse_unknown<Route: utoipa::Path>(request: &HttpRequest) -> Result<(), Problem> {
    let parameters = Route::operation().parameters.unwrap_or_default().into_iter();
    let known: Vec<_> = parameters
        .filter_map(|known| if let RefOr::T(known) = known { Some(known.name) } else { None })
        .collect();
    let mut names = form_urlencoded::parse(request.query_string().as_bytes()).map(|(name, _)| name);
    match names.find(|name| !known.iter().any(|known| known == name)) {
        None => Ok(()),
        Some(name) => {
            let cause = format!("unknown field, expected one of {}", known.join(", "));
            Err(Problem::invalid(name, cause).with_code("unknown_field"))
        }
    }
}

/// A link that cannot be read is as good as absent, and fails no list that it is part of.
async fn readable(
    found: impl Future<Output = Result<Option<Link>, StoreError>>,
) -> Result<Option<Link>, StoreError> {
    match found.await {
        Err(StoreError::Corrupt(_)) => Ok(None),
        outcome => outcome,
    }
}

/// A form sends its empty boxes too.
fn given(value: &Option<String>) -> Option<&str> {
    value.as_deref().map(str::trim).filter(|text| !text.is_empty())
}

/// A cursor is whole numbers with dots between.
fn cursor<const N: usize>(text: &Option<String>) -> Result<Option<[u64; N]>, Problem> {
    let parse = |text: &str| {
        let numbers: Option<Vec<u64>> = text.split('.').map(|number| number.parse().ok()).collect();
        let numbers = numbers.and_then(|numbers| numbers.try_into().ok());
        numbers.ok_or_else(|| Problem::invalid("cursor", "expected the `next_cursor` of an earlier page"))
    };
    given(text).map(parse).transpose()
}

/// The schema of `T` with one more field. It stays one object, as the first release described it.
fn with_flag<T: PartialSchema>(name: &str, description: &str) -> RefOr<Schema> {
    let mut schema = T::schema();
    if let RefOr::T(Schema::Object(object)) = &mut schema {
        let flag = ObjectBuilder::new().schema_type(Type::Boolean).description(Some(description));
        object.properties.insert(name.into(), flag.into());
        object.required.push(name.into());
    }
    schema
}
