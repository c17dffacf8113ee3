//! What the activities load and save, and the reconciler's view of unfinished media.

use std::collections::HashMap;
use std::time::Duration;

use mekiki_domain::analysis::{Analysis, combine};
use mekiki_domain::findings::{Bodies, Embedding, View};
use mekiki_domain::ids::UploadId;
use mekiki_domain::job::Job;
use mekiki_domain::media_info::MediaInfo;
use mekiki_domain::pipeline::{CODE_REVISION, ModelFile, Pipeline, Step};
use mekiki_domain::upload::Place;
use pgvector::Vector;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use sqlx::types::Json;

use crate::{Result, Store, StoreError, unwrap_json};

/// How long the API has to start a workflow before the reconciler does.
pub(crate) const FIRST_CHECK_SECONDS: f64 = 10.0;
/// Checks thin out as a medium waits, so that a long backlog is not asked after all the time.
pub(crate) const LONGEST_CHECK_SECONDS: f64 = 600.0;

/// Where a job stands.
#[derive(Deserialize)]
pub struct Work {
    /// All with the same bytes, mekiki's own copy first and then the newest reference.
    pub originals: Vec<Original>,
    pub info: Option<MediaInfo>,
    pub finished_steps: Vec<Step>,
}

#[derive(Clone, Deserialize)]
pub struct Original {
    #[serde(rename = "id")]
    pub upload: UploadId,
    pub name: String,
    pub size: u64,
    pub place: Place,
    pub sha256: Option<String>,
    pub motion: bool,
}

pub struct StepResult {
    step: Step,
    output: serde_json::Value,
    took: Duration,
    model: String,
    embeddings: Vec<(usize, Embedding)>,
}

impl StepResult {
    pub fn new(step: Step, output: &impl Serialize) -> Self {
        Self {
            step,
            output: serde_json::json!(output),
            took: Duration::ZERO,
            model: String::new(),
            embeddings: Vec::new(),
        }
    }

    pub fn took(self, took: Duration) -> Self {
        Self { took, ..self }
    }

    /// Each embedding comes with its index into the output.
    pub fn with_embeddings(
        self,
        model: &ModelFile,
        embeddings: impl IntoIterator<Item = (usize, Embedding)>,
    ) -> Self {
        Self { model: model.sha256.clone(), embeddings: embeddings.into_iter().collect(), ..self }
    }
}

/// The outputs of a pipeline's steps for one medium.
pub struct Outputs(pub(crate) HashMap<Step, serde_json::Value>);

impl Outputs {
    pub fn combine(mut self, pipeline: &Pipeline) -> Result<(MediaInfo, Analysis)> {
        let info = self.take(Step::Prepare)?;
        let bodies = if pipeline.pose.is_some() { self.take(Step::Pose)? } else { Bodies::default() };
        let views: Vec<View> = self.take(Step::Scene)?;
        let analysis = combine(&info, self.take(Step::Faces)?, bodies, &views);
        Ok((info, analysis))
    }

    fn take<T: DeserializeOwned>(&mut self, step: Step) -> Result<T> {
        let output = self.0.remove(&step).ok_or(StoreError::NotFound)?;
        let unreadable =
            |error| sqlx::Error::ColumnDecode { index: step.name().into(), source: Box::new(error) };
        Ok(serde_json::from_value(output).map_err(unreadable)?)
    }
}

