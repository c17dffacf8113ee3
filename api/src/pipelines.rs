//! Pipelines and operators' own models. All of these need the admin key.

use axum::Json;
use axum::body::{Body, HttpBody};
use axum::extract::{Path, Query, State};
use axum::http::StatusCode;
use mekiki_domain::ids::is_sha256;
use mekiki_domain::pipeline::Tables;
use mekiki_steps::Runnable;
use mekiki_store::StoreError;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use crate::auth::Admin;
use crate::body::{FileBytes, within_limits};
use crate::problem::{Problem, check_text};
use crate::rollouts::By;
use crate::{App, Context};

/// A worker holds a model whole while it converts it.
const LARGEST_MODEL: u64 = 1 << 30;

pub(crate) fn routes() -> OpenApiRouter<App> {
    OpenApiRouter::new().routes(routes!(list_pipelines, add_pipeline)).routes(routes!(put_model))
}

impl Context {
    pub(crate) async fn registered(&self, name: &str) -> Result<Runnable, Problem> {
        check_text("pipeline", Some(name))?;
        let pipeline = self.store.pipeline(name).await?.ok_or(StoreError::UnknownPipeline)?;
        Ok(self.kinds.load(pipeline).map_err(StoreError::LaterPipeline)?)
    }
}

/// List the registered pipelines. Needs the admin key.
#[utoipa::path(get, path = "/v1/pipelines", responses((status = OK, body = Vec<Tables>)))]
async fn list_pipelines(State(app): State<App>, _: Admin) -> Result<Json<Vec<Tables>>, Problem> {
    Ok(Json(app.store.pipelines().await?.into_iter().map(|pipeline| pipeline.definition.into()).collect()))
}

/// Store a model file under its digest, for a pipeline to name. Needs the admin key.
#[utoipa::path(put, path = "/v1/models/{sha256}", request_body(content = FileBytes, content_type = "application/octet-stream"),
    responses((status = NO_CONTENT)))]
async fn put_model(
    State(app): State<App>,
    _: Admin,
    Path(sha256): Path<String>,
    body: Body,
) -> Result<StatusCode, Problem> {
    if !is_sha256(&sha256) {
        return Err(Problem::invalid(
            "the address must end in the file's SHA-256, in lower-case hexadecimal",
        ));
    }
    if body.size_hint().exact().is_none_or(|size| size > LARGEST_MODEL) {
        return Err(Problem::too_large("a model needs a Content-Length, of 1 GiB at most"));
    }
    app.store.save_model(&sha256, within_limits(body)).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// Register a pipeline, once a GPU worker has loaded its models and tried them on sample photos. Needs the admin key.
///
/// A registered pipeline never changes. One that does not work is a 422 that says why.
#[utoipa::path(post, path = "/v1/pipelines", params(By), responses((status = CREATED, body = Tables)))]
async fn add_pipeline(
    State(app): State<App>,
    _: Admin,
    Query(by): Query<By>,
    Json(tables): Json<Tables>,
) -> Result<(StatusCode, Json<Tables>), Problem> {
    let pipeline = app.kinds.define(tables).map_err(Problem::invalid)?;
    let tables = Tables::from(pipeline.definition.clone());
    if app.store.pipeline(&pipeline.name).await?.is_none() {
        let unchecked = |error| {
            Problem::new(
                StatusCode::FAILED_DEPENDENCY,
                "unchecked",
                format!("no GPU worker could try it: {error}"),
            )
        };
        if let Some(fault) = app.temporal.check_pipeline(&tables).await.map_err(unchecked)? {
            return Err(Problem::new(StatusCode::UNPROCESSABLE_ENTITY, "unfit_pipeline", fault));
        }
        app.store.register_pipeline(&pipeline, Some(by.name()?)).await?;
    }
    if app.registered(&pipeline.name).await?.definition != pipeline.definition {
        return Err(StoreError::Conflict(
            "another pipeline has this name, and a registered pipeline never changes",
        )
        .into());
    }
    Ok((StatusCode::CREATED, Json(tables)))
}
