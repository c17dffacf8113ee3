//! Loading and saving the steps' results.

use std::collections::BTreeMap;
use std::time::Duration;

use mekiki_domain::findings::Embedding;
use mekiki_domain::ids::{AlbumId, MediumId};
use mekiki_domain::job::Job;
use mekiki_domain::media_info::MediaInfo;
use mekiki_domain::pipeline::{FACES, Registered, SCENE, Stamp};
use mekiki_domain::results::{Outputs, Revisions, StepResult};
use pgvector::Vector;
use serde_json::Value;
use sqlx::types::Json;
use sqlx::{PgExecutor, query};

use crate::jobs::OriginalRow;
use crate::{Original, Result, Store};

/// How far a job has come.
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
pub struct Results {
    pub outputs: Outputs,
    /// The scene step's.
    pub likenesses: Vec<Embedding>,
    /// Each one's id in `step_revisions`, and its revision.
    pub(crate) stored: BTreeMap<String, (i32, i32)>,
}

/// One of a medium's results, of any version.
pub(crate) struct Stored {
    pub id: i32,
    pub step: String,
    pub stamp: Stamp,
    /// Its step found nothing, and so made no pictures.
    pub is_empty: bool,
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
        let work = query! {
            r#"select orientation, info as "info: Json<MediaInfo>", revisions as "revisions: Vec<(String, i32)>",
                      needed as "needed: Vec<(String, Value)>",
                      array(select (id, name, size, place, sha256, motion, known)
                            from originals_of($1, $2) where not motion) as "originals!: Vec<OriginalRow>",
                      $4 and exists (select from shadows
                                     where album_id = $1 and medium_id = $2 and generation = $3 and follows_up) as "follows_up!"
               from media, (select (array_agg(output) filter (where step = 'prepare'))[1] as info, array_agg((step, revision)) as revisions,
                                   array_agg((step, output)) filter (where step = any($6)) as needed
                            from newest_results($1, $2, $5) where not redo) found
               where album_id = $1 and id = $2 and is_wanted(media, $3, $4)
                 and $7 = case when $4 then (select pipeline from shadows where album_id = $1 and medium_id = $2 and generation = $3)
                               else pipeline end"#,
            job.album_id.0, job.medium_id.0, job.generation, job.shadow, pipeline.all_versions() as _,
            pipeline.needed_steps() as _, job.pipeline
        };
        Ok(work.fetch_optional(&self.pool).await?.map(|row| JobProgress {
            originals: row.originals.into_iter().map(Into::into).collect(),
            orientation: row.orientation.map(|value| value as u8),
            info: row.info.map(|info| info.0),
            revisions: row.revisions.into_iter().flatten().collect(),
            needed: Outputs(row.needed.into_iter().flatten().collect()),
            follows_up: row.follows_up,
        }))
    }

    /// `None` as for [`Store::work`].
    pub async fn results(&self, job: &Job, pipeline: &Registered) -> Result<Option<Results>> {
        let results = query! {
            r#"with newest as materialized (select step, step_id, revision, output, embeddings from newest_results($1, $2, $5))
               select array(select (step, output) from newest) as "outputs!: Vec<(String, Value)>",
                      array(select (step, (step_id, revision)) from newest) as "stored!: Vec<(String, (i32, i32))>",
                      (select embeddings::vector[] from newest where step = $6) as likenesses
               from media where album_id = $1 and id = $2 and is_wanted(media, $3, $4)"#,
            job.album_id.0, job.medium_id.0, job.generation, job.shadow, pipeline.all_versions() as _, SCENE
        };
        Ok(results.fetch_optional(&self.pool).await?.map(|row| Results {
            outputs: Outputs(row.outputs.into_iter().collect()),
            likenesses: row.likenesses.into_iter().flatten().map(Vec::from).collect(),
            stored: row.stored.into_iter().collect(),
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
            let save = query! {
                r#"with wanted as (select from media where album_id = $1 and id = $2 and is_wanted(media, $3, $4) for share),
                        known as (select id from step_revisions where version = $5 and revision = $6),
                        saved as (
                            insert into results (album_id, medium_id, step_id, milliseconds, output, embeddings)
                            select $1, $2, id, $7, case when $9 then json_strip_nulls($8::text::json) else $8::json end,
                                   case when cardinality($10::vector[]) > 0 and (not $11 or (select recognition from albums where id = $1))
                                        then $10::halfvec[] end
                            from wanted, known
                            on conflict (album_id, medium_id, step_id) do update
                            -- Embeddings belong to the output that they were made with.
                            set redo = false, embeddings = coalesce(results.embeddings, excluded.embeddings),
                                output = case when results.embeddings is null then excluded.output else results.output end
                            where results.redo)
                   select exists (table wanted) as "is_wanted!", exists (table known) as "is_known!""#,
                job.album_id.0, job.medium_id.0, job.generation, job.shadow, stamp.version, revision,
                took.as_secs_f32() * 1e3, output, is_own, vectors, step == FACES
            };
            let saved = save.fetch_one(&self.pool).await?;
            if saved.is_known {
                return Ok(saved.is_wanted);
            }
            let add = query! {
                "insert into step_revisions (step, version, revision, model) values ($1, $2, $3, $4) on conflict do nothing",
                step, &stamp.version, revision, model
            };
            add.execute(&self.pool).await?;
        }
    }
}

pub(crate) async fn results_of(
    database: impl PgExecutor<'_>,
    album: AlbumId,
    medium: MediumId,
) -> Result<Vec<Stored>> {
    let rows = query! {
        r#"select id, step, version, revision, output::text = '[]' as "is_empty!"
           from results join step_revisions on id = step_id where album_id = $1 and medium_id = $2"#,
        album.0, medium.0
    };
    let stored = rows.map(|row| Stored {
        id: row.id,
        step: row.step,
        stamp: Stamp { version: row.version, revision: row.revision },
        is_empty: row.is_empty,
    });
    Ok(stored.fetch_all(database).await?)
}
