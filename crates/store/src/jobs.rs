//! A medium's originals, and the reconciler's view of unfinished media.

use jiff::Timestamp;
use jiff_sqlx::ToSqlx;
use mekiki_domain::circumstances::Known;
use mekiki_domain::ids::UploadId;
use mekiki_domain::job::Job;
use mekiki_domain::upload::Place;
use sqlx::types::Json;
use sqlx::{query, query_as, query_scalar};
use uuid::Uuid;

use crate::{Result, Store};

/// How long the API has to start a workflow before the reconciler does.
pub(crate) const FIRST_CHECK_SECONDS: f64 = 10.0;
/// How soon a job is taken again if its taker dies before it has started it.
pub(crate) const LEASE_SECONDS: f64 = 30.0;
/// How often a keepsake that is not ready is started again.
pub(crate) const LONGEST_CHECK_SECONDS: f64 = 600.0;

#[derive(Clone)]
pub struct Original {
    pub upload: UploadId,
    pub name: String,
    pub size: u64,
    pub place: Place,
    pub sha256: Option<String>,
    pub motion: bool,
    pub known: Option<Known>,
}

/// The columns of an [`Original`], in the order of its fields.
pub(crate) type OriginalRow = (Uuid, String, i64, Json<Place>, Option<String>, bool, Option<Json<Known>>);

impl From<OriginalRow> for Original {
    fn from((id, name, size, Json(place), sha256, motion, known): OriginalRow) -> Self {
        Self {
            upload: id.into(),
            name,
            size: size as u64,
            place,
            sha256,
            motion,
            known: known.map(|known| known.0),
        }
    }
}

/// What is known of a job that must not pass through Temporal.
#[derive(Default)]
pub struct JobFacts {
    pub album_paused: bool,
    pub album_external_id: Option<String>,
    pub external_ids: Vec<String>,
}

impl Store {
    pub async fn job_facts(&self, job: &Job) -> Result<JobFacts> {
        let facts = query_as! {
            JobFacts,
            r#"select paused as album_paused, external_id as album_external_id, external_ids_of($1, $2) as "external_ids!"
               from albums where id = $1"#,
            job.album_id.0, job.medium_id.0
        };
        Ok(facts.fetch_optional(&self.pool).await?.unwrap_or_default())
    }

    /// Pending media that are not known to run, and failed ones whose wait is over: uploads first, then
    /// imports. Each is due again until [`Store::note_running`], so a caller that dies loses nothing.
    pub async fn take_due_jobs(&self, limit: i64) -> Result<Vec<Job>> {
        let mut jobs = Vec::new();
        for bulk in [false, true] {
            let due = query_as! {
                Job,
                r#"with due as materialized (select album_id, id from media
                                             where bulk = $3 and due_at <= now() and album_id not in (select id from albums where paused)
                                             order by due_at limit $1 for no key update skip locked)
                   update media set
                       generation = generation + (state = 'failed')::int,
                       queued_at = case when state = 'failed' then now() else queued_at end,
                       error = case when state = 'pending' then error end,
                       due_at = now() + make_interval(secs => $2),
                       state = 'pending'
                   from due where (media.album_id, media.id) = (due.album_id, due.id)
                   returning media.album_id, media.id as medium_id, pipeline, generation, bulk, false as "shadow!""#,
                limit - jobs.len() as i64, LEASE_SECONDS, bulk
            };
            jobs.extend(due.fetch_all(&self.pool).await?);
        }
        Ok(jobs)
    }

    /// Temporal has their workflows, so they are not due however long they wait.
    pub async fn note_running(&self, jobs: &[Job]) -> Result<()> {
        self.set_due(jobs, "infinity").await
    }

    /// Their workflows have ended. Those that are still pending are due at once.
    pub async fn note_broken_off(&self, jobs: &[Job]) -> Result<()> {
        self.set_due(jobs, "now").await
    }

    /// One that is due already stays so: its album may have been resumed meanwhile.
    async fn set_due(&self, jobs: &[Job], when: &str) -> Result<()> {
        if jobs.is_empty() {
            return Ok(());
        }
        let (albums, media, pipelines, generations, shadows): (Vec<_>, Vec<_>, Vec<_>, Vec<_>, Vec<_>) = jobs
            .iter()
            .map(|job| (job.album_id.0, job.medium_id.0, job.pipeline.clone(), job.generation, job.shadow))
            .collect();
        // A row that is locked is being changed anyway, and waiting for several could deadlock.
        let set = query! {
            "with given as (select * from unnest($1::uuid[], $2::uuid[], $3::text[], $4::integer[], $5::boolean[])
                            as given (album_id, medium_id, pipeline, generation, shadow)),
                  runs as materialized (
                      select own.* from given, lateral (
                          select album_id, id from media
                          where not shadow and (album_id, id, generation) = (given.album_id, given.medium_id, given.generation)
                            and state = 'pending' and due_at > now() for no key update skip locked) own),
                  shadowed as materialized (
                      select own.* from given, lateral (
                          select album_id, medium_id, pipeline from shadows
                          where shadow and (album_id, medium_id, pipeline, generation)
                                         = (given.album_id, given.medium_id, given.pipeline, given.generation)
                            and state = 'pending' and due_at > now() for no key update skip locked) own),
                  noted as (update media set due_at = $6::text::timestamptz from runs
                            where (media.album_id, media.id) = (runs.album_id, runs.id))
             update shadows set due_at = $6::text::timestamptz from shadowed
             where (shadows.album_id, shadows.medium_id, shadows.pipeline) = (shadowed.album_id, shadowed.medium_id, shadowed.pipeline)",
            &albums, &media, &pipelines, &generations, &shadows, when
        };
        set.execute(&self.pool).await?;
        Ok(())
    }

    /// The next jobs of an endless round through all that are held to be running. It changes none of them.
    pub async fn next_running_jobs(&self, limit: i64) -> Result<Vec<Job>> {
        let jobs = query_as! {
            Job,
            r#"with place as (select coalesce(album_id, $2) as album, coalesce(medium_id, $2) as medium from reconciler),
                    next as (
                        (select album_id, id as medium_id, pipeline, generation, bulk, false as shadow, due_at from media
                         where state = 'pending' and (album_id, id) > ((select album from place), (select medium from place))
                         order by 1, 2 limit $1)
                        union all
                        (select album_id, medium_id, pipeline, generation, true, true, due_at from shadows
                         where state = 'pending' and (album_id, medium_id) > ((select album from place), (select medium from place))
                         order by 1, 2 fetch first $1 rows with ties)
                        order by 1, 2 fetch first $1 rows with ties),
                    moved as (update reconciler set (album_id, medium_id) = (
                        select album_id, medium_id from next where (select count(*) from next) >= $1 order by 1 desc, 2 desc limit 1))
               select album_id as "album_id!", medium_id as "medium_id!", pipeline as "pipeline!", generation as "generation!",
                      bulk as "bulk!", shadow as "shadow!" from next
               where due_at = 'infinity' and (shadow or not (select paused from albums where id = album_id))"#,
            limit, Uuid::nil()
        };
        Ok(jobs.fetch_all(&self.pool).await?)
    }

    /// When Temporal was last asked for workflows that broke off.
    pub async fn last_asked_temporal(&self) -> Result<Timestamp> {
        let at = query_scalar!("select asked_at from reconciler").fetch_one(&self.pool).await?;
        Ok(at.into())
    }

    pub async fn note_asked_temporal(&self, at: Timestamp) -> Result<()> {
        query!("update reconciler set asked_at = $1", at.to_sqlx()).execute(&self.pool).await?;
        Ok(())
    }
}
