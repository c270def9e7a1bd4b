//! `/api/v1/stripe`.

use actix_web::{HttpResponse, web};
use firn_access::Actor;
use firn_api::{Json, Problem, SignedIn};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::operations::Operations;

#[derive(Serialize, ToSchema)]
pub(super) struct StripeConnection {
    connected: bool,
    /// Where Stripe is to send its events.
    url: String,
    /// The types of event that it is to send.
    events: &'static [&'static str],
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct NewStripeSecret {
    /// The endpoint's signing secret, which begins with `whsec_`.
    #[schema(write_only)]
    secret: String,
}

/// Show the connection to Stripe
#[utoipa::path(get, path = "/api/v1/stripe", tag = "conversions",
    responses((status = 200, description = "What to enter at Stripe", body = StripeConnection)))]
pub(super) async fn get_stripe(
    SignedIn(actor): SignedIn,
    operations: web::Data<Operations>,
) -> Result<HttpResponse, Problem> {
    Ok(view(&operations, &actor, operations.stripe.is_connected(&actor).await?))
}

/// Connect Stripe
#[utoipa::path(put, path = "/api/v1/stripe", tag = "conversions", request_body = NewStripeSecret,
    responses((status = 200, description = "Its events now count", body = StripeConnection)))]
pub(super) async fn connect_stripe(
    SignedIn(actor): SignedIn,
    operations: web::Data<Operations>,
    Json(new): Json<NewStripeSecret>,
) -> Result<HttpResponse, Problem> {
    operations.stripe.connect(&actor, &new.secret).await?;
    Ok(view(&operations, &actor, true))
}

/// Disconnect Stripe
#[utoipa::path(delete, path = "/api/v1/stripe", tag = "conversions",
    responses((status = 204, description = "Its events are refused")))]
pub(super) async fn disconnect_stripe(
    SignedIn(actor): SignedIn,
    operations: web::Data<Operations>,
) -> Result<HttpResponse, Problem> {
    operations.stripe.disconnect(&actor).await?;
    Ok(HttpResponse::NoContent().finish())
}

fn view(operations: &Operations, actor: &Actor, connected: bool) -> HttpResponse {
    let url = format!(
        "{}/api/v1/stats/stripe?workspace={}",
        operations.links.directory.public_url(),
        actor.workspace()
    );
    HttpResponse::Ok().json(StripeConnection {
        connected,
        url,
        events: &firn_core::conversion::STRIPE_EVENTS,
    })
}
