//! Reporting a conversion.

use actix_web::{HttpResponse, web};
use firn_api::{Json, Problem, SignedIn};
use firn_feed::ConversionView;

use super::Reports;
use crate::conversions::{ConversionError, NewConversion, Recorded};

/// Report a conversion or a refund
#[utoipa::path(post, path = "/api/v1/stats/conversions", tag = "conversions", request_body = NewConversion,
    responses((status = 201, description = "The conversion. For a refund, its sale", body = ConversionView),
        (status = 200, description = "This external ID was reported before, and nothing has changed", body = ConversionView)))]
pub(super) async fn report_conversion(
    SignedIn(actor): SignedIn,
    reports: web::Data<Reports>,
    Json(new): Json<NewConversion>,
) -> Result<HttpResponse, Problem> {
    let Recorded { conversion, link, is_new } = reports.conversions.record(&actor, new.check()?).await?;
    let mut response = if is_new { HttpResponse::Created() } else { HttpResponse::Ok() };
    Ok(response.json(ConversionView::new(&reports.context.directory, conversion, link)))
}

impl From<ConversionError> for Problem {
    fn from(error: ConversionError) -> Self {
        let (field, code) = match error {
            ConversionError::Invalid(field, _) => (field, "invalid_value"),
            ConversionError::Forged => ("click", "invalid_token"),
            ConversionError::Outdated(_) => ("click", "outdated_token"),
            ConversionError::UnknownCustomer => ("customer", "unknown_customer"),
            ConversionError::UnknownSale => ("refund_of", "unknown_sale"),
            ConversionError::Denied(denied) => return denied.into(),
            ConversionError::Store(error) => return error.into(),
        };
        Self::invalid(field, error).with_code(code)
    }
}
