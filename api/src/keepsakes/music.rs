//! A movie's music, and an album's song for all its movies.

use axum::Json;
use axum::body::{Body, HttpBody};
use axum::extract::{Path, State};
use axum::http::StatusCode;
use mekiki_domain::album::Album;
use mekiki_domain::ids::{AlbumId, KeepsakeId};
use mekiki_domain::keepsake::{Keepsake, KeepsakeKind};
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use super::Started;
use crate::auth::Writable;
use crate::body::{FileBytes, within_limits};
use crate::problem::Problem;
use crate::{App, Context};

/// Over ten minutes of uncompressed sound.
const LARGEST_MUSIC: u64 = 200_000_000;

pub(super) fn routes() -> OpenApiRouter<App> {
    OpenApiRouter::new()
        .routes(routes!(set_music, remove_music))
        .routes(routes!(set_album_music, remove_album_music))
}

impl Context {
    /// Returns the movies to render again.
    async fn take_music(
        &self,
        album: AlbumId,
        movie: Option<KeepsakeId>,
        body: Body,
    ) -> Result<Vec<Keepsake>, Problem> {
        if body.size_hint().exact().is_none_or(|size| size > LARGEST_MUSIC) {
            let most = LARGEST_MUSIC / 1_000_000;
            return Err(Problem::too_large(format!("music needs a Content-Length, of {most} MB at most")));
        }
        let _slot = self.slots.take(album)?;
        let draft = self.store.save_music_draft(album, movie, within_limits(body)).await?;
        let refusal = match self.temporal.check_music(draft).await {
            Ok(None) => return Ok(self.store.adopt_music(&draft).await?),
            Ok(Some(fault)) => Problem::new(StatusCode::UNPROCESSABLE_ENTITY, "unreadable_music", fault),
            Err(error) => {
                tracing::warn!("music could not be checked: {error}");
                Problem::new(
                    StatusCode::FAILED_DEPENDENCY,
                    "unchecked",
                    "no worker could check the music; try again",
                )
            }
        };
        self.store.drop_music_draft(&draft).await;
        Err(refusal)
    }

    async fn render_all(&self, album: AlbumId, movies: Vec<Keepsake>) -> Result<Json<Album>, Problem> {
        futures::future::try_join_all(movies.into_iter().map(|movie| self.render(movie))).await?;
        Ok(Json(self.store.album(album).await?))
    }
}

/// Give a movie music, as the request's body, and render it again.
///
/// A worker checks the file first. One that cannot be read is a 422, and changes nothing.
#[utoipa::path(put, path = "/v1/albums/{album}/keepsakes/{keepsake}/music",
    request_body(content = FileBytes, content_type = "application/octet-stream"),
    responses((status = ACCEPTED, body = Keepsake)))]
async fn set_music(
    State(app): State<App>,
    _: Writable,
    Path((album, keepsake)): Path<(AlbumId, KeepsakeId)>,
    body: Body,
) -> Started {
    let keepsake = app.store.keepsake(album, keepsake).await?;
    if keepsake.kind != KeepsakeKind::Movie {
        return Err(Problem::invalid("only a movie has music"));
    }
    app.render(app.take_music(album, Some(keepsake.id), body).await?.remove(0)).await
}

/// Delete a movie's music, and render it again without any, not even the album's song.
#[utoipa::path(delete, path = "/v1/albums/{album}/keepsakes/{keepsake}/music", responses((status = ACCEPTED, body = Keepsake)))]
async fn remove_music(
    State(app): State<App>,
    _: Writable,
    Path((album, keepsake)): Path<(AlbumId, KeepsakeId)>,
) -> Started {
    let change = |keepsake: &mut Keepsake| {
        keepsake.set_music(None);
        keepsake.album_music = false;
        Ok(())
    };
    app.render(app.store.change_keepsake(album, keepsake, change).await?).await
}

/// Give the album a song, as the request's body, for all movies that have no music of their own. They are rendered again.
///
/// A worker checks the file first. One that cannot be read is a 422, and changes nothing.
#[utoipa::path(put, path = "/v1/albums/{album}/music", params(("album" = AlbumId, Path)),
    request_body(content = FileBytes, content_type = "application/octet-stream"),
    responses((status = OK, body = Album)))]
async fn set_album_music(
    State(app): State<App>,
    Writable(album): Writable,
    body: Body,
) -> Result<Json<Album>, Problem> {
    app.render_all(album.id, app.take_music(album.id, None, body).await?).await
}

/// Delete the album's song, and render the movies that had it again.
#[utoipa::path(delete, path = "/v1/albums/{album}/music", params(("album" = AlbumId, Path)), responses((status = OK, body = Album)))]
async fn remove_album_music(
    State(app): State<App>,
    Writable(album): Writable,
) -> Result<Json<Album>, Problem> {
    app.render_all(album.id, app.store.remove_album_music(album.id).await?).await
}
