//! One-second movies and photobooks.

mod music;
mod searched;

use axum::Json;
use axum::extract::{Path, Query, State};
use axum::http::{HeaderMap, StatusCode};
use axum::response::Response;
use mekiki_domain::ids::{AlbumId, KeepsakeId, MediumId};
use mekiki_domain::keepsake::{Keepsake, KeepsakeKind, KeepsakeState, Shape};
use mekiki_domain::period::Period;
use mekiki_domain::record::Page;
use mekiki_domain::upload::Place;
use mekiki_store::layout;
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use crate::auth::{Viewing, Writable};
use crate::body::FileBytes;
use crate::files::{as_download, send};
use crate::paging::PageQuery;
use crate::problem::{Problem, check_text};
use crate::waiting::Wait;
use crate::{App, Context};

type Started = Result<(StatusCode, Json<Keepsake>), Problem>;

pub(crate) fn routes() -> OpenApiRouter<App> {
    OpenApiRouter::new()
        .routes(routes!(make_keepsake, list_keepsakes))
        .routes(routes!(get_keepsake, change_keepsake, delete_keepsake))
        .routes(routes!(keepsake_file))
        .merge(music::routes())
        .routes(routes!(add_item))
        .routes(routes!(swap_item, drop_item))
}

impl Context {
    async fn render(&self, keepsake: Keepsake) -> Started {
        let (temporal, wanted) = (self.temporal.clone(), keepsake.clone());
        self.launch(keepsake.job().workflow_id(), async move { temporal.start_render(&wanted).await }).await;
        Ok((StatusCode::ACCEPTED, Json(keepsake)))
    }
}

#[derive(Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct MakeKeepsake {
    pub kind: KeepsakeKind,
    /// From a day to years, such as `2024-Q2` or `2020..2022`. With a search it is by default all that the search finds.
    #[schema(value_type = Option<String>, example = "2024-Q2")]
    pub period: Option<Period>,
    /// The query of a search, such as `people=ID&place=Kyoto`. It is then chosen only from what that finds.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub search: Option<String>,
    pub title: Option<String>,
    pub shape: Option<Shape>,
}

/// What is left out stays as it is.
#[derive(Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct ChangeKeepsake {
    /// An empty one goes back to the album's name.
    pub title: Option<String>,
    pub shape: Option<Shape>,
    /// Whether the album's song plays, where the movie has no music of its own.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub album_music: Option<bool>,
}

impl ChangeKeepsake {
    async fn checked(self) -> Result<impl FnOnce(&mut Keepsake), Problem> {
        check_text("title", self.title.as_deref().filter(|title| !title.is_empty()))?;
        check_printable(self.title.clone().unwrap_or_default()).await?;
        Ok(move |keepsake: &mut Keepsake| {
            if let Some(title) = self.title {
                keepsake.title = Some(title).filter(|title| !title.trim().is_empty());
            }
            keepsake.shape = self.shape.unwrap_or(keepsake.shape);
            keepsake.album_music = self.album_music.unwrap_or(keepsake.album_music);
        })
    }
}

/// Where this machine lacks the fonts, the title passes, and a render leaves out what it cannot draw.
async fn check_printable(title: String) -> Result<(), Problem> {
    if title.is_ascii() {
        return Ok(());
    }
    let missing = tokio::task::spawn_blocking(move || mekiki_media::render::unprintable(&title)).await;
    let missing = missing.ok().and_then(Result::ok).unwrap_or_default();
    if missing.is_empty() {
        return Ok(());
    }
    let names = Vec::from_iter(missing.iter().map(|&c| format!("{c} (U+{:04X})", u32::from(c))));
    let detail = format!("mekiki's fonts cannot draw {}; write the title another way", names.join(", "));
    Err(Problem::new(StatusCode::BAD_REQUEST, "unprintable", detail))
}

/// Choose a period's items and render them.
///
/// An album has one movie and one photobook of each period and search. Asking again chooses again, and keeps its
/// settings and what the user put in or took out. A period with too few items is a 422 that says how many it has.
#[utoipa::path(post, path = "/v1/albums/{album}/keepsakes", params(("album" = AlbumId, Path)),
    responses((status = ACCEPTED, body = Keepsake)))]
async fn make_keepsake(
    State(app): State<App>,
    Writable(album): Writable,
    Json(MakeKeepsake { kind, period, search, title, shape }): Json<MakeKeepsake>,
) -> Started {
    let settings = ChangeKeepsake { title, shape, album_music: None }.checked().await?;
    let (period, search) =
        app.run_keepsake_search(&album, period, search.as_deref().unwrap_or_default()).await?;
    app.render(app.store.make_keepsake(album.id, kind, period, search, settings).await?).await
}

/// List the album's movies and photobooks, in the order in which they were first made.
#[utoipa::path(get, path = "/v1/albums/{album}/keepsakes", params(("album" = AlbumId, Path), PageQuery),
    responses((status = OK, body = Page<Keepsake>)))]
async fn list_keepsakes(
    State(app): State<App>,
    Viewing(view): Viewing,
    Query(page): Query<PageQuery>,
) -> Result<Json<Page<Keepsake>>, Problem> {
    let mut page = app.store.keepsakes(view.album, page.paging()?).await?;
    app.store.show_keepsakes(view, &mut page.items).await?;
    Ok(Json(page))
}

