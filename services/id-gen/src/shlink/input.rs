//! A query as PHP reads it, and pages by number.

use std::ops::Range;
use std::time::Duration;

use actix_web::HttpRequest;
use firn_api::Problem;
use firn_core::UnixMillis;
use serde::Serialize;
use serde_json::{Value, json};

pub(super) struct Query(Vec<(String, String)>);

#[derive(Clone, Copy)]
pub(super) struct Paging {
    /// From 1.
    number: usize,
    /// `None` is everything.
    size: Option<usize>,
}

#[derive(Serialize)]
pub(super) struct Page<T> {
    data: Vec<T>,
    pagination: Value,
}

impl Query {
    pub fn of(request: &HttpRequest) -> Self {
        Self(url::form_urlencoded::parse(request.query_string().as_bytes()).into_owned().collect())
    }

    /// An empty one is absent.
    pub fn get(&self, name: &str) -> Option<&str> {
        self.all(name).pop()
    }

    /// Those of `name`, `name[]`, `name[0]` and so on.
    pub fn all(&self, name: &str) -> Vec<&str> {
        let named =
            self.0.iter().filter(|(key, value)| key.split('[').next() == Some(name) && !value.is_empty());
        named.map(|(_, value)| value.as_str()).collect()
    }

    pub fn is_set(&self, name: &str) -> bool {
        self.get(name).is_some_and(|value| !matches!(value, "false" | "0"))
    }

    /// From `startDate` up to `endDate`, whose whole second is included.
    pub fn dates(&self) -> Result<Range<Option<UnixMillis>>, Problem> {
        let read = |name| self.get(name).map(|text| instant(name, text)).transpose();
        let after = |end: UnixMillis| UnixMillis(end.0 - end.0.rem_euclid(1000)) + Duration::from_secs(1);
        Ok(read("startDate")?..read("endDate")?.map(after))
    }

    pub fn paging(&self, usual_size: Option<usize>) -> Result<Paging, Problem> {
        let number = |name, text: &str| {
            text.parse()
                .ok()
                .filter(|&number| number > 0)
                .ok_or_else(|| Problem::invalid(name, "expected 1 or more"))
        };
        let size = match self.get("itemsPerPage") {
            None => usual_size,
            Some("-1") => None,
            Some(text) => Some(number("itemsPerPage", text)?),
        };
        Ok(Paging { number: self.get("page").map_or(Ok(1), |text| number("page", text))?, size })
    }
}

impl Paging {
    pub fn places(self) -> Range<usize> {
        let size = self.size.unwrap_or(usize::MAX);
        size.saturating_mul(self.number - 1)..size.saturating_mul(self.number)
    }

    pub fn of<T>(self, all: &[T]) -> &[T] {
        let places = self.places();
        &all[places.start.min(all.len())..places.end.min(all.len())]
    }

    pub fn page<T>(self, data: Vec<T>, total: usize) -> Page<T> {
        let size = self.size.unwrap_or(total.max(1));
        let pagination = json!({
            "currentPage": self.number,
            "pagesCount": total.div_ceil(size).max(1),
            "itemsPerPage": size,
            "itemsInCurrentPage": data.len(),
            "totalItems": total,
        });
        Page { data, pagination }
    }
}

pub(super) fn instant(field: &str, text: &str) -> Result<UnixMillis, Problem> {
    // A + that is not escaped arrives as a space.
    let whole = if text.contains('T') { text.replace(' ', "+") } else { format!("{text}T00:00:00Z") };
    whole.parse().map_err(|_| Problem::invalid(field, "expected a time such as 2026-05-01T12:00:00+00:00"))
}
