//! The feed of changes.

use axum::Json;
use axum::extract::{Query, State};
use mekiki_domain::access::AlbumView;
use mekiki_domain::event::Event;
use mekiki_domain::ids::AlbumId;
use mekiki_domain::record::Record;
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use crate::App;
use crate::auth::{Caller, Viewing};
use crate::paging::PageQuery;
use crate::problem::Problem;

pub(crate) fn routes() -> OpenApiRouter<App> {
    OpenApiRouter::new().routes(routes!(changes)).routes(routes!(album_changes))
}

#[derive(Deserialize, IntoParams)]
struct WithRecords {
    /// Gives each event of a medium its `record`.
    records: Option<bool>,
}

#[derive(Serialize, ToSchema)]
struct FeedEvent {
    #[serde(flatten)]
    event: Event,
    /// Where it was asked for and the medium still exists. It is as of now, not as of the event.
    #[serde(skip_serializing_if = "Option::is_none")]
    record: Option<Record>,
}

#[derive(Serialize, ToSchema)]
struct Changes {
    items: Vec<FeedEvent>,
    /// Always set: keep it, and ask again with it for what happens next.
    next: String,
}

/// Read the changes in every album that the key may see.
///
/// Nothing is skipped, whatever order transactions commit in. Events are kept for 30 days, and an older cursor answers 410.
#[utoipa::path(get, path = "/v1/changes", params(PageQuery, WithRecords), responses((status = OK, body = Changes)))]
async fn changes(
    State(app): State<App>,
    caller: Caller,
    Query(page): Query<PageQuery>,
    Query(with): Query<WithRecords>,
) -> Result<Json<Changes>, Problem> {
    read(&app, caller.only_view(), page, with).await
}

/// Read one album's changes.
#[utoipa::path(get, path = "/v1/albums/{album}/changes", params(("album" = AlbumId, Path), PageQuery, WithRecords),
    responses((status = OK, body = Changes)))]
async fn album_changes(
    State(app): State<App>,
    Viewing(view): Viewing,
    Query(page): Query<PageQuery>,
    Query(with): Query<WithRecords>,
) -> Result<Json<Changes>, Problem> {
    read(&app, Some(view), page, with).await
}

async fn read(
    app: &App,
    view: Option<AlbumView>,
    page: PageQuery,
    with: WithRecords,
) -> Result<Json<Changes>, Problem> {
    let (events, next) = app.store.events(view, page.after()?, page.limit()?).await?;
    let wanted = events.iter().filter(|_| with.records == Some(true));
    let wanted = wanted.filter_map(|event| Some((event.album_id, event.medium_id?))).collect();
    let records = app.store.records_across_albums(wanted, view).await?;
    let with_record =
        |event: Event| FeedEvent { record: event.medium_id.and_then(|id| records.get(&id).cloned()), event };
    let items = events.into_iter().map(with_record).collect();
    Ok(Json(Changes { items, next: next.to_string() }))
}