/// Get a movie or a photobook, with its items and why each was picked.
#[utoipa::path(get, path = "/v1/albums/{album}/keepsakes/{keepsake}", params(Wait), responses((status = OK, body = Keepsake)))]
async fn get_keepsake(
    State(app): State<App>,
    Viewing(view): Viewing,
    Path((_album, keepsake)): Path<(AlbumId, KeepsakeId)>,
    Query(wait): Query<Wait>,
) -> Result<Json<Keepsake>, Problem> {
    let mut waiter = wait.begin();
    loop {
        let found = app.store.shown_keepsake(view, keepsake).await?;
        if found.state != KeepsakeState::Pending || !waiter.pause(&app.stop).await {
            return Ok(Json(found));
        }
    }
}

/// Change its settings, if any are given, and render the same items again.
#[utoipa::path(patch, path = "/v1/albums/{album}/keepsakes/{keepsake}", responses((status = ACCEPTED, body = Keepsake)))]
async fn change_keepsake(
    State(app): State<App>,
    _: Writable,
    Path((album, keepsake)): Path<(AlbumId, KeepsakeId)>,
    Json(changes): Json<ChangeKeepsake>,
) -> Started {
    let settings = changes.checked().await?;
    let change = |keepsake: &mut Keepsake| {
        settings(keepsake);
        Ok(())
    };
    app.render(app.store.change_keepsake(album, keepsake, change).await?).await
}

/// Delete it with its file and its music. The schedule does not make it again.
#[utoipa::path(delete, path = "/v1/albums/{album}/keepsakes/{keepsake}", responses((status = NO_CONTENT)))]
async fn delete_keepsake(
    State(app): State<App>,
    _: Writable,
    Path((album, keepsake)): Path<(AlbumId, KeepsakeId)>,
) -> Result<StatusCode, Problem> {
    app.store.delete_keepsake(album, keepsake).await?;
    Ok(StatusCode::NO_CONTENT)
}

#[derive(Deserialize, IntoParams)]
struct Pinned {
    /// Answer 404 unless the file is of this revision, so that a player never gets ranges of two.
    revision: Option<i32>,
}

/// Download its latest MP4 or PDF, or one `Range` of it.
#[utoipa::path(get, path = "/v1/albums/{album}/keepsakes/{keepsake}/file", params(Pinned),
    responses((status = OK, body = FileBytes, content_type = "*/*"), (status = PARTIAL_CONTENT)))]
async fn keepsake_file(
    State(app): State<App>,
    Viewing(view): Viewing,
    Path((_album, keepsake)): Path<(AlbumId, KeepsakeId)>,
    Query(Pinned { revision }): Query<Pinned>,
    headers: HeaderMap,
) -> Result<Response, Problem> {
    let keepsake = app.store.shown_keepsake(view, keepsake).await?;
    let Keepsake { kind, period, file, .. } = &keepsake;
    let file = file
        .as_ref()
        .filter(|file| revision.is_none_or(|revision| revision == file.revision))
        .ok_or_else(Problem::not_found)?;
    let place = Place::Store { key: layout::keepsake_file(&keepsake, file.revision) };
    let media_type = if *kind == KeepsakeKind::Movie { "video/mp4" } else { "application/pdf" };
    let response = send(&app, &place, file.size, media_type, &headers).await?;
    Ok(as_download(&format!("{kind}-{period}.{}", kind.extension()), response))
}

#[derive(Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Swap {
    /// The next best by default. For a book's cover it may be one of the pages, and the two then change places.
    pub with: Option<MediumId>,
}

/// Put another medium in an item's place, and render again.
#[utoipa::path(put, path = "/v1/albums/{album}/keepsakes/{keepsake}/items/{medium}", responses((status = ACCEPTED, body = Keepsake)))]
async fn swap_item(
    State(app): State<App>,
    _: Writable,
    Path((album, keepsake, medium)): Path<(AlbumId, KeepsakeId, MediumId)>,
    Json(Swap { with }): Json<Swap>,
) -> Started {
    app.render(app.store.change_items(album, keepsake, with, |it, pool| it.swap(pool, medium, with)).await?)
        .await
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct AddItem {
    /// Of any date. One that was taken out comes back.
    medium_id: MediumId,
    /// An item that makes way, without being barred as one that was taken out is.
    in_place_of: Option<MediumId>,
}

/// Put a medium in, and render again. A movie gets longer; in a photobook the weakest page makes way.
#[utoipa::path(post, path = "/v1/albums/{album}/keepsakes/{keepsake}/items", responses((status = ACCEPTED, body = Keepsake)))]
async fn add_item(
    State(app): State<App>,
    _: Writable,
    Path((album, keepsake)): Path<(AlbumId, KeepsakeId)>,
    Json(AddItem { medium_id, in_place_of }): Json<AddItem>,
) -> Started {
    let changed = app
        .store
        .change_items(album, keepsake, Some(medium_id), |it, pool| it.add(pool, medium_id, in_place_of));
    app.render(changed.await?).await
}

/// Take an item out, and render again. A movie gets shorter; in a photobook the next best takes the page.
#[utoipa::path(delete, path = "/v1/albums/{album}/keepsakes/{keepsake}/items/{medium}", responses((status = ACCEPTED, body = Keepsake)))]
async fn drop_item(
    State(app): State<App>,
    _: Writable,
    Path((album, keepsake, medium)): Path<(AlbumId, KeepsakeId, MediumId)>,
) -> Started {
    app.render(app.store.change_items(album, keepsake, None, |it, pool| it.drop_item(pool, medium)).await?)
        .await
}
