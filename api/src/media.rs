//! Records.

use axum::Json;
use axum::extract::{Path, Query, State};
use axum::http::StatusCode;
use mekiki_domain::access::AlbumView;
use mekiki_domain::ids::{AlbumId, EXTERNAL_PREFIX, MediumId};
use mekiki_domain::record::{Page, Record, Status};
use mekiki_store::Marks;
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use crate::auth::{Viewing, Writable};
use crate::paging::{LARGEST_PAGE, PageQuery};
use crate::problem::Problem;
use crate::waiting::Wait;
use crate::{App, Context};

pub(crate) fn routes() -> OpenApiRouter<App> {
    OpenApiRouter::new()
        .routes(routes!(list_media))
        .routes(routes!(read_batch))
        .routes(routes!(part_motion))
        .routes(routes!(get_medium, mark_medium, delete_medium))
}

#[derive(Deserialize, IntoParams)]
struct Selection {
    /// Up to 500 ids with commas between them. The page then holds those that exist, in this order.
    ids: Option<String>,
    /// Only the medium that has an upload with this id of your own.
    external_id: Option<String>,
    status: Option<Status>,
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct Extras {
    /// Adds `embeddings`. A read key may not ask for them.
    embeddings: Option<bool>,
}

impl Context {
    async fn add_extras(
        &self,
        extras: Extras,
        view: AlbumView,
        records: Vec<&mut Record>,
    ) -> Result<(), Problem> {
        match extras.embeddings {
            // They would tell which faces are those of a hidden person.
            Some(true) if !view.shows_hidden => {
                Err(Problem::forbidden("a read key may not ask for embeddings"))
            }
            Some(true) => Ok(self.store.add_embeddings(records).await?),
            _ => Ok(()),
        }
    }

    /// One for each id, which is a medium's or `ext:` and then an upload's external id.
    async fn records_known_as(
        &self,
        view: AlbumView,
        ids: &[String],
    ) -> Result<Vec<Option<Record>>, Problem> {
        if ids.len() > LARGEST_PAGE {
            return Err(Problem::too_large(format!("ids takes {LARGEST_PAGE} at most")));
        }
        let media = self.media_known_as(view.album, ids).await?;
        Ok(self.store.records(view, &media).await?)
    }
}

/// List the album's records, in the order of arrival.
#[utoipa::path(get, path = "/v1/albums/{album}/media", params(("album" = AlbumId, Path), Selection, PageQuery, Extras),
    responses((status = OK, body = Page<Record>)))]
async fn list_media(
    State(app): State<App>,
    Viewing(view): Viewing,
    Query(selection): Query<Selection>,
    Query(page): Query<PageQuery>,
    Query(extras): Query<Extras>,
) -> Result<Json<Page<Record>>, Problem> {
    let Selection { ids, external_id, status } = selection;
    let ids = match (ids, external_id) {
        (Some(_), Some(_)) => return Err(Problem::invalid("give either ids or external_id")),
        (Some(ids), None) => Some(ids.split(',').map(str::to_owned).collect()),
        (None, external_id) => external_id.map(|id| vec![format!("{EXTERNAL_PREFIX}{id}")]),
    };
    let mut page = match ids {
        None => app.store.records_with(view, status, page.paging()?).await?,
        Some(ids) => {
            let found = app.records_known_as(view, &ids).await?.into_iter().flatten();
            Page {
                items: found.filter(|record| status.is_none_or(|status| status == record.status)).collect(),
                next: None,
            }
        }
    };
    app.add_extras(extras, view, page.items.iter_mut().collect()).await?;
    Ok(Json(page))
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct BatchRead {
    /// Up to 500. Each is a medium's id, or `ext:` and then your own id of an upload.
    ids: Vec<String>,
}

#[derive(Serialize, ToSchema)]
struct Batch {
    items: Vec<BatchItem>,
}

#[derive(Serialize, ToSchema)]
struct BatchItem {
    /// As it was asked for.
    id: String,
    /// Null where there is no such medium.
    record: Option<Record>,
}

/// Read many records. Each id gets one answer, in order, also one that is repeated or unknown. This changes nothing.
#[utoipa::path(post, path = "/v1/albums/{album}/records", params(("album" = AlbumId, Path), Extras),
    responses((status = OK, body = Batch)))]
async fn read_batch(
    State(app): State<App>,
    Viewing(view): Viewing,
    Query(extras): Query<Extras>,
    Json(BatchRead { ids }): Json<BatchRead>,
) -> Result<Json<Batch>, Problem> {
    let mut records = app.records_known_as(view, &ids).await?;
    app.add_extras(extras, view, records.iter_mut().flatten().collect()).await?;
    Ok(Json(Batch {
        items: ids.into_iter().zip(records).map(|(id, record)| BatchItem { id, record }).collect(),
    }))
}

/// Get a medium's record. The id of a duplicate or of a Live Photo's video answers with the medium that it joined.
#[utoipa::path(get, path = "/v1/albums/{album}/media/{medium}", params(Wait, Extras), responses((status = OK, body = Record)))]
async fn get_medium(
    State(app): State<App>,
    Viewing(view): Viewing,
    Path((_album, medium)): Path<(AlbumId, MediumId)>,
    Query(wait): Query<Wait>,
    Query(extras): Query<Extras>,
) -> Result<Json<Record>, Problem> {
    let mut waiter = wait.begin();
    while app.store.is_pending(view, medium).await? && waiter.pause(&app.stop).await {}
    let mut record = app.store.record(view, medium).await?;
    app.add_extras(extras, view, vec![&mut record]).await?;
    Ok(Json(record))
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct MarkMedium {
    favorite: Option<bool>,
    /// Leaves it out of searches, the timeline, movies and books. To a read key it no longer exists.
    hidden: Option<bool>,
    /// Makes it the best shot of its burst, in place of any other that was pinned.
    pinned: Option<bool>,
}

/// Mark a medium. No later analysis changes a mark.
#[utoipa::path(patch, path = "/v1/albums/{album}/media/{medium}", responses((status = OK, body = Record)))]
async fn mark_medium(
    State(app): State<App>,
    _: Writable,
    Path((album, medium)): Path<(AlbumId, MediumId)>,
    Json(MarkMedium { favorite, hidden, pinned }): Json<MarkMedium>,
) -> Result<Json<Record>, Problem> {
    app.store.mark_medium(album, medium, Marks { favorite, hidden, pinned }).await?;
    Ok(Json(app.store.record(AlbumView::whole(album), medium).await?))
}

/// Say that a photo and its motion clip are not one moment. Returns each clip as a new medium, which is never joined again.
///
/// A clip takes the photo's marks and corrections, and its old id answers with it.
#[utoipa::path(post, path = "/v1/albums/{album}/media/{medium}/part", responses((status = OK, body = Page<Record>)))]
async fn part_motion(
    State(app): State<App>,
    _: Writable,
    Path((album, medium)): Path<(AlbumId, MediumId)>,
) -> Result<Json<Page<Record>>, Problem> {
    let mut clips = Vec::new();
    for job in app.store.part_motion(album, medium).await? {
        clips.push(job.medium_id);
        app.start(Some(job)).await;
    }
    let records = app.store.records(AlbumView::whole(album), &clips).await?;
    Ok(Json(Page { items: records.into_iter().flatten().collect(), next: None }))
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
