//! Where the worker of an external step reads frames and sends its result. Only a step key opens
//! these routes, and only while the medium waits for a step on that key's queue.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use axum::body::Bytes;
use axum::extract::rejection::{BytesRejection, FailedToBufferBody};
use axum::extract::{DefaultBodyLimit, FromRequestParts, Path, Query, State};
use axum::http::request::Parts;
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::{Json, RequestPartsExt};
use jiff::Timestamp;
use mekiki_domain::ids::{AlbumId, MediumId};
use mekiki_domain::job::Job;
use mekiki_domain::media_info::{Cause, Kind, MediaInfo};
use mekiki_domain::monitoring::Measure;
use mekiki_domain::pipeline::{External, PREPARE, Reading};
use mekiki_domain::results::{Outputs, StepResult};
use mekiki_domain::upload::Place;
use mekiki_steps::Runnable;
use mekiki_store::objects::ObjectError;
use mekiki_store::{JobProgress, NewResult, layout};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use crate::App;
use crate::auth::{bearer, unauthorized};
use crate::body::FileBytes;
use crate::files::{first_readable, send};
use crate::problem::Problem;

/// Every read of a record carries it.
const LARGEST_RESULT: usize = 256 << 10;
/// Leaves room for the record around it within what JSON parsers allow.
const DEEPEST_RESULT: usize = 64;

pub(crate) fn routes() -> OpenApiRouter<App> {
    OpenApiRouter::new()
        .routes(routes!(get_work))
        .routes(routes!(get_frame))
        .routes(routes!(get_sound))
        .routes(routes!(get_original))
        .routes(routes!(put_result))
        .layer(DefaultBodyLimit::max(LARGEST_RESULT))
}

/// As [`Job::step_path`] writes it.
#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Path)]
struct StepPath {
    pipeline: String,
    step: String,
    album: AlbumId,
    medium: MediumId,
    run: String,
}

/// A step that the caller's key may work on, and that has no result yet.
struct Due {
    job: Job,
    step: String,
    version: String,
    reads: BTreeSet<Reading>,
    pipeline: Runnable,
    work: JobProgress,
    info: MediaInfo,
    needed: Outputs,
}

impl FromRequestParts<App> for Due {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, app: &App) -> Result<Self, Problem> {
        let secret = bearer(&parts.headers).ok_or_else(unauthorized)?;
        let queue = app.store.queue_of_step_key(secret).await?.ok_or_else(unauthorized)?;
        let Path(StepPath { pipeline, step, album, medium, run }) =
            parts.extract().await.map_err(|_| Problem::not_found())?;
        let (shadow, generation) = match run.split_once('-').map(|(kind, number)| (kind, number.parse())) {
            Some((kind @ ("run" | "shadow"), Ok(generation))) => (kind == "shadow", generation),
            _ => return Err(Problem::not_found()),
        };
        let job = Job { album_id: album, medium_id: medium, pipeline, generation, bulk: false, shadow };
        let pipeline = app.registered(&job.pipeline).await?;
        let Some(External { version, reads, .. }) =
            pipeline.external(&step).filter(|it| it.queue == queue).cloned()
        else {
            return Err(Problem::forbidden(format!("this key is for the steps on the queue {queue}")));
        };
        let work = app.store.work(&job, &pipeline).await?;
        let mut work = work.filter(|work| pipeline.is_due(&step, &work.revisions)).ok_or_else(not_wanted)?;
        let (info, needed) =
            work.info.take().zip(work.needed.needed_by(&pipeline, &step).ok()).ok_or_else(not_wanted)?;
        Ok(Self { job, step, version, reads, pipeline, work, info, needed })
    }
}

impl Due {
    fn may_read(&self, reading: Reading) -> Result<(), Problem> {
        let refusal = || Problem::forbidden(format!("the step {} does not have this in `reads`", self.step));
        self.reads.contains(&reading).then_some(()).ok_or_else(refusal)
    }
}

fn not_wanted() -> Problem {
    Problem::new(
        StatusCode::GONE,
        "not_wanted",
        "this step has its result, or is no longer wanted; end the activity",
    )
}

