//! Media that failed, and running them again.

use axum::Json;
use axum::extract::{Path, Query, State};
use axum::http::StatusCode;
use mekiki_domain::access::AlbumView;
use mekiki_domain::ids::{AlbumId, MediumId};
use mekiki_domain::keepsake::Keepsake;
use mekiki_domain::record::{Failure, Page, Record};
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use crate::App;
use crate::auth::{Caller, Viewing, Writable};
use crate::paging::PageQuery;
use crate::problem::Problem;

pub(crate) fn routes() -> OpenApiRouter<App> {
    OpenApiRouter::new()
        .routes(routes!(failures))
        .routes(routes!(album_failures))
        .routes(routes!(retry))
        .routes(routes!(failed_keepsakes))
}

/// List the media that are waiting, retrying or parked, in every album that the key may see.
#[utoipa::path(get, path = "/v1/failures", params(PageQuery), responses((status = OK, body = Page<Failure>)))]
async fn failures(
    State(app): State<App>,
    caller: Caller,
    Query(page): Query<PageQuery>,
) -> Result<Json<Page<Failure>>, Problem> {
    Ok(Json(app.store.failures(caller.only_view(), page.paging()?).await?))
}

/// List the movies and photobooks that could not be made, in every album that the key may see.
#[utoipa::path(get, path = "/v1/failed-keepsakes", params(PageQuery), responses((status = OK, body = Page<Keepsake>)))]
async fn failed_keepsakes(
    State(app): State<App>,
    caller: Caller,
    Query(page): Query<PageQuery>,
) -> Result<Json<Page<Keepsake>>, Problem> {
    let mut page = app.store.failed_keepsakes(caller.only_album(), page.paging()?).await?;
    if let Some(view) = caller.only_view() {
        app.store.show_keepsakes(view, &mut page.items).await?;
    }
    Ok(Json(page))
}

/// List one album's media that are waiting, retrying or parked.
#[utoipa::path(get, path = "/v1/albums/{album}/failures", params(("album" = AlbumId, Path), PageQuery),
    responses((status = OK, body = Page<Failure>)))]
async fn album_failures(
    State(app): State<App>,
    Viewing(view): Viewing,
    Query(page): Query<PageQuery>,
) -> Result<Json<Page<Failure>>, Problem> {
    Ok(Json(app.store.failures(Some(view), page.paging()?).await?))
}

/// Run an unfinished, failed or rejected medium again, with fresh attempts. Of an analysed one, only lost previews and thumbnails are made again.
#[utoipa::path(post, path = "/v1/albums/{album}/media/{medium}/retry", responses((status = ACCEPTED, body = Record)))]
async fn retry(
    State(app): State<App>,
    _: Writable,
    Path((album, medium)): Path<(AlbumId, MediumId)>,
) -> Result<(StatusCode, Json<Record>), Problem> {
    app.start(app.store.retry(album, medium).await?).await;
    Ok((StatusCode::ACCEPTED, Json(app.store.record(AlbumView::whole(album), medium).await?)))
}
