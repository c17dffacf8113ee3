//! A medium's bytes: the pictures that workers made of it, and its originals.

use std::ops::Range;

use axum::body::Body;
use axum::extract::{Path, State};
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::{IntoResponse, Response};
use mekiki_domain::access::AlbumView;
use mekiki_domain::ids::{AlbumId, MediumId};
use mekiki_domain::pipeline::Stamp;
use mekiki_domain::upload::Place;
use mekiki_store::objects::ObjectError;
use mekiki_store::{Original, layout};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use crate::App;
use crate::auth::Viewing;
use crate::body::FileBytes;
use crate::problem::Problem;

pub(crate) const PICTURE_CACHING: &str = "private, max-age=3600";
const UNKNOWN_TYPE: &str = "application/octet-stream";

pub(crate) fn routes() -> OpenApiRouter<App> {
    OpenApiRouter::new()
        .routes(routes!(thumbnail))
        .routes(routes!(preview))
        .routes(routes!(original))
        .routes(routes!(motion))
}

/// Get a small upright JPEG, without metadata.
#[utoipa::path(get, path = "/v1/albums/{album}/media/{medium}/thumbnail",
    responses((status = OK, body = FileBytes, content_type = "image/jpeg")))]
async fn thumbnail(
    State(app): State<App>,
    Viewing(view): Viewing,
    Path((_album, medium)): Path<(AlbumId, MediumId)>,
    headers: HeaderMap,
) -> Result<Response, Problem> {
    picture(&app, view, medium, layout::thumbnail, &headers).await
}

/// Get a screen-sized upright JPEG, without metadata.
#[utoipa::path(get, path = "/v1/albums/{album}/media/{medium}/preview",
    responses((status = OK, body = FileBytes, content_type = "image/jpeg")))]
async fn preview(
    State(app): State<App>,
    Viewing(view): Viewing,
    Path((_album, medium)): Path<(AlbumId, MediumId)>,
    headers: HeaderMap,
) -> Result<Response, Problem> {
    picture(&app, view, medium, layout::preview, &headers).await
}

/// Download the bytes as they were uploaded, or one `Range` of them. A read key needs `originals`.
#[utoipa::path(get, path = "/v1/albums/{album}/media/{medium}/original",
    responses((status = OK, body = FileBytes, content_type = "*/*"), (status = PARTIAL_CONTENT)))]
async fn original(
    State(app): State<App>,
    Viewing(view): Viewing,
    Path((_album, medium)): Path<(AlbumId, MediumId)>,
    headers: HeaderMap,
) -> Result<Response, Problem> {
    uploaded(&app, view, medium, false, &headers).await
}

/// Download the video half of a Live Photo, or one `Range` of it. A read key needs `originals`.
#[utoipa::path(get, path = "/v1/albums/{album}/media/{medium}/motion",
    responses((status = OK, body = FileBytes, content_type = "video/*"), (status = PARTIAL_CONTENT)))]
async fn motion(
    State(app): State<App>,
    Viewing(view): Viewing,
    Path((_album, medium)): Path<(AlbumId, MediumId)>,
    headers: HeaderMap,
) -> Result<Response, Problem> {
    uploaded(&app, view, medium, true, &headers).await
}

async fn picture(
    app: &App,
    view: AlbumView,
    medium: MediumId,
    key: fn(AlbumId, MediumId, &Stamp) -> String,
    headers: &HeaderMap,
) -> Result<Response, Problem> {
    let files = app.store.files(view, medium).await?;
    let key = key(view.album, files.id, &files.prepare.ok_or_else(Problem::not_found)?);
    let size = app.store.objects.size(&key).await?;
    let response = send(app, &Place::Store { key }, size, "image/jpeg", headers).await?;
    Ok(([(header::CACHE_CONTROL, PICTURE_CACHING)], response).into_response())
}