#[derive(Serialize, ToSchema)]
struct StepWork {
    /// The step's, from the pipeline.
    version: String,
    kind: Kind,
    /// Of the upright original, in whose pixels boxes are given. Frames may be smaller.
    width: u32,
    height: u32,
    /// A photo has one.
    frames: Vec<StepFrame>,
    /// The path of a video's sound, if it has any and the step reads it.
    sound: Option<String>,
    /// The path of the uploaded file, if the step reads it.
    original: Option<String>,
    /// The outputs of the steps that this one needs.
    needs: BTreeMap<String, Value>,
    /// The path to put the result at.
    result: String,
}

#[derive(Serialize, ToSchema)]
struct StepFrame {
    path: String,
    /// The second within a video.
    at: Option<f64>,
}

/// Get the work of an external step, at the `path` that its activity got. Needs a step key.
///
/// On this route and those below it, 410 means that there is nothing left to do.
#[utoipa::path(get, path = "/v1/steps/{pipeline}/{step}/{album}/{medium}/{run}", params(StepPath),
    responses((status = OK, body = StepWork)))]
async fn get_work(State(app): State<App>, due: Due) -> Result<Json<StepWork>, Problem> {
    let Due { job, step, version, reads, info, needed, .. } = due;
    let path = job.step_path(&step);
    let has_sound = reads.contains(&Reading::Sound)
        && info.kind == Kind::Video
        && match app.store.objects.size(&layout::sound(&job)).await {
            Err(ObjectError::Missing) => false,
            found => found.map(|_| true)?,
        };
    let frame = |(index, &at)| StepFrame { path: format!("{path}/frames/{index}"), at };
    Ok(Json(StepWork {
        version,
        kind: info.kind,
        width: info.size.width,
        height: info.size.height,
        frames: info.frames.iter().enumerate().map(frame).collect(),
        sound: has_sound.then(|| format!("{path}/sound")),
        original: reads.contains(&Reading::Original).then(|| format!("{path}/original")),
        needs: needed.0,
        result: format!("{path}/result?began={}", Timestamp::now().as_millisecond()),
    }))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Path)]
struct FramePath {
    frame: usize,
}

/// Get a frame as an upright JPEG, without metadata. Needs a step key.
#[utoipa::path(get, path = "/v1/steps/{pipeline}/{step}/{album}/{medium}/{run}/frames/{frame}", params(StepPath, FramePath),
    responses((status = OK, body = FileBytes, content_type = "image/jpeg")))]
async fn get_frame(
    State(app): State<App>,
    due: Due,
    Path(FramePath { frame }): Path<FramePath>,
) -> Result<impl IntoResponse, Problem> {
    due.info.frames.get(frame).ok_or_else(Problem::not_found)?;
    let prepared = due.pipeline.stamp(PREPARE, due.work.revisions[PREPARE]);
    let jpeg = app.store.objects.get(&layout::frame(&due.job, &prepared, due.info.kind, frame)).await?;
    Ok(([(header::CONTENT_TYPE, "image/jpeg")], jpeg))
}

/// Get a video's sound as WAV: mono, 16 bits, 16 kHz. Needs the key of a step that reads `sound`.
#[utoipa::path(get, path = "/v1/steps/{pipeline}/{step}/{album}/{medium}/{run}/sound", params(StepPath),
    responses((status = OK, body = FileBytes, content_type = "audio/wav"), (status = PARTIAL_CONTENT)))]
async fn get_sound(State(app): State<App>, due: Due, headers: HeaderMap) -> Result<Response, Problem> {
    due.may_read(Reading::Sound)?;
    let key = layout::sound(&due.job);
    let size = app.store.objects.size(&key).await?;
    Ok(send(&app, &Place::Store { key }, size, "audio/wav", &headers).await?)
}

/// Get the bytes as they were uploaded, with all their metadata. Needs the key of a step that reads `original`.
#[utoipa::path(get, path = "/v1/steps/{pipeline}/{step}/{album}/{medium}/{run}/original", params(StepPath),
    responses((status = OK, body = FileBytes, content_type = "*/*"), (status = PARTIAL_CONTENT)))]
