//! What an operator watches.

use axum::Json;
use axum::extract::{Query, State};
use axum::http::StatusCode;
use axum::response::IntoResponse;
use jiff::SignedDuration;
use mekiki_domain::monitoring::{Health, History, Status};
use mekiki_monitoring::{LONGEST_WINDOW, PROMETHEUS_TEXT, Readiness};
use serde::Deserialize;
use utoipa::IntoParams;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use crate::App;
use crate::auth::Admin;
use crate::problem::Problem;

pub(crate) fn routes() -> OpenApiRouter<App> {
    OpenApiRouter::new().routes(routes!(status)).routes(routes!(history)).routes(routes!(metrics))
}

/// These need no key.
pub(crate) fn probe_routes() -> OpenApiRouter<App> {
    OpenApiRouter::new().routes(routes!(health)).routes(routes!(ready))
}

#[derive(Deserialize, IntoParams)]
struct Window {
    /// How far back to look: 60 by default, and 1,440 at most.
    minutes: Option<u32>,
}

/// Get latency, errors, queues, dependencies, drift and cost. Needs the admin key.
#[utoipa::path(get, path = "/v1/status", params(Window), responses((status = OK, body = Status)))]
async fn status(
    State(app): State<App>,
    _: Admin,
    Query(window): Query<Window>,
) -> Result<Json<Status>, Problem> {
    let window = SignedDuration::from_mins(window.minutes.unwrap_or(60).into());
    if window > LONGEST_WINDOW {
        return Err(Problem::invalid(format!("minutes may be {} at most", LONGEST_WINDOW.as_mins())));
    }
    Ok(Json(app.config.monitor.status(window, app.config.prices).await?))
}

/// Get the last day by five minutes, and the last month's drift by day. Needs the admin key.
#[utoipa::path(get, path = "/v1/status/history", responses((status = OK, body = History)))]
async fn history(State(app): State<App>, _: Admin) -> Result<Json<History>, Problem> {
    Ok(Json(app.config.monitor.history().await?))
}

/// Get this process's Prometheus metrics, and the whole system's gauges. Needs the admin key.
#[utoipa::path(get, path = "/metrics", responses((status = OK, body = String, content_type = "text/plain")))]
async fn metrics(State(app): State<App>, _: Admin) -> impl IntoResponse {
    (PROMETHEUS_TEXT, app.config.monitor.metrics().await)
}

/// Whether the API can reach Postgres.
#[utoipa::path(get, path = "/health", security(()), responses((status = OK, description = "It can")))]
async fn health(State(app): State<App>) -> Result<Json<serde_json::Value>, Problem> {
    app.store.ping().await?;
    Ok(Json(serde_json::json!({"status": "ok"})))
}

/// Which of Postgres, Temporal and the object store answer.
#[utoipa::path(get, path = "/ready", security(()),
    params(("without" = Option<String>, Query, description = "One that is reported, but does not decide the status")),
    responses((status = OK, body = Health), (status = SERVICE_UNAVAILABLE, body = Health)))]
async fn ready(State(app): State<App>, Query(asked): Query<Readiness>) -> (StatusCode, Json<Health>) {
    app.config.monitor.readiness(asked).await
}
