//! Clicks, as visits.

use actix_web::http::StatusCode;
use actix_web::{HttpResponse, web};
use firn_api::Problem;
use firn_core::stats::{Block, Dimension, Kind, Row};
use serde_json::{Value, json};

use super::refusal::Refusal;
use super::{Answer, Call, summary, time};
use crate::compatible::{Clicks, Whose};

const MAX_A_PAGE: usize = 20_000;

impl Call<'_> {
    pub(super) async fn overview(&self) -> Answer {
        let found = self.service.total(&self.actor, Whose::All).await?;
        // Firn does not tell people from bots among these.
        let missed = Clicks { people: self.service.misses(&self.actor).await?, bots: 0 };
        Ok(HttpResponse::Ok().json(
            json!({ "visits": { "nonOrphanVisits": summary(found), "orphanVisits": summary(missed) } }),
        ))
    }

    pub(super) async fn visits(&self, whose: Whose<'_>) -> Answer {
        let (paging, with_bots) = (self.query.paging(None)?, !self.query.is_set("excludeBots"));
        let block = self.service.single_clicks(&self.actor, whose, self.query.dates()?, with_bots).await?;
        if paging.of(&block.rows).len() > MAX_A_PAGE {
            return Err(Problem::invalid(
                "itemsPerPage",
                format!("a page holds at most {MAX_A_PAGE} visits"),
            )
            .into());
        }
        // Redirects on this thread would wait for it.
        let written = web::block(move || {
            let visits = paging.of(&block.rows).iter().map(|row| view(&block, row)).collect();
            json!({ "visits": paging.page(visits, block.rows.len()) }).to_string()
        });
        let written = written.await.map_err(|error| Problem::internal(&error))?;
        Ok(HttpResponse::Ok().content_type("application/json").body(written))
    }

    /// Firn counts the requests for unknown codes, and keeps no single ones.
    pub(super) fn orphan_visits(&self) -> Answer {
        Ok(HttpResponse::Ok()
            .json(json!({ "visits": self.query.paging(None)?.page(Vec::<Value>::new(), 0) })))
    }
}

pub(super) fn cannot_be_deleted() -> Refusal {
    Refusal::new(
        StatusCode::FORBIDDEN,
        "forbidden",
        "Firn erases visits only with their link, or when their retention ends",
    )
}

fn view(block: &Block, row: &Row) -> Value {
    let known =
        |dimension: Dimension| Some(block.value(row, dimension)).filter(|value| value != dimension.blank());
    let location = known(Dimension::Country).map(|code| {
        json!({
            "countryName": isocountry::CountryCode::for_alpha2(&code).map_or(&*code, |country| country.name()),
            "countryCode": code,
            "regionName": null,
            "cityName": known(Dimension::City),
            "latitude": null,
            "longitude": null,
            "timezone": null,
            "isEmpty": false,
        })
    });
    json!({
        "date": time(row.at),
        "referer": known(Dimension::Referrer).unwrap_or_default(),
        "userAgent": agent(known(Dimension::Os).as_deref(), known(Dimension::Browser).as_deref()),
        "potentialBot": row.kind == Kind::Bot,
        "visitedUrl": null,
        "redirectUrl": null,
        "visitLocation": location,
    })
}

/// Firn keeps no user agent, and the web client charts what it parses from one. So this one says just that much.
fn agent(system: Option<&str>, browser: Option<&str>) -> String {
    let platform = match system {
        None if browser.is_none() => return String::new(),
        None => "",
        Some("Windows") => "Windows NT",
        Some("macOS") => "Macintosh",
        Some("iOS") => "iPhone",
        Some("ChromeOS") => "CrOS",
        Some(other) => other,
    };
    let product = match browser.unwrap_or("Unknown") {
        "Edge" => "Edg",
        "Samsung Internet" => "SamsungBrowser",
        other => other,
    };
    format!("Mozilla/5.0 ({platform}) {product}/0")
}
