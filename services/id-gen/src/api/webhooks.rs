//! `/api/v1/webhooks`.

use actix_web::{HttpResponse, web};
use firn_api::{Json, Page, Problem, Query, SignedIn};
use firn_core::webhook::{EventType, Format, Webhook};
use firn_core::{Id, UnixMillis};
use firn_store::webhooks::Delivery;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::paging::Paging;
use crate::operations::Operations;
use crate::webhooks::{WebhookFields, host_of};

#[derive(Serialize, ToSchema)]
#[schema(as = Webhook)]
pub(super) struct WebhookView {
    id: Id,
    /// The URL of a chat is a secret, so only its host is shown.
    url: String,
    format: Format,
    events: Vec<EventType>,
    #[schema(required)]
    tag: Option<String>,
    /// It is answered only when it is made.
    #[serde(skip_serializing_if = "Option::is_none")]
    secret: Option<String>,
    /// `active`, `failing` or `disabled`.
    state: &'static str,
    disabled: bool,
    /// Why it is failing or disabled.
    #[schema(required)]
    detail: Option<String>,
    #[schema(required)]
    retry_at: Option<UnixMillis>,
    #[schema(required)]
    last_delivered_at: Option<UnixMillis>,
    created_at: UnixMillis,
}

#[derive(Serialize, ToSchema)]
#[schema(as = Delivery)]
pub(super) struct DeliveryView {
    /// Names this attempt.
    id: String,
    /// The `webhook-id` header, which all attempts at one event share.
    event_id: String,
    #[serde(rename = "type")]
    event: EventType,
    at: UnixMillis,
    duration_ms: u64,
    succeeded: bool,
    /// `null` if no answer came.
    #[schema(required)]
    status: Option<u16>,
    /// The beginning of the answer, or why there was none.
    detail: String,
    /// What was sent. Lists leave it out.
    #[serde(skip_serializing_if = "Option::is_none")]
    body: Option<String>,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct WebhookTest {
    /// Without it, the webhook's first.
    #[serde(rename = "type")]
    event: Option<EventType>,
}

/// List webhooks
#[utoipa::path(get, path = "/api/v1/webhooks", tag = "webhooks", params(Paging),
    responses((status = 200, description = "A page of them, without their secrets", body = Page<WebhookView>)))]
pub(super) async fn list_webhooks(
    SignedIn(actor): SignedIn,
    operations: web::Data<Operations>,
    Query(paging): Query<Paging>,
) -> Result<HttpResponse, Problem> {
    let mut views = Vec::new();
    for webhook in operations.webhooks.list(&actor).await? {
        views.push(view(&operations, webhook).await?);
    }
    Ok(HttpResponse::Ok().json(paging.cut(views, |webhook| format!("{:019}", webhook.id.get()))))
}

/// Create a webhook
#[utoipa::path(post, path = "/api/v1/webhooks", tag = "webhooks", request_body = WebhookFields,
    responses((status = 201, description = "The webhook, with its secret", body = WebhookView)))]
pub(super) async fn create_webhook(
    SignedIn(actor): SignedIn,
    operations: web::Data<Operations>,
    Json(fields): Json<WebhookFields>,
) -> Result<HttpResponse, Problem> {
    let webhook = operations.webhooks.create(&actor, fields).await?;
    Ok(HttpResponse::Created()
        .json(WebhookView { secret: Some(webhook.secret.clone()), ..view_with(webhook, None) }))
}

/// Show a webhook
#[utoipa::path(get, path = "/api/v1/webhooks/{id}", tag = "webhooks", params(("id" = String, Path)),
    responses((status = 200, description = "The webhook", body = WebhookView)))]
pub(super) async fn get_webhook(
    SignedIn(actor): SignedIn,
    operations: web::Data<Operations>,
    id: web::Path<String>,
) -> Result<HttpResponse, Problem> {
    Ok(HttpResponse::Ok().json(view(&operations, operations.webhooks.get(&actor, &id).await?).await?))
}

/// Edit a webhook
///
/// Any edit, even an empty one, has what waits tried again at once.
#[utoipa::path(patch, path = "/api/v1/webhooks/{id}", tag = "webhooks", params(("id" = String, Path)), request_body = WebhookFields,
    responses((status = 200, description = "The webhook", body = WebhookView)))]
pub(super) async fn edit_webhook(
    SignedIn(actor): SignedIn,
    operations: web::Data<Operations>,
    id: web::Path<String>,
    Json(fields): Json<WebhookFields>,
) -> Result<HttpResponse, Problem> {
    Ok(HttpResponse::Ok()
        .json(view(&operations, operations.webhooks.edit(&actor, &id, fields).await?).await?))
}

/// Remove a webhook
///
/// The events that wait for it are dropped.
#[utoipa::path(delete, path = "/api/v1/webhooks/{id}", tag = "webhooks", params(("id" = String, Path)),
    responses((status = 204, description = "It is removed")))]
pub(super) async fn remove_webhook(
    SignedIn(actor): SignedIn,
    operations: web::Data<Operations>,
    id: web::Path<String>,
) -> Result<HttpResponse, Problem> {
    operations.webhooks.remove(&actor, &id).await?;
    Ok(HttpResponse::NoContent().finish())
}

