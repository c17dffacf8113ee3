//! Records.

use std::time::Duration;

use axum::Json;
use axum::extract::{Path, Query, State};
use axum::http::StatusCode;
use mekiki_domain::ids::{AlbumId, MediumId};
use mekiki_domain::record::{Page, Record};
use serde::Deserialize;
use tokio::time::Instant;
use utoipa::IntoParams;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use crate::App;
use crate::auth::{Readable, Writable};
use crate::paging::{LARGEST_PAGE, PageQuery};
use crate::problem::Problem;

const LONGEST_WAIT: u64 = 60;
/// A waiter asks again after a fifth of the time that it has waited, within these bounds.
const POLL_PAUSES: (Duration, Duration) = (Duration::from_millis(100), Duration::from_secs(1));

pub(crate) fn routes() -> OpenApiRouter<App> {
    OpenApiRouter::new().routes(routes!(list_media)).routes(routes!(get_medium, delete_medium))
}

#[derive(Deserialize, IntoParams)]
struct Selection {
    /// Up to 500 ids with commas between them. The page then holds those that exist, in this order.
    ids: Option<String>,
}

/// List the album's records, in the order of arrival.
#[utoipa::path(get, path = "/v1/albums/{album}/media", params(("album" = AlbumId, Path), Selection, PageQuery),
    responses((status = OK, body = Page<Record>)))]
async fn list_media(
    State(app): State<App>,
    Readable(album): Readable,
    Query(selection): Query<Selection>,
    Query(page): Query<PageQuery>,
) -> Result<Json<Page<Record>>, Problem> {
    let Some(ids) = selection.ids else {
        return Ok(Json(app.store.list_records(album.id, page.paging()?).await?));
    };
    let ids: Vec<MediumId> =
        ids.split(',').map(str::parse).collect::<Result<_, _>>().map_err(Problem::invalid)?;
    if ids.len() > LARGEST_PAGE {
        return Err(Problem::too_large(format!("ids takes {LARGEST_PAGE} at most")));
    }
    Ok(Json(Page {
        items: app.store.records(album.id, &ids).await?.into_iter().flatten().collect(),
        next: None,
    }))
}

#[derive(Deserialize, IntoParams)]
struct Wait {
    /// How many seconds, up to 60, to wait for a pending medium before answering.
    wait: Option<u64>,
}

/// Get a medium's record. The id of a duplicate or of a Live Photo's video answers with the medium that it joined.
#[utoipa::path(get, path = "/v1/albums/{album}/media/{medium}", params(Wait), responses((status = OK, body = Record)))]
async fn get_medium(
    State(app): State<App>,
    _: Readable,
    Path((album, medium)): Path<(AlbumId, MediumId)>,
    Query(Wait { wait }): Query<Wait>,
) -> Result<Json<Record>, Problem> {
    let (began, wait) = (Instant::now(), Duration::from_secs(wait.unwrap_or(0).min(LONGEST_WAIT)));
    while began.elapsed() < wait && !app.stop.is_cancelled() && app.store.is_pending(album, medium).await? {
        tokio::time::sleep((began.elapsed() / 5).clamp(POLL_PAUSES.0, POLL_PAUSES.1)).await;
    }
    Ok(Json(app.store.record(album, medium).await?))
}

/// Delete a medium with its uploads, pictures, results and embeddings. Referenced bytes are left alone.
#[utoipa::path(delete, path = "/v1/albums/{album}/media/{medium}", responses((status = NO_CONTENT)))]
async fn delete_medium(
    State(app): State<App>,
    _: Writable,
    Path((album, medium)): Path<(AlbumId, MediumId)>,
) -> Result<StatusCode, Problem> {
    app.store.delete_medium(album, medium).await?;
    Ok(StatusCode::NO_CONTENT)
}
