//! Callers' own ids: in a path, as in `/v1/albums/ext:family-1/media/ext:photo-1`, and wherever else a medium is named.

use axum::extract::{Request, State};
use axum::middleware::Next;
use axum::response::Response;
use mekiki_domain::access::AlbumView;
use mekiki_domain::ids::{AlbumId, EXTERNAL_PREFIX, MediumId};
use mekiki_store::StoreError;
use percent_encoding::percent_decode_str;
use uuid::Uuid;

use crate::auth::{self, Caller};
use crate::problem::{Problem, check_text};
use crate::{App, Context};

const ALBUM: usize = 3;
const WITHIN_ALBUM: usize = 5;

/// Whether this segment of a path names an album, or a medium or an upload in one.
pub(crate) fn takes_external_id(segments: &[impl AsRef<str>], index: usize) -> bool {
    let is = |index: usize, name: &str| segments.get(index).is_some_and(|it| it.as_ref() == name);
    is(1, "v1")
        && is(2, "albums")
        && (index == ALBUM || (index == WITHIN_ALBUM && (is(4, "media") || is(4, "uploads"))))
}

/// Puts mekiki's ids in their place, so that no handler knows of them, and each still decides who may see what.
pub(crate) async fn resolve_in_path(
    State(app): State<App>,
    mut request: Request,
    next: Next,
) -> Result<Response, Problem> {
    let mut segments = Vec::from_iter(request.uri().path().split('/').map(str::to_owned));
    let [album, within] = [ALBUM, WITHIN_ALBUM].map(|index| {
        let segment = segments.get(index).filter(|_| takes_external_id(&segments, index))?;
        Some(percent_decode_str(segment).decode_utf8().ok()?.strip_prefix(EXTERNAL_PREFIX)?.to_owned())
    });
    if album.is_none() && within.is_none() {
        return Ok(next.run(request).await);
    }
    let caller = auth::identify(&app, &mut request).await?;
    [&album, &within].into_iter().try_for_each(|id| check_text("an external id", id.as_deref()))?;
    let album = match album {
        Some(external_id) => app.store.album_with_external_id(&external_id).await?,
        None => segments[ALBUM].parse().ok(),
    };
    // Another family's album looks exactly like none.
    let album = album.filter(|&album| caller.only_album().is_none_or(|own| own == album));
    let album = album.ok_or_else(Problem::not_found)?;
    segments[ALBUM] = album.to_string();
    if let Some(external_id) = within {
        segments[WITHIN_ALBUM] = app.own_id(caller, album, &segments[WITHIN_ALBUM - 1], &external_id).await?;
    }
    let query = request.uri().query().map(|query| format!("?{query}")).unwrap_or_default();
    *request.uri_mut() = (segments.join("/") + &query).parse().map_err(Problem::invalid)?;
    Ok(next.run(request).await)
}

impl Context {
    /// Each id is a medium's, or `ext:` and then an upload's external id. One of those that is unknown gives an
    /// id that no medium has.
    pub(crate) async fn media_known_as(
        &self,
        album: AlbumId,
        ids: &[String],
    ) -> Result<Vec<MediumId>, Problem> {
        let external = Vec::from_iter(ids.iter().filter_map(|id| id.strip_prefix(EXTERNAL_PREFIX)));
        external.iter().try_for_each(|id| check_text("an external id", Some(id)))?;
        let known = match external.is_empty() {
            true => Default::default(),
            false => self.store.media_with_external_ids(album, &external).await?,
        };
        let resolve = |id: &String| match id.strip_prefix(EXTERNAL_PREFIX) {
            Some(external) => Ok(known.get(external).copied().unwrap_or(MediumId(Uuid::nil()))),
            None => id.parse().map_err(|_| {
                Problem::invalid(format!("{id:?} is no medium's id; write your own as {EXTERNAL_PREFIX}ID"))
            }),
        };
        ids.iter().map(resolve).collect()
    }

    async fn own_id(
        &self,
        caller: Caller,
        album: AlbumId,
        kind: &str,
        external_id: &str,
    ) -> Result<String, StoreError> {
        let view = caller.only_view().unwrap_or(AlbumView::whole(album));
        let upload = self.store.upload_by_external_id(view, external_id).await?;
        Ok(if kind == "media" { upload.medium_id.to_string() } else { upload.id.to_string() })
    }
}