async fn get_original(State(app): State<App>, due: Due, headers: HeaderMap) -> Result<Response, Problem> {
    due.may_read(Reading::Original)?;
    let (_, response) = first_readable(&app, &due.work.originals, |_| &due.info.mime_type, &headers).await?;
    Ok(response)
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct Timing {
    /// When the work was fetched, in milliseconds since 1970.
    began: Option<i64>,
}

/// Send a step's result: any JSON of up to 256 KiB. Needs a step key.
///
/// One that is too large or no JSON gets a 413 or a 422, and fails the medium unless the step is optional.
#[utoipa::path(put, path = "/v1/steps/{pipeline}/{step}/{album}/{medium}/{run}/result", params(StepPath, Timing),
    request_body = Value, responses((status = NO_CONTENT)))]
async fn put_result(
    State(app): State<App>,
    due: Due,
    Query(Timing { began }): Query<Timing>,
    body: Result<Bytes, BytesRejection>,
) -> Result<StatusCode, Problem> {
    let Due { job, step, pipeline, work, .. } = due;
    let output = match body {
        Ok(bytes) => {
            read_result(&bytes).map_err(|fault| (StatusCode::UNPROCESSABLE_ENTITY, "result_not_json", fault))
        }
        Err(BytesRejection::FailedToBufferBody(FailedToBufferBody::LengthLimitError(_))) => Err((
            StatusCode::PAYLOAD_TOO_LARGE,
            "result_too_large",
            format!("is over {} KiB", LARGEST_RESULT >> 10),
        )),
        Err(broken_off) => return Err(Problem::invalid(broken_off.body_text())),
    };
    let milliseconds = began.map_or(0, |began| Timestamp::now().as_millisecond().saturating_sub(began));
    let took = Duration::from_millis(milliseconds.clamp(0, 86_400_000) as u64);
    book(&job, &step, took, output.is_err());
    match output {
        Ok(output) => {
            let revision = pipeline.revision(&step, &work.revisions);
            let new = NewResult { step: &step, revision, took, result: StepResult::of(&output) };
            app.store
                .save_result(&job, &pipeline, new)
                .await?
                .then_some(StatusCode::NO_CONTENT)
                .ok_or_else(not_wanted)
        }
        Err((status, code, fault)) => {
            let cause = Cause::new(code, format!("the result of the step {step} {fault}"));
            match (pipeline.is_optional(&step), job.shadow) {
                (true, _) => {}
                (false, true) => app.store.end_shadow(&job, Some(&cause)).await?,
                (false, false) => {
                    let count = app.store.fail(&job, &cause).await?.into();
                    metrics::counter!(Measure::Media.name(), "pipeline" => job.pipeline, "outcome" => "failed").increment(count);
                }
            }
            Err(Problem::new(status, code, cause.message))
        }
    }
}

fn read_result(bytes: &[u8]) -> Result<Value, String> {
    let output = serde_json::from_slice(bytes).map_err(|error| format!("is no JSON: {error}"))?;
    match fits(&output, DEEPEST_RESULT) {
        true => Ok(output),
        false => Err(format!("is nested more than {DEEPEST_RESULT} deep, or has a NUL character")),
    }
}

/// Postgres cannot read a NUL in JSON.
fn fits(value: &Value, depth: usize) -> bool {
    match value {
        Value::String(text) => !text.contains('\0'),
        Value::Array(items) => depth > 0 && items.iter().all(|item| fits(item, depth - 1)),
        Value::Object(fields) => {
            depth > 0 && fields.iter().all(|(key, it)| !key.contains('\0') && fits(it, depth - 1))
        }
        _ => true,
    }
}

/// The operator's worker records nothing, so this does it: as one attempt, on a worker with one slot.
fn book(job: &Job, step: &str, took: Duration, has_failed: bool) {
    let labels = [("pipeline", job.pipeline.clone()), ("step", step.to_owned())];
    metrics::histogram!(Measure::StepTime.name(), &labels).record(took);
    for (measure, amount) in [
        (Measure::WorkerTime, took.as_micros() as u64),
        (Measure::Actions, 1),
        (Measure::StepErrors, has_failed.into()),
    ] {
        metrics::counter!(measure.name(), &labels).increment(amount);
    }
}
