//! One request's reads of the statistics. An answer names the regions whose latest clicks it may lack.

use std::sync::Arc;

use actix_web::{HttpResponse, HttpResponseBuilder};
use firn_core::UnixMillis;
use firn_core::stats::Quarter;
use firn_runtime::geo::GeoSettings;
use firn_store::StoreError;
use firn_store::clicks::{ClickStore, Question, StaleRegions};
use serde::Serialize;
use utoipa::openapi::{ArrayBuilder, HeaderBuilder, Object, OpenApi, RefOr, Schema, Type};
use utoipa::{Modify, PartialSchema, ToSchema};

use super::Reports;

const HEADER: &str = "Firn-Stale-Regions";
const MEANING: &str =
    "Only while some regions cannot be reached: their names. Their latest clicks may be missing.";

pub(super) struct Reading {
    pub clicks: Arc<dyn ClickStore>,
    pub stale: StaleRegions,
}

#[derive(Serialize)]
struct WithRemarks<T> {
    #[serde(flatten)]
    body: T,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    stale_regions: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    places_credit: Option<Credit>,
}

/// Only if the source of countries and cities asks for it: a link to show beside them.
#[derive(Serialize, ToSchema)]
struct Credit {
    text: &'static str,
    url: &'static str,
}

impl Reports {
    pub(super) fn reading(&self) -> Reading {
        let (clicks, stale) = (&self.context.store.clicks, StaleRegions::default());
        Reading { clicks: clicks.tolerating(stale.clone()).unwrap_or_else(|| clicks.clone()), stale }
    }
}

impl Reading {
    /// By the rollups, which are kept for ever and know no filter.
    pub async fn has_clicks_before(&self, question: &Question, time: UnixMillis) -> Result<bool, StoreError> {
        let range = Quarter::ALL.start..Quarter::of(time);
        let report =
            self.clicks.report(Question { range, ..Question::about(question.subject.clone()) }).await?;
        Ok(report.clicks + report.bots > 0)
    }

    /// Call it after the reads.
    pub fn response(&self) -> HttpResponseBuilder {
        let (mut response, names) = (HttpResponse::Ok(), self.stale.names());
        if !names.is_empty() {
            response.insert_header((HEADER, names.join(", ")));
        }
        response
    }

    /// With the regions in the body too, and the credit for its places.
    pub fn report(&self, body: impl Serialize, geo: &GeoSettings) -> HttpResponse {
        let places_credit = geo.credit().map(|(text, url)| Credit { text, url });
        self.response().json(WithRemarks { body, stale_regions: self.stale.names(), places_credit })
    }
}

/// Adds these to the API's description.
pub(super) struct DescribeRegions;

impl Modify for DescribeRegions {
    fn modify(&self, api: &mut OpenApi) {
        let text = || Object::with_type(Type::String);
        for operation in api.paths.paths.values_mut().filter_map(|path| path.get.as_mut()) {
            if let Some(RefOr::T(answer)) = operation.responses.responses.get_mut("200") {
                let header = HeaderBuilder::new().schema(Some(text())).description(Some(MEANING));
                answer.headers.insert(HEADER.into(), header.build().into());
            }
        }
        let schemas = api.components.as_mut().map(|components| &mut components.schemas);
        let Some(schemas) = schemas else { return };
        let parts = ["Patterns", "Converted"].map(|name| schemas.remove(name));
        if let Some(RefOr::T(Schema::Object(report))) = schemas.get_mut("Stats") {
            for part in parts {
                if let Some(RefOr::T(Schema::Object(part))) = part {
                    report.properties.extend(part.properties);
                }
            }
            let names = ArrayBuilder::new().items(text()).description(Some(MEANING));
            report.properties.insert("stale_regions".into(), names.into());
            report.properties.insert("places_credit".into(), Credit::schema());
        }
    }
}
