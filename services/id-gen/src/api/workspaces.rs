//! `/api/v1/workspaces`.

use actix_web::{HttpResponse, web};
use firn_api::{Json, Page, Problem, Query, SignedIn};
use firn_core::Workspace;
use firn_core::workspace::Role;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::paging::Paging;
use crate::operations::Operations;

#[derive(Serialize, ToSchema)]
#[schema(as = Workspace)]
pub(super) struct WorkspaceView {
    pub name: Workspace,
    /// The caller's. It is `null` where a server's admin is not a member.
    #[schema(required)]
    pub role: Option<Role>,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct NewWorkspace {
    /// Up to 40 letters, digits, hyphens and underscores. It never changes.
    #[schema(examples("sales"))]
    name: String,
}

/// List workspaces
#[utoipa::path(get, path = "/api/v1/workspaces", tag = "people", params(Paging),
    responses((status = 200, description = "The caller's workspaces, or all of them for a server's admin", body = Page<WorkspaceView>)))]
pub(super) async fn list_workspaces(
    SignedIn(actor): SignedIn,
    operations: web::Data<Operations>,
    Query(paging): Query<Paging>,
) -> Result<HttpResponse, Problem> {
    let views = operations
        .people
        .workspaces(&actor)
        .await?
        .into_iter()
        .map(|(name, role)| WorkspaceView { name, role });
    Ok(HttpResponse::Ok().json(paging.cut(views, |view| view.name.to_string())))
}

/// Create a workspace
///
/// For the server's admins: the admin key, and the admins of `default`. A person who makes one is its first admin.
#[utoipa::path(post, path = "/api/v1/workspaces", tag = "people", request_body = NewWorkspace,
    responses((status = 201, description = "The workspace", body = WorkspaceView)))]
pub(super) async fn create_workspace(
    SignedIn(actor): SignedIn,
    operations: web::Data<Operations>,
    Json(new): Json<NewWorkspace>,
) -> Result<HttpResponse, Problem> {
    let (name, role) = operations.people.create_workspace(&actor, &new.name).await?;
    Ok(HttpResponse::Created().json(WorkspaceView { name, role }))
}
