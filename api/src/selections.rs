//! Marking and deleting many media in one request.

use axum::Json;
use axum::extract::State;
use axum::http::StatusCode;
use mekiki_domain::ids::AlbumId;
use mekiki_store::Marks;
use serde::Deserialize;
use utoipa::ToSchema;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use crate::App;
use crate::auth::Writable;
use crate::paging::LARGEST_PAGE;
use crate::problem::Problem;

pub(crate) fn routes() -> OpenApiRouter<App> {
    OpenApiRouter::new().routes(routes!(mark_media)).routes(routes!(delete_media))
}

/// What is left out stays as it is.
#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct MarkMedia {
    /// From 1 to 500. Each is a medium's id, or `ext:` and then your own id of an upload.
    media: Vec<String>,
    favorite: Option<bool>,
    hidden: Option<bool>,
}

/// Mark many media: all of them, or none if the call fails.
#[utoipa::path(post, path = "/v1/albums/{album}/marks", params(("album" = AlbumId, Path)), responses((status = NO_CONTENT)))]
async fn mark_media(
    State(app): State<App>,
    Writable(album): Writable,
    Json(MarkMedia { media, favorite, hidden }): Json<MarkMedia>,
) -> Result<StatusCode, Problem> {
    check_count("media", media.len())?;
    let media = app.media_known_as(album.id, &media).await?;
    app.store.mark_media(album.id, &media, Marks { favorite, hidden, pinned: None }).await?;
    Ok(StatusCode::NO_CONTENT)
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct DeleteMedia {
    /// From 1 to 500. Each is a medium's id, or `ext:` and then your own id of an upload.
    media: Vec<String>,
}

/// Delete many media: all of them, or none if the call fails.
#[utoipa::path(post, path = "/v1/albums/{album}/deletions", params(("album" = AlbumId, Path)), responses((status = NO_CONTENT)))]
async fn delete_media(
    State(app): State<App>,
    Writable(album): Writable,
    Json(DeleteMedia { media }): Json<DeleteMedia>,
) -> Result<StatusCode, Problem> {
    check_count("media", media.len())?;
    let media = app.media_known_as(album.id, &media).await?;
    app.store.delete_media(album.id, &media).await?;
    Ok(StatusCode::NO_CONTENT)
}

pub(crate) fn check_count(field: &str, count: usize) -> Result<(), Problem> {
    match count {
        0 => Err(Problem::invalid(format!("{field} is empty"))),
        1..=LARGEST_PAGE => Ok(()),
        _ => Err(Problem::too_large(format!("{field} takes {LARGEST_PAGE} at most"))),
    }
}