/// Rotate a webhook's secret
///
/// For 24 hours, deliveries are signed with the old secret too.
#[utoipa::path(post, path = "/api/v1/webhooks/{id}/secret", tag = "webhooks", params(("id" = String, Path)),
    responses((status = 200, description = "The webhook, with its new secret", body = WebhookView)))]
pub(super) async fn rotate_secret(
    SignedIn(actor): SignedIn,
    operations: web::Data<Operations>,
    id: web::Path<String>,
) -> Result<HttpResponse, Problem> {
    let webhook = operations.webhooks.rotate_secret(&actor, &id).await?;
    let progress = operations.webhooks.progress(&webhook).await.unwrap_or_default();
    Ok(HttpResponse::Ok()
        .json(WebhookView { secret: Some(webhook.secret.clone()), ..view_with(webhook, progress) }))
}

/// Send a sample event
#[utoipa::path(post, path = "/api/v1/webhooks/{id}/test", tag = "webhooks", params(("id" = String, Path)), request_body = WebhookTest,
    responses((status = 200, description = "The attempt, whether or not it succeeded", body = DeliveryView)))]
pub(super) async fn test_webhook(
    SignedIn(actor): SignedIn,
    operations: web::Data<Operations>,
    id: web::Path<String>,
    Json(test): Json<WebhookTest>,
) -> Result<HttpResponse, Problem> {
    Ok(HttpResponse::Ok().json(DeliveryView::from(operations.webhooks.test(&actor, &id, test.event).await?)))
}

/// List a webhook's latest deliveries
///
/// Newest first.
#[utoipa::path(get, path = "/api/v1/webhooks/{id}/deliveries", tag = "webhooks", params(("id" = String, Path), Paging),
    responses((status = 200, description = "A page of attempts", body = Page<DeliveryView>)))]
pub(super) async fn list_deliveries(
    SignedIn(actor): SignedIn,
    operations: web::Data<Operations>,
    id: web::Path<String>,
    Query(paging): Query<Paging>,
) -> Result<HttpResponse, Problem> {
    let views = operations.webhooks.deliveries(&actor, &id).await?.into_iter().map(DeliveryView::from);
    let position = |delivery: &DeliveryView| {
        let number = delivery.id.get(1..).and_then(|number| number.parse::<u64>().ok()).unwrap_or(0);
        format!("{:016x}{:016x}{:.1}", !(delivery.at.0 as u64), !number, delivery.id)
    };
    Ok(HttpResponse::Ok().json(paging.cut(views, position)))
}

/// Show a delivery
#[utoipa::path(get, path = "/api/v1/webhooks/{id}/deliveries/{delivery}", tag = "webhooks",
    params(("id" = String, Path), ("delivery" = String, Path)),
    responses((status = 200, description = "The attempt, with its body", body = DeliveryView)))]
pub(super) async fn get_delivery(
    SignedIn(actor): SignedIn,
    operations: web::Data<Operations>,
    path: web::Path<(String, String)>,
) -> Result<HttpResponse, Problem> {
    let (delivery, body) = operations.webhooks.delivery(&actor, &path.0, &path.1).await?;
    Ok(HttpResponse::Ok().json(DeliveryView { body: Some(body), ..delivery.into() }))
}

/// Send a delivery again
///
/// With the same `webhook-id` and body.
#[utoipa::path(post, path = "/api/v1/webhooks/{id}/deliveries/{delivery}/resend", tag = "webhooks",
    params(("id" = String, Path), ("delivery" = String, Path)),
    responses((status = 200, description = "The new attempt, whether or not it succeeded", body = DeliveryView)))]
pub(super) async fn resend_delivery(
    SignedIn(actor): SignedIn,
    operations: web::Data<Operations>,
    path: web::Path<(String, String)>,
) -> Result<HttpResponse, Problem> {
    Ok(HttpResponse::Ok()
        .json(DeliveryView::from(operations.webhooks.resend(&actor, &path.0, &path.1).await?)))
}

async fn view(operations: &Operations, webhook: Webhook) -> Result<WebhookView, Problem> {
    let progress = operations.webhooks.progress(&webhook).await?;
    Ok(view_with(webhook, progress))
}

fn view_with(webhook: Webhook, progress: Option<firn_store::webhooks::Progress>) -> WebhookView {
    let last_delivered_at = progress.as_ref().and_then(|progress| progress.last_success);
    let current =
        progress.filter(|progress| progress.version == webhook.version && webhook.disabled.is_none());
    let failing = current.and_then(|progress| progress.events_failing.or(progress.clicks_failing));
    let disabled = webhook.disabled.is_some();
    WebhookView {
        id: webhook.id,
        url: if webhook.format == Format::Json { webhook.url } else { format!("{}/…", host_of(&webhook)) },
        format: webhook.format,
        events: webhook.events,
        tag: webhook.tag,
        secret: None,
        state: if disabled { "disabled" } else { failing.as_ref().map_or("active", |_| "failing") },
        disabled,
        retry_at: failing.as_ref().map(|failing| failing.retry_at),
        detail: webhook.disabled.or(failing.map(|failing| failing.cause)),
        last_delivered_at,
        created_at: webhook.created_at,
    }
}

impl From<Delivery> for DeliveryView {
    fn from(delivery: Delivery) -> Self {
        let succeeded = delivery.succeeded();
        let Delivery { id, event_id, event, at, duration_ms, status, detail } = delivery;
        Self { id, event_id, event, at, duration_ms, succeeded, status, detail, body: None }
    }
}
