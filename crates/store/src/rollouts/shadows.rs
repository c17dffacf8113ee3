//! Runs of a pipeline that save their results and publish nothing.

use mekiki_domain::ids::{MediumId, TaskId};
use mekiki_domain::job::Job;
use mekiki_domain::media_info::Cause;
use sqlx::PgConnection;
use sqlx::types::Json;
use uuid::Uuid;

use crate::jobs::LONGEST_CHECK_SECONDS;
use crate::lock::LockedAlbum;
use crate::{Result, Store, layout, unwrap_json};

impl Store {
    /// With the error where the run failed. Nothing is counted against the medium.
    pub async fn end_shadow(&self, job: &Job, error: Option<&Cause>) -> Result<()> {
        let Some(mut locked) = self.lock_for(job).await? else { return Ok(()) };
        sqlx::query(
            "update shadows set state = case when $3::jsonb is null then 'done' else 'failed' end, error = $3, due_at = null
             where medium_id = $1 and generation = $2",
        )
        .bind(job.medium_id.0)
        .bind(job.generation)
        .bind(error.map(Json))
        .execute(&mut *locked.tx)
        .await?;
        locked.discard(&[layout::video_frames(job)]).await?;
        locked.commit().await
    }

    /// As [`Store::take_due_jobs`].
    pub async fn take_due_shadows(&self, limit: i64) -> Result<Vec<Job>> {
        let jobs = sqlx::query_scalar(
            "update shadows set due_at = now() + make_interval(secs => $2)
             where id = any(array(select id from shadows where due_at <= now() order by due_at limit $1 for no key update skip locked))
             returning to_jsonb(shadows) || '{\"bulk\": true, \"shadow\": true}'",
        );
        Ok(unwrap_json(jobs.bind(limit).bind(LONGEST_CHECK_SECONDS).fetch_all(&self.pool).await?))
    }

    pub(super) async fn shadow_sample(&self, pipeline: &str, stable: &str, size: u32) -> Result<()> {
        // Ids are random, so the lowest are a fair sample, and the same one for every candidate.
        let media: Vec<Uuid> = sqlx::query_scalar(
            "with sample as (select medium_id, burst_id from publications where pipeline = $1 order by medium_id limit $2)
             select medium_id from sample union select mates.medium_id from sample join publications mates using (burst_id)",
        )
        .bind(stable)
        .bind(i64::from(size))
        .fetch_all(&self.pool)
        .await?;
        queue_shadows(&mut *self.pool.acquire().await?, &media, pipeline, None).await
    }
}

impl LockedAlbum {
    pub async fn queue_shadows(
        &mut self,
        media: &[MediumId],
        pipeline: &str,
        task: Option<TaskId>,
    ) -> Result<()> {
        queue_shadows(&mut self.tx, &Vec::from_iter(media.iter().map(|medium| medium.0)), pipeline, task)
            .await
    }
}

/// An earlier run of the same pipeline gives way to the new one, which reuses its results.
async fn queue_shadows(
    connection: &mut PgConnection,
    media: &[Uuid],
    pipeline: &str,
    task: Option<TaskId>,
) -> Result<()> {
    sqlx::query(
        "insert into shadows (medium_id, album_id, pipeline, task_id, generation)
         select id, album_id, $2, $3, (select coalesce(max(generation), 0) + 1 from shadows where medium_id = media.id)
         from media where id = any($1) for key share
         on conflict (medium_id, pipeline) do update
         set generation = excluded.generation, task_id = $3, state = 'pending', error = null, due_at = now()",
    )
    .bind(media)
    .bind(pipeline)
    .bind(task.map(|task| task.0))
    .execute(connection)
    .await?;
    Ok(())
}
