//! Keys limited to one album. All of these need the admin key.

use axum::Json;
use axum::extract::{Path, State};
use axum::http::StatusCode;
use mekiki_domain::access::{Access, AlbumKey};
use mekiki_domain::ids::{AlbumId, KeyId};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use crate::App;
use crate::auth::Administered;
use crate::problem::{Problem, check_text};

pub(crate) fn routes() -> OpenApiRouter<App> {
    OpenApiRouter::new().routes(routes!(create_key, list_keys)).routes(routes!(change_key, revoke_key))
}

#[derive(Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct CreateKey {
    pub access: Access,
    /// Gives a read key the originals, with their GPS tags, and exact positions. A write key always gets them.
    #[serde(default)]
    pub originals: bool,
    /// Says whose it is, or what it is for.
    pub name: Option<String>,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct CreatedKey {
    #[serde(flatten)]
    pub key: AlbumKey,
    /// Shown this once.
    pub secret: String,
}

/// Make a key for this album. Needs the admin key.
#[utoipa::path(post, path = "/v1/albums/{album}/keys", params(("album" = AlbumId, Path)),
    responses((status = CREATED, body = CreatedKey)))]
async fn create_key(
    State(app): State<App>,
    Administered(album): Administered,
    Json(request): Json<CreateKey>,
) -> Result<(StatusCode, Json<CreatedKey>), Problem> {
    check_text("name", request.name.as_deref())?;
    let (key, secret) =
        app.store.create_key(album.id, request.access, request.originals, request.name.as_deref()).await?;
    Ok((StatusCode::CREATED, Json(CreatedKey { key, secret })))
}

/// List the album's keys. Needs the admin key.
#[utoipa::path(get, path = "/v1/albums/{album}/keys", params(("album" = AlbumId, Path)),
    responses((status = OK, body = Vec<AlbumKey>)))]
async fn list_keys(
    State(app): State<App>,
    Administered(album): Administered,
) -> Result<Json<Vec<AlbumKey>>, Problem> {
    Ok(Json(app.store.keys(album.id).await?))
}

#[derive(Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct ChangeKey {
    pub name: Option<String>,
}

/// Rename a key. Needs the admin key.
#[utoipa::path(patch, path = "/v1/albums/{album}/keys/{key}", responses((status = OK, body = AlbumKey)))]
async fn change_key(
    State(app): State<App>,
    _: Administered,
    Path((album, key)): Path<(AlbumId, KeyId)>,
    Json(ChangeKey { name }): Json<ChangeKey>,
) -> Result<Json<AlbumKey>, Problem> {
    check_text("name", name.as_deref())?;
    Ok(Json(app.store.change_key(album, key, name.as_deref()).await?))
}

/// Revoke a key, at once. Needs the admin key.
#[utoipa::path(delete, path = "/v1/albums/{album}/keys/{key}", responses((status = NO_CONTENT)))]
async fn revoke_key(
    State(app): State<App>,
    _: Administered,
    Path((album, key)): Path<(AlbumId, KeyId)>,
) -> Result<StatusCode, Problem> {
    app.store.revoke_key(album, key).await?;
    Ok(StatusCode::NO_CONTENT)
}
