//! Judging a pipeline against another. All of these need the admin key.

use std::collections::BTreeMap;

use axum::Json;
use axum::extract::{Path, Query, State};
use axum::http::StatusCode;
use mekiki_domain::access::AlbumView;
use mekiki_domain::comparison::{Basis, Check, Comparison, Sample, Side, Verdict};
use mekiki_domain::ids::{AlbumId, MediumId};
use mekiki_domain::record::{Content, Record, SeenFace};
use mekiki_domain::rollout::Bounds;
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use crate::auth::Admin;
use crate::problem::{Problem, check_text};
use crate::rollouts::By;
use crate::{App, Context};

pub(crate) fn routes() -> OpenApiRouter<App> {
    OpenApiRouter::new().routes(routes!(compare)).routes(routes!(get_record)).routes(routes!(save_evaluation))
}

impl Context {
    async fn comparison(&self, pipeline: &str, baseline: &str) -> Result<(Comparison, Sample), Problem> {
        let (baseline, candidate) = (self.registered(baseline).await?, self.registered(pipeline).await?);
        let sample = self.store.sample(&baseline, &candidate).await?;
        let labelled = self.store.evaluation(pipeline, &baseline.name).await?;
        let compare =
            move || (candidate.compare(&baseline, &sample, labelled, Bounds::default().min_media), sample);
        tokio::task::spawn_blocking(compare)
            .await
            .map_err(|error| Problem::unavailable("The comparison", error))
    }

    /// An earlier failure applies until a comparison passes.
    pub(crate) async fn failure_of(&self, pipeline: &str) -> Result<Option<String>, Problem> {
        let (stable, mut failure) =
            (self.store.rollout().await?.stable, self.store.failure_of(pipeline).await?);
        if pipeline != stable {
            let (Comparison { verdict, reasons, .. }, _) = self.comparison(pipeline, &stable).await?;
            if verdict != Verdict::Undecided {
                failure = (verdict == Verdict::Fail).then(|| reasons.join("; "));
                self.store.set_failure(pipeline, failure.as_deref()).await?;
            }
        }
        Ok(failure)
    }

    pub(crate) async fn refuse_failed(&self, pipeline: &str, force: bool, by: &str) -> Result<(), Problem> {
        match self.failure_of(pipeline).await? {
            Some(reason) if force => {
                Ok(self.store.log_rollout(by, &format!("force {pipeline}, which failed: {reason}")).await?)
            }
            Some(reason) => {
                let detail = format!("{pipeline} has failed its comparison, and needs `force`: {reason}");
                Err(Problem::new(StatusCode::CONFLICT, "failed_pipeline", detail))
            }
            None => Ok(()),
        }
    }
}

#[derive(Deserialize, IntoParams)]
struct Against {
    /// The stable pipeline by default.
    against: Option<String>,
}

/// Compare a pipeline with another on the newest 2,000 media of its shadow or canary, and give a verdict. Needs the admin key.
#[utoipa::path(get, path = "/v1/pipelines/{pipeline}/comparison", params(Against), responses((status = OK, body = Comparison)))]
async fn compare(
    State(app): State<App>,
    _: Admin,
    Path(pipeline): Path<String>,
    Query(Against { against }): Query<Against>,
) -> Result<Json<Comparison>, Problem> {
    let (comparison, sample) =
        app.comparison(&pipeline, &against.unwrap_or(app.store.rollout().await?.stable)).await?;
    Ok(Json(Comparison { keepsakes: app.store.keepsake_changes(&sample.pairs).await?, ..comparison }))
}

#[derive(Serialize, Deserialize, IntoParams)]
pub struct OneMedium {
    pub album_id: AlbumId,
    pub medium_id: MediumId,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct ShadowRecord {
    /// Without people and bursts, which only publishing decides.
    #[serde(flatten)]
    pub record: Record,
    /// How long each step took on its worker.
    pub milliseconds: BTreeMap<String, f64>,
}

/// Get the record that a pipeline would publish for a medium that it has analysed. Needs the admin key.
#[utoipa::path(get, path = "/v1/pipelines/{pipeline}/record", params(OneMedium), responses((status = OK, body = ShadowRecord)))]
async fn get_record(
    State(app): State<App>,
    _: Admin,
    Path(pipeline): Path<String>,
    Query(OneMedium { album_id, medium_id }): Query<OneMedium>,
) -> Result<Json<ShadowRecord>, Problem> {
    let registered = app.registered(&pipeline).await?;
    let published = app.store.record(AlbumView::whole(album_id), medium_id).await?;
    let Side { analysis, mut outputs, step_ms, .. } =
        app.store.side(album_id, medium_id, &registered).await?;
    outputs.0.retain(|step, _| registered.extra.contains_key(step));
    let content = Content {
        faces: analysis
            .faces
            .into_iter()
            .map(|face| SeenFace { face, person: None, age_months: None, outputs: BTreeMap::new() })
            .collect(),
        poses: analysis.poses,
        subjects: analysis.subjects,
        scenes: analysis.scenes,
        quality: Some(analysis.quality),
        best_second: analysis.best_second,
        burst: None,
        outputs: outputs.0,
        decisions: analysis.decided,
        ..published.content
    };
    let content = content.with_face_outputs(&registered.face_steps()).with_focal_box();
    let record = Record { pipeline, analyzed_at: None, content, ..published };
    Ok(Json(ShadowRecord { record, milliseconds: step_ms }))
}

#[derive(Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Evaluation {
    pub baseline: String,
    /// Their `basis` is `labels`.
    pub checks: Vec<Check>,
}

/// Store a pipeline's figures on labelled media, which then count in its verdict. Needs the admin key.
#[utoipa::path(put, path = "/v1/pipelines/{pipeline}/evaluation", params(By), responses((status = NO_CONTENT)))]
async fn save_evaluation(
    State(app): State<App>,
    _: Admin,
    Path(pipeline): Path<String>,
    Query(by): Query<By>,
    Json(Evaluation { baseline, checks }): Json<Evaluation>,
) -> Result<StatusCode, Problem> {
    for name in [&pipeline, &baseline] {
        app.registered(name).await?;
    }
    for check in &checks {
        [&check.topic, &check.name, &check.meaning]
            .into_iter()
            .try_for_each(|text| check_text("a check's text", Some(text)))?;
        if check.basis != Basis::Labels {
            return Err(Problem::invalid("the basis of each check must be labels"));
        }
    }
    app.store.save_evaluation(&pipeline, &baseline, &checks, by.name()?).await?;
    Ok(StatusCode::NO_CONTENT)
}
