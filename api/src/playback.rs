//! A video in the form that every browser plays.

use axum::Json;
use axum::extract::{Path, Query, State};
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::{IntoResponse, Response};
use mekiki_domain::ids::{AlbumId, MediumId};
use mekiki_domain::playback::{Playback, PlaybackJob};
use mekiki_domain::upload::Place;
use mekiki_store::objects::ObjectError;
use mekiki_store::{Original, layout};
use serde::Serialize;
use utoipa::ToSchema;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use crate::App;
use crate::auth::Viewing;
use crate::body::FileBytes;
use crate::files::send;
use crate::problem::Problem;
use crate::waiting::Wait;

const MP4: &str = "video/mp4";

pub(crate) fn routes() -> OpenApiRouter<App> {
    OpenApiRouter::new().routes(routes!(playback))
}

#[derive(Serialize, ToSchema)]
struct Copying {
    /// Always `pending`.
    state: &'static str,
}

/// Get a video, or a Live Photo's video half, as H.264 in MP4, or one `Range` of it.
///
/// That is the original where it has this form and the key gets originals. Else the first request starts a copy without metadata, which is kept. A video that cannot be copied is a 422.
#[utoipa::path(get, path = "/v1/albums/{album}/media/{medium}/playback", params(Wait), responses(
    (status = OK, body = FileBytes, content_type = "video/mp4"),
    (status = PARTIAL_CONTENT),
    (status = ACCEPTED, body = Copying, description = "The copy is being made; ask again"),
))]
async fn playback(
    State(app): State<App>,
    Viewing(view): Viewing,
    Path((_album, medium)): Path<(AlbumId, MediumId)>,
    Query(wait): Query<Wait>,
    headers: HeaderMap,
) -> Result<Response, Problem> {
    let (mut waiter, mut is_started) = (wait.begin(), false);
    loop {
        // Read again each time, since it may be hidden or deleted during the wait.
        let files = app.store.files(view, medium).await?;
        let (job, as_is) = (PlaybackJob { album_id: view.album, medium_id: files.id }, files.plays_as_is);
        let videos = files.videos();
        if videos.is_empty() {
            return Err(Problem::new(StatusCode::NOT_FOUND, "not_found", "this is no analysed video"));
        }
        if as_is && view.shows_originals {
            return send_original(&app, &videos, &headers).await;
        }
        match app.store.ask_for_playback(job).await? {
            Playback::Copy { size } => {
                let place = Place::Store { key: layout::playback(job.album_id, job.medium_id) };
                match send(&app, &place, size, MP4, &headers).await {
                    Err(ObjectError::Missing) => app.store.forget_playback(job).await?,
                    sent => return Ok(sent?),
                }
            }
            Playback::Failed(cause) => {
                return Err(Problem::new(StatusCode::UNPROCESSABLE_ENTITY, "unplayable", cause.message));
            }
            // Each request starts it unless it runs, so a start that is lost needs no reconciler.
            Playback::Pending if !is_started => {
                let temporal = app.temporal.clone();
                app.launch(job.workflow_id(), async move { temporal.start_playback(job).await }).await;
                is_started = true;
            }
            Playback::Pending => {}
        }
        if !waiter.pause(&app.stop).await {
            let again = [(header::RETRY_AFTER, "2")];
            return Ok((StatusCode::ACCEPTED, again, Json(Copying { state: "pending" })).into_response());
        }
    }
}

async fn send_original(app: &App, videos: &[Original], headers: &HeaderMap) -> Result<Response, Problem> {
    let mut first_problem = None;
    for video in videos {
        match send(app, &video.place, video.size, MP4, headers).await {
            Ok(response) => return Ok(response),
            Err(error) => first_problem = first_problem.or(Some(error.into())),
        }
    }
    Err(first_problem.unwrap_or_else(Problem::not_found))
}
