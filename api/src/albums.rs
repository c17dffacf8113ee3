//! Albums.

use axum::Json;
use axum::extract::{Query, State};
use axum::http::StatusCode;
use jiff::tz::TimeZone;
use mekiki_domain::access::BucketFolder;
use mekiki_domain::album::{Album, Movies};
use mekiki_domain::ids::AlbumId;
use mekiki_domain::language::Language;
use mekiki_domain::record::Page;
use mekiki_store::{AlbumChanges, NewAlbum};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use crate::App;
use crate::auth::{Admin, Administered, Caller, Readable, Writable};
use crate::paging::PageQuery;
use crate::problem::{Problem, check_text};

pub(crate) fn routes() -> OpenApiRouter<App> {
    OpenApiRouter::new().routes(routes!(create_album, list_albums)).routes(routes!(
        get_album,
        change_album,
        delete_album
    ))
}

#[derive(Default, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct CreateAlbum {
    /// Unique; the album's id by default.
    pub name: Option<String>,
    /// Your own id. Creating it again returns the album that has it, unchanged.
    pub external_id: Option<String>,
    /// An IANA zone; UTC by default.
    pub timezone: Option<String>,
    /// The `bucket/folder` in which the album's own keys may register objects.
    pub source_folder: Option<BucketFolder>,
    /// Whether faces are grouped into people; true by default. Without it, no face embedding is ever stored.
    pub recognition: Option<bool>,
    /// How often a one-second movie is made automatically; quarterly by default.
    pub movies: Option<Movies>,
    /// Whether a photobook is made automatically each month; true by default.
    pub photobooks: Option<bool>,
    /// Of the dates and ages in movies and books; `en` by default.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub language: Option<Language>,
    /// For trying pipelines: it is in no list, feed or export, and is deleted after a day.
    #[serde(default)]
    pub scratch: bool,
}

/// Create an album. Needs the admin key.
#[utoipa::path(post, path = "/v1/albums", responses(
    (status = CREATED, body = Album),
    (status = OK, body = Album, description = "An album had this `external_id` already"),
))]
async fn create_album(
    State(app): State<App>,
    _: Admin,
    Json(request): Json<CreateAlbum>,
) -> Result<(StatusCode, Json<Album>), Problem> {
    let CreateAlbum {
        name,
        external_id,
        timezone,
        source_folder,
        recognition,
        movies,
        photobooks,
        language,
        scratch,
    } = request;
    check_text("name", name.as_deref())?;
    check_text("external_id", external_id.as_deref())?;
    check_text("source_folder", source_folder.as_ref().map(|folder| folder.0.as_str()))?;
    let timezone = known_zone(timezone.as_deref().unwrap_or("UTC"))?;
    let (movies, photobooks) = if scratch { (Some(Movies::Off), Some(false)) } else { (movies, photobooks) };
    let new = NewAlbum {
        name,
        external_id,
        timezone,
        source_folder,
        recognition,
        movies,
        photobooks,
        language,
        scratch,
    };
    let (album, created) = app.store.create_album(new).await?;
    Ok((if created { StatusCode::CREATED } else { StatusCode::OK }, Json(album)))
}

#[derive(Deserialize, IntoParams)]
struct AlbumFilter {
    name: Option<String>,
    external_id: Option<String>,
}

/// List or look up the albums that the key may see.
#[utoipa::path(get, path = "/v1/albums", params(AlbumFilter, PageQuery), responses((status = OK, body = Page<Album>)))]
async fn list_albums(
    State(app): State<App>,
    caller: Caller,
    Query(filter): Query<AlbumFilter>,
    Query(page): Query<PageQuery>,
) -> Result<Json<Page<Album>>, Problem> {
    let (name, external_id) = (filter.name.as_deref(), filter.external_id.as_deref());
    check_text("name", name)?;
    check_text("external_id", external_id)?;
    Ok(Json(app.store.albums(caller.only_album(), name, external_id, page.paging()?).await?))
}

/// Get an album.
#[utoipa::path(get, path = "/v1/albums/{album}", params(("album" = AlbumId, Path)), responses((status = OK, body = Album)))]
async fn get_album(Readable(album): Readable) -> Json<Album> {
    Json(album)
}

#[derive(Default, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct ChangeAlbum {
    /// Needs the admin key.
    pub name: Option<String>,
    /// Needs the admin key. While true, uploads are taken and nothing is analysed.
    pub paused: Option<bool>,
    /// Re-dates the media that relied on the old zone.
    pub timezone: Option<String>,
    /// Off erases every face embedding and unassigns every face. It keeps a note of whose each was, for confirmed
    /// and hidden people. On finds the faces again.
    pub recognition: Option<bool>,
    /// How often a one-second movie is made automatically.
    pub movies: Option<Movies>,
    /// Whether a photobook is made automatically each month.
    pub photobooks: Option<bool>,
    /// Of the dates and ages in the movies and books that are rendered from now on.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub language: Option<Language>,
    /// Needs the admin key. An empty string removes it.
    pub source_folder: Option<BucketFolder>,
}

/// Change an album's settings.
#[utoipa::path(patch, path = "/v1/albums/{album}", params(("album" = AlbumId, Path)), responses((status = OK, body = Album)))]
async fn change_album(
    State(app): State<App>,
    caller: Caller,
    Writable(album): Writable,
    Json(request): Json<ChangeAlbum>,
) -> Result<Json<Album>, Problem> {
    let ChangeAlbum { name, paused, timezone, recognition, movies, photobooks, language, source_folder } =
        request;
    if (name.is_some() || paused.is_some() || source_folder.is_some()) && caller != Caller::Admin {
        return Err(Problem::forbidden("only the admin key may change name, paused and source_folder"));
    }
    check_text("name", name.as_deref())?;
    check_text(
        "source_folder",
        source_folder.as_ref().map(|folder| folder.0.as_str()).filter(|text| !text.is_empty()),
    )?;
    let timezone = timezone.as_deref().map(known_zone).transpose()?;
    let changes =
        AlbumChanges { name, paused, timezone, recognition, movies, photobooks, language, source_folder };
    Ok(Json(app.store.change_album(album.id, changes).await?))
}

/// Delete an album with everything that mekiki stores of it. Needs the admin key.
#[utoipa::path(delete, path = "/v1/albums/{album}", params(("album" = AlbumId, Path)), responses((status = NO_CONTENT)))]
async fn delete_album(
    State(app): State<App>,
    Administered(album): Administered,
) -> Result<StatusCode, Problem> {
    app.store.delete_album(album.id).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// The zone's name as the database spells it.
pub fn known_zone(name: &str) -> Result<String, Problem> {
    let known = TimeZone::get(name.trim()).ok().and_then(|zone| zone.iana_name().map(str::to_owned));
    known.ok_or_else(|| Problem::invalid(format!("{name:?} is not an IANA time zone, such as Asia/Tokyo")))
}
