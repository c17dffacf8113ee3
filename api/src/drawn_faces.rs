//! Faces that the models missed.

use axum::Json;
use axum::extract::Path;
use axum::http::StatusCode;
use mekiki_domain::geometry::Rect;
use mekiki_domain::ids::{AlbumId, MediumId, PersonId};
use mekiki_domain::person::Person;
use serde::Deserialize;
use utoipa::ToSchema;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use crate::App;
use crate::auth::Writable;
use crate::problem::Problem;
use crate::undo::Undoable;

pub(crate) fn routes() -> OpenApiRouter<App> {
    OpenApiRouter::new().routes(routes!(draw_face)).routes(routes!(erase_drawn_face))
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct DrawFace {
    /// In the photo's pixels, as a face's `box` is.
    #[serde(rename = "box")]
    rect: Rect,
    /// Someone new by default.
    person: Option<PersonId>,
}

/// Say where in a photo someone is whom the models missed. Returns that person.
#[utoipa::path(post, path = "/v1/albums/{album}/media/{medium}/drawn-faces", responses((status = CREATED, body = Person)))]
async fn draw_face(
    _: Writable,
    Undoable(store): Undoable,
    Path((album, medium)): Path<(AlbumId, MediumId)>,
    Json(DrawFace { rect, person }): Json<DrawFace>,
) -> Result<(StatusCode, Json<Person>), Problem> {
    if !rect.0.iter().all(|length| length.is_finite()) || rect.0[2..].iter().any(|&side| side < 1.0) {
        return Err(Problem::invalid("box takes x, y, a width and a height, in pixels"));
    }
    let person = store.draw_face(album, medium, rect, person).await?;
    Ok((StatusCode::CREATED, Json(store.changed_person(album, person).await?)))
}

/// Remove a drawn face. `face` is its index in the record's `drawn_faces`.
#[utoipa::path(delete, path = "/v1/albums/{album}/media/{medium}/drawn-faces/{face}", responses((status = NO_CONTENT)))]
async fn erase_drawn_face(
    _: Writable,
    Undoable(store): Undoable,
    Path((album, medium, face)): Path<(AlbumId, MediumId, u16)>,
) -> Result<StatusCode, Problem> {
    store.erase_drawn_face(album, medium, face).await?;
    Ok(StatusCode::NO_CONTENT)
}