impl Store {
    /// `None` if the medium is gone, finished, or wants another generation.
    pub async fn work(&self, job: &Job, pipeline: &Pipeline) -> Result<Option<Work>> {
        let work: Option<Json<Work>> = sqlx::query_scalar(
            "select jsonb_build_object(
                'originals', array(select to_jsonb(uploads) from uploads where medium_id = $1 and not motion
                                   order by place ->> 'in' = 'store' desc, created_at desc),
                'info', (select output from results where medium_id = $1 and step = 'prepare' and version = $3
                         and revision >= $6),
                'finished_steps', array(select step from results where medium_id = $1 and version = any($4)
                                        and revision >= $6))
             from media where id = $1 and wants(media, $2, $5)",
        )
        .bind(job.medium_id.0)
        .bind(job.generation)
        .bind(pipeline.version(Step::Prepare))
        .bind(pipeline.versions())
        .bind(job.shadow)
        .bind(CODE_REVISION)
        .fetch_optional(&self.pool)
        .await?;
        Ok(work.map(|work| work.0))
    }

    /// Replaces only a result of older code, and writes nothing for a job that is no longer wanted, which returns false.
    pub async fn save_result(&self, job: &Job, pipeline: &Pipeline, result: StepResult) -> Result<bool> {
        let (items, embeddings): (Vec<i32>, Vec<Vector>) =
            result.embeddings.into_iter().map(|(item, embedding)| (item as i32, embedding.into())).unzip();
        Ok(sqlx::query_scalar(
            "with wanted as (select id from media where id = $1 and wants(media, $2, $11) for share),
                  saved as (insert into results (medium_id, step, version, revision, output, milliseconds)
                            select id, $3, $4, $5, $6, $12 from wanted
                            on conflict (medium_id, step, version) do update set revision = $5, output = $6, milliseconds = $12
                            where results.revision < $5 returning medium_id),
                  surplus as (delete from embeddings where medium_id in (select medium_id from saved)
                              and step = $3 and version = $4 and item <> all($8)),
                  embedded as (insert into embeddings (medium_id, step, version, item, model, embedding)
                               select medium_id, $3, $4, item, $7, embedding
                               from saved, unnest($8, $9) as given (item, embedding)
                               where $3 <> 'faces' or (select recognition from albums where id = $10)
                               on conflict (medium_id, step, version, item) do update set embedding = excluded.embedding)
             select exists (select from wanted)",
        )
        .bind(job.medium_id.0)
        .bind(job.generation)
        .bind(result.step.name())
        .bind(pipeline.version(result.step))
        .bind(CODE_REVISION)
        .bind(result.output)
        .bind(result.model)
        .bind(items)
        .bind(embeddings)
.bind(job.album_id.0)
.bind(job.shadow)
.bind(result.took.as_secs_f32() * 1e3)
        .fetch_one(&self.pool)
        .await?)
    }

    /// `None` as for [`Store::work`].
    pub async fn outputs(&self, job: &Job, pipeline: &Pipeline) -> Result<Option<Outputs>> {
        let outputs: Option<Json<HashMap<Step, serde_json::Value>>> = sqlx::query_scalar(
            "select (select coalesce(jsonb_object_agg(step, output), '{}') from results
                     where medium_id = $1 and version = any($3))
             from media where id = $1 and wants(media, $2, $4)",
        )
        .bind(job.medium_id.0)
        .bind(job.generation)
        .bind(pipeline.versions())
        .bind(job.shadow)
        .fetch_optional(&self.pool)
        .await?;
        Ok(outputs.map(|outputs| Outputs(outputs.0)))
    }

    /// Pending media whose workflow should be running, and failed ones whose wait is over. Each is
    /// due again later, so a caller that dies loses nothing.
    pub async fn take_due_jobs(&self, limit: i64) -> Result<Vec<Job>> {
        let jobs = sqlx::query_scalar(
            "update media set
                 generation = generation + (state = 'failed')::int,
                 queued_at = case when state = 'failed' then now() else queued_at end,
                 error = case when state = 'pending' then error end,
                 due_at = now() + make_interval(secs => case when state = 'failed' then $2
                     else least($3, greatest($2, extract(epoch from now() - queued_at) / 2)) end),
                 state = 'pending'
             where id = any(array(select id from media where due_at <= now()
                                  order by due_at limit $1 for no key update skip locked))
             returning to_jsonb(media) || jsonb_build_object('medium_id', id)",
        )
        .bind(limit)
        .bind(FIRST_CHECK_SECONDS)
        .bind(LONGEST_CHECK_SECONDS)
        .fetch_all(&self.pool)
        .await?;
        Ok(unwrap_json(jobs))
    }
}
