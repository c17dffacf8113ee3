//! Undoing what the calls of one action changed.

use axum::Json;
use axum::extract::{FromRequestParts, State};
use axum::http::StatusCode;
use axum::http::request::Parts;
use mekiki_domain::ids::{ActionId, AlbumId};
use mekiki_store::Store;
use serde::Deserialize;
use utoipa::ToSchema;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use crate::App;
use crate::auth::Writable;
use crate::problem::Problem;

pub(crate) fn routes() -> OpenApiRouter<App> {
    OpenApiRouter::new().routes(routes!(undo))
}

/// The store, for a call that is part of the action in its `X-Mekiki-Action` header, if it has one.
pub(crate) struct Undoable(pub Store);

impl FromRequestParts<App> for Undoable {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, app: &App) -> Result<Self, Problem> {
        let action = parts.headers.get("x-mekiki-action").map(|id| id.to_str().unwrap_or_default().parse());
        let action = action.transpose().map_err(|_| Problem::invalid("X-Mekiki-Action takes a UUID"))?;
        Ok(Self(app.store.as_part_of(action)))
    }
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct Undo {
    /// The UUID that the action's calls had in their `X-Mekiki-Action` header.
    action: ActionId,
}

/// Undo the album's latest action: corrections of times and places, and changes to people and faces other than deleting a person.
///
/// It answers 409 after an hour, and after any other such change or a deletion in the album.
#[utoipa::path(post, path = "/v1/albums/{album}/undo", params(("album" = AlbumId, Path)), responses((status = NO_CONTENT)))]
async fn undo(
    State(app): State<App>,
    Writable(album): Writable,
    Json(Undo { action }): Json<Undo>,
) -> Result<StatusCode, Problem> {
    app.store.undo(album.id, action).await?;
    Ok(StatusCode::NO_CONTENT)
}
