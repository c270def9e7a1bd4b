//! Where Stripe sends its events.

use actix_web::http::StatusCode;
use actix_web::{HttpRequest, HttpResponse, web};
use firn_api::{Problem, Query, read_body};
use firn_core::Workspace;
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use super::Reports;

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub(super) struct Addressee {
    /// Without it, `default`.
    workspace: Option<String>,
}

#[derive(Serialize, ToSchema)]
struct StripeOutcome {
    /// What became of the event, for people. Stripe shows it beside the delivery.
    outcome: String,
}

/// Take an event from Stripe
///
/// It needs no key: the header `Stripe-Signature` must sign the body with the secret from `PUT /api/v1/stripe`.
#[utoipa::path(post, path = "/api/v1/stats/stripe", tag = "conversions", params(Addressee), request_body = Object, security(()),
    responses((status = 200, description = "It was recorded, or does not concern a link", body = StripeOutcome)))]
pub(super) async fn take_stripe_event(
    reports: web::Data<Reports>,
    request: HttpRequest,
    Query(addressee): Query<Addressee>,
    payload: web::Payload,
) -> Result<HttpResponse, Problem> {
    let workspace = addressee.workspace.map_or(Ok(Workspace::DEFAULT), |name| name.parse());
    let workspace = workspace.map_err(|error| Problem::invalid("workspace", error))?;
    let header =
        request.headers().get("stripe-signature").and_then(|value| value.to_str().ok()).unwrap_or_default();
    let body = read_body(&request, payload.into_inner()).await?;
    let stripe = reports.conversions.stripe_of(workspace, header, &body).await?.ok_or_else(|| {
        let detail = "this is not signed with the workspace's secret, or is more than 5 minutes old; see `firn conversions stripe`";
        Problem::new(StatusCode::BAD_REQUEST, "bad_signature", detail).in_field("Stripe-Signature")
    })?;
    let event = serde_json::from_slice(&body)
        .map_err(|error| Problem::malformed(format!("this is no event of Stripe's: {error}")))?;
    Ok(HttpResponse::Ok()
        .json(StripeOutcome { outcome: reports.conversions.take_from_stripe(&stripe, event).await? }))
}
