//! Runs of a pipeline that save their results and publish nothing.

use mekiki_domain::ids::{MediumId, TaskId};
use mekiki_domain::job::Job;
use mekiki_domain::media_info::Cause;
use mekiki_domain::record::Status;
use sqlx::types::Json;
use sqlx::{PgConnection, query, query_as, query_scalar};
use uuid::Uuid;

use crate::jobs::LEASE_SECONDS;
use crate::lock::LockedAlbum;
use crate::{Result, Store, layout};

/// A sample is drawn from about this many publications, however many there are.
const SAMPLED_FROM: f64 = 200_000.0;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Purpose {
    Comparison,
    /// To get all of an album's results before it changes its embedding model.
    Backfill(TaskId),
    /// To wait for the optional steps that the medium was published without, and then publish it again.
    FollowUp,
}

pub(super) struct Sampled {
    album_id: Uuid,
    medium_id: Uuid,
    /// The one that it publishes.
    pipeline: String,
}

impl Store {
    /// With the error where the run failed. Nothing is counted against the medium.
    pub async fn end_shadow(&self, job: &Job, error: Option<&Cause>) -> Result<()> {
        let Some(mut locked) = self.lock_for(job).await? else { return Ok(()) };
        let brings_news: bool = query_scalar! {
            r#"update shadows set state = case when $4::jsonb is null then 'done' else 'failed' end::shadow_state,
                                  error = $4, due_at = null
               where album_id = $1 and medium_id = $2 and generation = $3
               returning follows_up and exists (
                   select from publications own join pipelines on name = own.pipeline
                   where album_id = $1 and medium_id = $2 and cardinality(results) < (
                       select count(*) from newest_results($1, $2, array(select value from jsonb_each_text(versions))))) as "brings_news!""#,
            locked.id, job.medium_id.0, job.generation, error.map(Json) as _
        }
        .fetch_one(&mut *locked.tx)
        .await?;
        if brings_news {
            locked.run_again(job.medium_id, &[Status::Analyzed]).await?;
        }
        locked.discard(&[layout::video_frames(job)]).await?;
        locked.commit().await
    }

    /// As [`Store::take_due_jobs`].
    pub async fn take_due_shadows(&self, limit: i64) -> Result<Vec<Job>> {
        let jobs = query_as! {
            Job,
            r#"update shadows set due_at = now() + make_interval(secs => $2)
               where id = any(array(select id from shadows where due_at <= now() order by due_at limit $1 for no key update skip locked))
               returning album_id, medium_id, pipeline, generation, true as "bulk!", true as "shadow!""#,
            limit, LEASE_SECONDS
        };
        Ok(jobs.fetch_all(&self.pool).await?)
    }

    /// Has each medium run whichever of the two pipelines it does not publish.
    pub(super) async fn shadow_sample(&self, sample: &[Sampled], pipelines: [&str; 2]) -> Result<()> {
        // Together, or a comparison could find one of them done and the other not yet asked for.
        let mut tx = self.begin().await?;
        for pipeline in pipelines {
            let lacking = sample.iter().filter(|medium| medium.pipeline != pipeline);
            let media = lacking.map(|medium| (medium.album_id, medium.medium_id)).collect();
            queue_shadows(&mut tx, media, pipeline, Purpose::Comparison).await?;
        }
        Ok(tx.commit().await?)
    }

    /// With the other shots of their bursts. It is the same for every candidate, as long as the media are.
    pub(super) async fn draw_sample(&self, size: u32) -> Result<Vec<Sampled>> {
        let sample = query_as! {
            Sampled,
            r#"with sample as (
                   select album_id, medium_id, pipeline, burst_id from publications tablesample system (
                       (select 100 * $2::float8 / greatest(reltuples, $2) from pg_class where oid = 'publications'::regclass)) repeatable (0)
                   order by tiebreak limit $1)
               select album_id as "album_id!", medium_id as "medium_id!", pipeline as "pipeline!" from sample
               union select album_id, mates.medium_id, mates.pipeline from sample join publications mates using (album_id, burst_id)"#,
            i64::from(size), SAMPLED_FROM
        };
        Ok(sample.fetch_all(&self.pool).await?)
    }
}

impl LockedAlbum {
    pub async fn queue_shadows(
        &mut self,
        media: &[MediumId],
        pipeline: &str,
        purpose: Purpose,
    ) -> Result<()> {
        let media = media.iter().map(|medium| (self.album.id.0, medium.0)).collect();
        queue_shadows(&mut self.tx, media, pipeline, purpose).await
    }

    pub async fn drop_follow_up(&mut self, medium: MediumId) -> Result<()> {
        let drop = query! {
            "update shadows set state = 'dropped', due_at = null where album_id = $1 and medium_id = $2 and follows_up",
            self.id, medium.0
        };
        drop.execute(&mut *self.tx).await?;
        Ok(())
    }
}

/// An earlier run of the same pipeline gives way to the new one, which reuses its results. Only a
/// follow-up takes the place of one that is still waiting.
async fn queue_shadows(
    connection: &mut PgConnection,
    albums_and_media: Vec<(Uuid, Uuid)>,
    pipeline: &str,
    purpose: Purpose,
) -> Result<()> {
    let (albums, media): (Vec<_>, Vec<_>) = albums_and_media.into_iter().unzip();
    query! {
        "insert into shadows (album_id, medium_id, pipeline, task_id, follows_up, generation)
         select album_id, id, $3, $4, $5, (select coalesce(max(generation), 0) + 1 from shadows
                                           where album_id = media.album_id and medium_id = media.id)
         from media where (album_id, id) in (select * from unnest($1::uuid[], $2::uuid[])) for key share
         on conflict (album_id, medium_id, pipeline) do update
         set generation = excluded.generation, task_id = $4, follows_up = $5, state = 'pending', error = null, due_at = now()
         where $5 or not (shadows.follows_up and shadows.state = 'pending')",
        &albums, &media, pipeline, if let Purpose::Backfill(task) = purpose { Some(task.0) } else { None },
        purpose == Purpose::FollowUp
    }
    .execute(connection)
    .await?;
    Ok(())
}
