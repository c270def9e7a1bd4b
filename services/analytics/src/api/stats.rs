//! The report: totals, a series and breakdowns.

use actix_web::{HttpRequest, HttpResponse, web};
use firn_access::Denied;
use firn_api::{Limit, Problem, Query, SignedIn};
use firn_core::UnixMillis;
use firn_core::stats::{self, DIMENSIONS, Dimension, Interval, MAX_VALUES, Point, Quarter, Share};
use firn_store::clicks::Question;
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use super::conversion_report::Converted;
use super::question::{Filters, Whose};
use super::range::{Span, When};
use super::{REPORTS, Reports, refuse_unknown};

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub(super) struct Shape {
    /// The step of the series. Without it, `day`, or `month` for a range that has too many days.
    #[param(inline)]
    interval: Option<Interval>,
    /// The most values that a breakdown names, beside the blank one. The rest are `other`. Without it, 1,000.
    #[param(value_type = Option<u16>, minimum = 1, maximum = 1000)]
    limit: Option<Limit>,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Stats {
    /// Redirects that were answered to people.
    pub clicks: u64,
    /// Distinct pairs of UTC day and visitor: exact up to 2,048, and then within 2%.
    pub visitors: u64,
    /// Redirects that were answered to crawlers, previews, scripts and prefetches.
    pub bots: u64,
    /// What the links had when they were imported. No range or filter applies to these.
    pub imported_clicks: u64,
    pub from: UnixMillis,
    pub to: UnixMillis,
    pub tz: String,
    pub interval: Interval,
    /// Only with a filter, which reads single clicks: earlier ones are no longer kept.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub covers_from: Option<UnixMillis>,
    pub series: Vec<Point>,
    pub breakdowns: Breakdowns,
}

/// Each sums to `clicks`, and has the commonest value first and `other` last.
#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Breakdowns {
    pub country: Vec<Share>,
    pub city: Vec<Share>,
    pub referrer: Vec<Share>,
    pub browser: Vec<Share>,
    pub os: Vec<Share>,
    pub device: Vec<Share>,
    pub source: Vec<Share>,
    pub utm_source: Vec<Share>,
    pub utm_medium: Vec<Share>,
    pub utm_campaign: Vec<Share>,
    pub variant: Vec<Share>,
}

impl Breakdowns {
    /// In the order of [`Dimension::ALL`].
    pub fn all(&self) -> [&[Share]; DIMENSIONS] {
        [
            &self.country,
            &self.city,
            &self.referrer,
            &self.browser,
            &self.os,
            &self.device,
            &self.source,
            &self.utm_source,
            &self.utm_medium,
            &self.utm_campaign,
            &self.variant,
        ]
    }
}

impl From<[Vec<Share>; DIMENSIONS]> for Breakdowns {
    fn from(all: [Vec<Share>; DIMENSIONS]) -> Self {
        let [
            country,
            city,
            referrer,
            browser,
            os,
            device,
            source,
            utm_source,
            utm_medium,
            utm_campaign,
            variant,
        ] = all;
        Self {
            country,
            city,
            referrer,
            browser,
            os,
            device,
            source,
            utm_source,
            utm_medium,
            utm_campaign,
            variant,
        }
    }
}

/// The same clicks, summed in other ways.
#[derive(Serialize, ToSchema)]
pub(super) struct Patterns {
    /// Clicks in `tz`: a row for each day of the week from Monday, with a number for each of its 24 hours.
    #[schema(value_type = Vec<Vec<u64>>)]
    hours: [[u64; 24]; 7],
    /// The referrers, with the hosts and apps of one site in one row.
    referrer_sites: Vec<Share>,
}

#[derive(Serialize)]
struct Answer {
    #[serde(flatten)]
    stats: Stats,
    #[serde(flatten)]
    patterns: Patterns,
    #[serde(flatten)]
    converted: Converted,
}

/// Report on clicks
///
/// For a link, a tag, a domain or everything.
#[utoipa::path(get, path = "/api/v1/stats", tag = "stats", params(Whose, When, Shape, Filters),
    responses((status = 200, description = "The report", body = Stats)))]
pub(super) async fn get_stats(
    SignedIn(actor): SignedIn,
    reports: web::Data<Reports>,
    request: HttpRequest,
    (Query(whose), Query(when), Query(filters)): (Query<Whose>, Query<When>, Query<Filters>),
    Query(shape): Query<Shape>,
) -> Result<HttpResponse, Problem> {
    refuse_unknown::<__path_get_stats>(&request)?;
    let span = when.span()?;
    if span.from.is_some() {
        // Too many points are refused before the store does any work.
        lay_out(&span, shape.interval, &[])?;
    }
    let _turn = REPORTS.take(actor.id()).await?;
    let (subject, link) = reports.subject(&actor, whose).await?;
    let mut question = Question { subject, range: span.range(), filter: filters.into() };
    // Filters could narrow a report down to one visitor.
    if actor.share().is_some() && !question.filter.is_empty() {
        return Err(Denied::OnlyShared.into());
    }
    let covers_from =
        if question.filter.is_empty() { None } else { Some(reports.narrow_to_kept(&mut question).await?) };
    let reading = reports.reading();
    let mut report = reading.clicks.report(question.clone()).await?;
    let Layout { from, to, interval, series } = lay_out(&span, shape.interval, &report.by_quarter)?;
    let limit = shape.limit.map_or(MAX_VALUES, Limit::get);
    let variants = report.rollup.breakdown(Dimension::Variant, report.clicks, MAX_VALUES);
    let converted = reports.converted(&actor, &question, link, &series, &variants).await?;
    let referrers = report.rollup.breakdown(Dimension::Referrer, report.clicks, MAX_VALUES);
    let patterns = Patterns {
        hours: stats::hours_of_week(&span.zone, &report.by_quarter),
        referrer_sites: stats::sites::by_site(&referrers, limit),
    };
    let stats = Stats {
        clicks: report.clicks,
        // An estimate can overshoot.
        visitors: report.rollup.visitors().min(report.clicks),
        bots: report.bots,
        imported_clicks: report.imported_clicks,
        from: from.start(),
        to: to.start(),
        tz: span.zone.iana_name().unwrap_or("UTC").into(),
        interval,
        covers_from,
        series,
        breakdowns: Dimension::ALL
            .map(|dimension| report.rollup.breakdown(dimension, report.clicks, limit))
            .into(),
    };
    Ok(reading.report(Answer { stats, patterns, converted }, &reports.context.settings.geo))
}

struct Layout {
    from: Quarter,
    to: Quarter,
    interval: Interval,
    series: Vec<Point>,
}

/// The series ends at the present, or at the last click if another machine's clock has put that later.
fn lay_out(span: &Span, asked: Option<Interval>, counts: &[(Quarter, u64)]) -> Result<Layout, Problem> {
    let now = Quarter::of(UnixMillis::now());
    let present = Quarter(counts.last().map_or(now, |&(last, _)| last.max(now)).0 + 1);
    let end = span.to.unwrap_or(present).min(present);
    let from =
        span.from.or(counts.first().map(|&(first, _)| first)).unwrap_or(Quarter(end.0.saturating_sub(1)));
    let with = |interval| {
        let series = stats::series(from..end, interval, &span.zone, counts)?;
        Ok(Layout { from, to: span.to.unwrap_or(present.max(from)), interval, series })
    };
    let layout = asked.map_or_else(|| with(Interval::Day).or_else(|_| with(Interval::Month)), with);
    layout.map_err(|error: stats::TooManyPoints| {
        Problem::invalid("interval", error).with_code("too_many_points")
    })
}
