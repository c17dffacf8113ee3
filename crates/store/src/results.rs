//! Loading and saving the steps' results.

use std::collections::BTreeMap;
use std::time::Duration;

use mekiki_domain::findings::Embedding;
use mekiki_domain::job::Job;
use mekiki_domain::media_info::MediaInfo;
use mekiki_domain::pipeline::{FACES, Registered};
use mekiki_domain::results::{Outputs, Revisions, StepResult};
use pgvector::Vector;
use serde::Deserialize;
use sqlx::types::Json;

use crate::{Original, Result, Store};

/// How far a job has come.
#[derive(Deserialize)]
pub struct JobProgress {
    /// In the order in which to try them.
    pub originals: Vec<Original>,
    /// EXIF's value from a sidecar.
    pub orientation: Option<u8>,
    pub info: Option<MediaInfo>,
    pub revisions: Revisions,
    /// Of the steps that another step needs.
    pub needed: Outputs,
    /// Whether it is there to wait for the optional steps that its medium was published without.
    pub follows_up: bool,
}

/// The newest result of each of a pipeline's steps that has one.
#[derive(Deserialize)]
pub struct Results {
    pub outputs: Outputs,
    /// The scene step's.
    #[serde(skip)]
    pub likenesses: Vec<Embedding>,
    /// Each one's id in `step_revisions`, and its revision.
    pub(crate) stored: BTreeMap<String, (i32, i32)>,
}

pub struct NewResult<'a> {
    pub step: &'a str,
    pub revision: i32,
    pub took: Duration,
    pub result: StepResult,
}

impl Store {
    /// `None` if the medium is gone, finished, or wants another generation.
    pub async fn work(&self, job: &Job, pipeline: &Registered) -> Result<Option<JobProgress>> {
        let work: Option<Json<JobProgress>> = sqlx::query_scalar(
            "select (select json_build_object(
                 'originals', array(select to_json(own) from originals_of($1, $2) own where not motion), 'orientation', orientation,
                 'info', (array_agg(output) filter (where step = 'prepare'))[1],
                 'revisions', coalesce(json_object_agg(step, revision), '{}'),
                 'needed', coalesce(json_object_agg(step, output) filter (where step = any($6)), '{}'),
                 'follows_up', $4 and exists (select from shadows
                                              where album_id = $1 and medium_id = $2 and generation = $3 and follows_up))
                 from newest_results($1, $2, $5) where not redo)
             from media where album_id = $1 and id = $2 and is_wanted(media, $3, $4)
               and $7 = case when $4 then (select pipeline from shadows where album_id = $1 and medium_id = $2 and generation = $3)
                             else pipeline end",
        )
        .bind(job.album_id.0)
        .bind(job.medium_id.0)
        .bind(job.generation)
        .bind(job.shadow)
        .bind(pipeline.all_versions())
        .bind(pipeline.needed_steps())
        .bind(&job.pipeline)
        .fetch_optional(&self.pool)
        .await?;
        Ok(work.map(|work| work.0))
    }

    /// `None` as for [`Store::work`].
    pub async fn results(&self, job: &Job, pipeline: &Registered) -> Result<Option<Results>> {
        let results: Option<(Json<Results>, Option<Vec<Vector>>)> = sqlx::query_as(
            "with newest as materialized (select step, step_id, revision, output, embeddings from newest_results($1, $2, $5))
             select (select json_build_object(
                         'outputs', coalesce(json_object_agg(step, output), '{}'),
                         'stored', coalesce(json_object_agg(step, array[step_id, revision]), '{}')) from newest),
                    (select embeddings::vector[] from newest where step = 'scene')
             from media where album_id = $1 and id = $2 and is_wanted(media, $3, $4)",
        )
        .bind(job.album_id.0)
        .bind(job.medium_id.0)
        .bind(job.generation)
        .bind(job.shadow)
        .bind(pipeline.all_versions())
        .fetch_optional(&self.pool)
        .await?;
        Ok(results.map(|(Json(results), scene)| Results {
            likenesses: scene.into_iter().flatten().map(Vec::from).collect(),
            ..results
        }))
    }

    /// The first result of a revision is kept. For a job that is no longer wanted, this returns false and saves no row.
    pub async fn save_result(&self, job: &Job, pipeline: &Registered, new: NewResult<'_>) -> Result<bool> {
        let NewResult { step, revision, took, result: StepResult { output, embeddings, portraits } } = new;
        let stamp = pipeline.stamp(step, revision);
        self.save_portraits(job, &stamp, &portraits).await?;
        let (model, vectors) = embeddings.map(|all| (all.model, all.vectors)).unzip();
        let vectors = Vec::from_iter(vectors.into_iter().flatten().map(Vector::from));
        // An operator's JSON is stored as it is. In mekiki's own, a field that is left out reads as null.
        let is_own = pipeline.external(step).is_none();
        loop {
            let (is_wanted, is_known): (bool, bool) = sqlx::query_as(
                "with wanted as (select from media where album_id = $1 and id = $2 and is_wanted(media, $3, $4) for share),
                      known as (select id from step_revisions where version = $5 and revision = $6),
                      given as materialized (select case when $9 then json_strip_nulls($8::json) else $8::json end as output),
                      stored as materialized (select output, case when $9 then pack_output($12, output) end as packed from given),
                      saved as (
                          insert into results (album_id, medium_id, step_id, milliseconds, output, packed, embeddings)
                          select $1, $2, id, $7, case when packed is null then output end, packed,
                                 case when cardinality($10) > 0 and (not $11 or (select recognition from albums where id = $1))
                                      then $10::halfvec[] end
                          from wanted, known, stored
                          on conflict (album_id, medium_id, step_id) do update
                          -- Embeddings belong to the output that they were made with.
                          set redo = false, embeddings = coalesce(results.embeddings, excluded.embeddings),
                              output = case when results.embeddings is null then excluded.output else results.output end,
                              packed = case when results.embeddings is null then excluded.packed else results.packed end
                          where results.redo)
                 select exists (table wanted), exists (table known)",
            )
            .bind(job.album_id.0)
            .bind(job.medium_id.0)
            .bind(job.generation)
            .bind(job.shadow)
            .bind(&stamp.version)
            .bind(revision)
            .bind(took.as_secs_f32() * 1e3)
            .bind(&output)
            .bind(is_own)
            .bind(&vectors)
            .bind(step == FACES)
            .bind(step)
            .fetch_one(&self.pool)
            .await?;
            if is_known {
                return Ok(is_wanted);
            }
            let add = sqlx::query(
                "insert into step_revisions (step, version, revision, model) values ($1, $2, $3, $4) on conflict do nothing",
            );
            add.bind(step).bind(&stamp.version).bind(revision).bind(&model).execute(&self.pool).await?;
        }
    }
}
