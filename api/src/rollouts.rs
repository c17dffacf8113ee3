//! The stages of a rollout, and pruning. All of these need the admin key.

use axum::Json;
use axum::extract::{Query, State};
use axum::http::StatusCode;
use mekiki_domain::record::Page;
use mekiki_domain::rollout::{LogEntry, Rollout, RolloutChange};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use crate::App;
use crate::auth::Admin;
use crate::paging::PageQuery;
use crate::problem::{Problem, check_text};

const LARGEST_SAMPLE: u32 = 10_000;
const MOST_NAMED_ALBUMS: usize = 1000;

pub(crate) fn routes() -> OpenApiRouter<App> {
    OpenApiRouter::new().routes(routes!(get_rollout, advance)).routes(routes!(log)).routes(routes!(prune))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub(crate) struct By {
    /// Who is doing this, for the log; `admin` by default.
    by: Option<String>,
}

impl By {
    pub fn name(&self) -> Result<&str, Problem> {
        check_text("by", self.by.as_deref()).map(|()| self.by.as_deref().unwrap_or("admin"))
    }
}

/// Get the stable pipeline, the one before it, and the candidate. Needs the admin key.
#[utoipa::path(get, path = "/v1/rollout", responses((status = OK, body = Rollout)))]
async fn get_rollout(State(app): State<App>, _: Admin) -> Result<Json<Rollout>, Problem> {
    Ok(Json(app.store.rollout().await?))
}

/// Shadow, canary, promote or roll back. Needs the admin key.
///
/// A rollback also starts a backfill of what the withdrawn pipeline published. Repeating one rolls back further,
/// unless it names its pipeline. A pipeline that has failed its comparison cannot be a canary.
#[utoipa::path(post, path = "/v1/rollout", params(By), responses((status = OK, body = Rollout)))]
async fn advance(
    State(app): State<App>,
    _: Admin,
    Query(by): Query<By>,
    Json(stage): Json<RolloutChange>,
) -> Result<Json<Rollout>, Problem> {
    check_text("pipeline", stage.pipeline())?;
    if matches!(stage, RolloutChange::Shadow { sample, .. } if sample > LARGEST_SAMPLE) {
        return Err(Problem::too_large(format!("a sample has {LARGEST_SAMPLE} media at most")));
    }
    match &stage {
        RolloutChange::Promote { pipeline, force } => app.refuse_failed(pipeline, *force, by.name()?).await?,
        RolloutChange::Canary { albums, .. } if albums.len() > MOST_NAMED_ALBUMS => {
            return Err(Problem::too_large(format!("a canary names {MOST_NAMED_ALBUMS} albums at most")));
        }
        RolloutChange::Canary { pipeline, albums, .. } => {
            if let Some(reason) = app.failure_of(pipeline).await? {
                let detail = format!(
                    "{pipeline} has failed its comparison, so it is no canary until a shadow passes: {reason}"
                );
                return Err(Problem::new(StatusCode::CONFLICT, "failed_pipeline", detail));
            }
            for &album in albums {
                app.store.album(album).await?;
            }
        }
        _ => {}
    }
    let rollout = app.store.advance_rollout(&stage, by.name()?, None).await?;
    app.start_tasks().await;
    Ok(Json(rollout))
}

/// Read who did what to pipelines and tasks, and when, the oldest first. Needs the admin key.
#[utoipa::path(get, path = "/v1/rollout/log", params(PageQuery), responses((status = OK, body = Page<LogEntry>)))]
async fn log(
    State(app): State<App>,
    _: Admin,
    Query(page): Query<PageQuery>,
) -> Result<Json<Page<LogEntry>>, Problem> {
    Ok(Json(app.store.rollout_log(page.paging()?).await?))
}

#[derive(Deserialize, IntoParams)]
struct PruneFrom {
    /// The `next` of the call before.
    cursor: Option<String>,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct Pruned {
    pub results: u64,
    /// Null after the last batch.
    pub next: Option<String>,
}

/// Drop results that no pipeline in use needs, from one batch of media. Needs the admin key.
#[utoipa::path(post, path = "/v1/prune", params(PruneFrom), responses((status = OK, body = Pruned)))]
async fn prune(
    State(app): State<App>,
    _: Admin,
    Query(from): Query<PruneFrom>,
) -> Result<Json<Pruned>, Problem> {
    let read = |cursor: String| {
        let ids =
            cursor.split_once('_').and_then(|(album, medium)| album.parse().ok().zip(medium.parse().ok()));
        ids.ok_or_else(|| Problem::invalid("this is not a cursor"))
    };
    let (results, next) = app.store.prune(from.cursor.map(read).transpose()?).await?;
    Ok(Json(Pruned { results, next: next.map(|(album, medium)| format!("{album}_{medium}")) }))
}