async fn uploaded(
    app: &App,
    view: AlbumView,
    medium: MediumId,
    motion: bool,
    headers: &HeaderMap,
) -> Result<Response, Problem> {
    let mut files = app.store.files(view, medium).await?;
    if !view.shows_originals {
        return Err(Problem::forbidden(
            "an original may tell where it was taken, so this needs a key with `originals`",
        ));
    }
    files.originals.retain(|copy| copy.motion == motion);
    let kind = |name: &str| {
        if motion { motion_type(name) } else { files.mime_type.as_deref().unwrap_or(UNKNOWN_TYPE) }
    };
    let (copy, response) = first_readable(app, &files.originals, kind, headers).await?;
    Ok(as_download(&copy.name, response))
}

/// A file that was moved is found at its newest place; any other copy will do as well. `kind` gets a copy's name.
pub(crate) async fn first_readable<'a>(
    app: &App,
    copies: &'a [Original],
    kind: impl Fn(&str) -> &'a str,
    headers: &HeaderMap,
) -> Result<(&'a Original, Response), Problem> {
    let mut first_problem = None;
    for copy in copies {
        match send(app, &copy.place, copy.size, kind(&copy.name), headers).await {
            Ok(response) => return Ok((copy, response)),
            Err(error) => first_problem = first_problem.or(Some(error.into())),
        }
    }
    Err(first_problem.unwrap_or_else(Problem::not_found))
}

/// Apple's clips are QuickTime, and Android's are MP4.
fn motion_type(name: &str) -> &'static str {
    let name = name.to_lowercase();
    if name.ends_with(".mp4") || name.ends_with(".mp") { "video/mp4" } else { "video/quicktime" }
}

pub(crate) fn as_download(name: &str, response: Response) -> Response {
    let disposition = format!("attachment; filename*=UTF-8''{}", utf8_percent_encode(name, NON_ALPHANUMERIC));
    ([(header::CONTENT_DISPOSITION, disposition)], response).into_response()
}

pub(crate) async fn send(
    app: &App,
    place: &Place,
    size: u64,
    kind: &str,
    headers: &HeaderMap,
) -> Result<Response, ObjectError> {
    let Ok(range) = wanted_range(headers, size) else {
        let problem =
            Problem::new(StatusCode::RANGE_NOT_SATISFIABLE, "invalid", format!("there are {size} bytes"));
        return Ok(([(header::CONTENT_RANGE, format!("bytes */{size}"))], problem).into_response());
    };
    let body = Body::from_stream(app.store.objects.read(place, range.clone()).await?);
    let length = range.as_ref().map_or(size, |range| range.end - range.start).to_string();
    let described =
        [(header::CONTENT_TYPE, kind), (header::CONTENT_LENGTH, &length), (header::ACCEPT_RANGES, "bytes")];
    Ok(match range {
        None => (described, body).into_response(),
        Some(Range { start, end }) => {
            let content_range = [(header::CONTENT_RANGE, format!("bytes {start}-{}/{size}", end - 1))];
            (StatusCode::PARTIAL_CONTENT, described, content_range, body).into_response()
        }
    })
}

/// A header that is malformed or asks for several ranges gets the whole, as RFC 9110 allows.
fn wanted_range(headers: &HeaderMap, size: u64) -> Result<Option<Range<u64>>, ()> {
    use http_range_header::{EndPosition, StartPosition, parse_range_header};
    let parsed = headers.get(header::RANGE).and_then(|value| parse_range_header(value.to_str().ok()?).ok());
    let Some([range]) = parsed.as_ref().map(|parsed| parsed.ranges.as_slice()) else { return Ok(None) };
    let start = match range.start {
        StartPosition::Index(index) => index,
        StartPosition::FromLast(length) => size.saturating_sub(length),
    };
    let end = match range.end {
        EndPosition::Index(index) => index.saturating_add(1).min(size),
        EndPosition::LastByte => size,
    };
    if start < end { Ok(Some(start..end)) } else { Err(()) }
}
