//! Media that were rejected, failed or parked, and running them again.

use mekiki_domain::access::AlbumView;
use mekiki_domain::event::Change;
use mekiki_domain::ids::{AlbumId, MediumId, TaskId};
use mekiki_domain::job::{Job, retry_delay};
use mekiki_domain::media_info::Cause;
use mekiki_domain::record::{Failure, FailureState, Page, Status};
use sqlx::types::Json;
use sqlx::{query, query_as, query_scalar};

use crate::lock::LockedAlbum;
use crate::{Paging, Result, Store, layout, variant_name};

impl Store {
    /// The file is at fault, so nothing tries it again. False where the job was not wanted.
    pub async fn reject(&self, job: &Job, cause: &Cause) -> Result<bool> {
        let Some(mut locked) = self.lock_for(job).await? else { return Ok(false) };
        query! {
            "update media set state = 'rejected', error = $3, due_at = null where album_id = $1 and id = $2",
            locked.id, job.medium_id.0, Json(cause) as _
        }
        .execute(&mut *locked.tx)
        .await?;
        locked.hide_if_in_place_of_hidden(job.medium_id).await?;
        locked.announce(Change::Rejected, &[job.medium_id.0]).await?;
        locked.discard(&[layout::video_frames(job)]).await?;
        locked.commit().await.map(|()| true)
    }

    /// Counts one failure for the generation, however many of its activities report one, and says whether this was it.
    pub async fn fail(&self, job: &Job, cause: &Cause) -> Result<bool> {
        let Some(mut locked) = self.lock_for(job).await? else { return Ok(false) };
        let failures: i32 = query_scalar! {
            r#"select failures + 1 as "failures!" from media where album_id = $1 and id = $2"#,
            locked.id, job.medium_id.0
        }
        .fetch_one(&mut *locked.tx)
        .await?;
        let delay = retry_delay(failures);
        query! {
            "update media set state = 'failed', error = $3, failures = $4, due_at = now() + make_interval(secs => $5)
             where album_id = $1 and id = $2",
            locked.id, job.medium_id.0, Json(cause) as _, failures, delay.map(|delay| delay.as_secs_f64())
        }
        .execute(&mut *locked.tx)
        .await?;
        if delay.is_none() {
            locked.announce(Change::Parked, &[job.medium_id.0]).await?;
        }
        locked.discard(&[layout::video_frames(job)]).await?;
        locked.commit().await.map(|()| true)
    }

    /// Says why a pending medium makes no progress, without counting it against the medium.
    pub async fn note_waiting(&self, job: &Job, cause: &Cause) -> Result<()> {
        query! {
            "update media set error = $4 where album_id = $1 and id = $2 and generation = $3 and state = 'pending' and error is null",
            job.album_id.0, job.medium_id.0, job.generation, Json(cause) as _
        }
        .execute(&self.pool)
        .await?;
        Ok(())
    }

    /// Lists a pending medium as waiting, and says whether another has done the same work since it
    /// was first suspected. That moment is kept in its error, with how far the feed had come.
    pub async fn suspect(&self, job: &Job, cause: &Cause) -> Result<bool> {
        // A first publication has run every step. A later one has run only what its backfill changes.
        let others_succeeded = query_scalar! {
            r#"update media set error = $4::jsonb || jsonb_build_object(
                   'suspected_at', coalesce(error -> 'suspected_at', to_jsonb(now())),
                   'feed_position', coalesce(error -> 'feed_position', to_jsonb(last_event_position())))
               where album_id = $1 and id = $2 and generation = $3 and state = 'pending'
               returning exists (
                   select from events join media other on (other.album_id, other.id) = (events.album_id, events.medium_id)
                   where events.position > (media.error ->> 'feed_position')::bigint
                     and timestamp > (media.error ->> 'suspected_at')::timestamptz
                     and other.pipeline = media.pipeline and other.state = 'analyzed'
                     and (type = 'published' or (type = 'republished' and other.task_id = media.task_id))) as "others_succeeded!""#,
            job.album_id.0, job.medium_id.0, job.generation, Json(cause) as _
        }
        .fetch_optional(&self.pool)
        .await?;
        Ok(others_succeeded.unwrap_or(false))
    }

    /// Whether the job's pipeline has analysed any medium, published or in the shadow.
    pub async fn has_served_others(&self, job: &Job) -> Result<bool> {
        let served = query_scalar! {
            r#"select exists (select from media where pipeline = $1 and state = 'analyzed')
                 or exists (select from shadows where pipeline = $1 and state = 'done') as "served!""#,
            &job.pipeline
        };
        Ok(served.fetch_one(&self.pool).await?)
    }

    pub(crate) async fn suspects_of(&self, task: TaskId) -> Result<i64> {
        let count = query_scalar! {
            r#"select count(*) as "count!" from media where task_id = $1 and state = 'pending' and error ? 'suspected_at'"#,
            task.0
        };
        Ok(count.fetch_one(&self.pool).await?)
    }

    pub async fn failures(&self, view: Option<AlbumView>, paging: Paging) -> Result<Page<Failure>> {
        let rows = query! {
            r#"select position, album_id, id, state, error as "error!", failures, case when state = 'failed' then due_at end as due_at,
                      external_ids_of(album_id, id) as "external_ids!",
                      (select external_id from albums where albums.id = album_id),
                      (select name from uploads where album_id = media.album_id and medium_id = media.id
                       order by motion, created_at limit 1) as "file!"
               from media
               where error is not null and state <> 'rejected' and ($1::uuid is null or album_id = $1) and position > $2
                 and ($4 or (not hidden and state <> 'pending'))
               order by position limit $3"#,
            view.map(|view| view.album.0), paging.after, paging.limit,
            view.is_none_or(|view| view.shows_hidden)
        };
        let failures = rows.map(|row| {
            let failure = Failure {
                album_id: row.album_id.into(),
                album_external_id: row.external_id,
                medium_id: row.id.into(),
                external_ids: row.external_ids,
                file: row.file,
                state: match (row.state.0, row.due_at) {
                    (Status::Pending, _) => FailureState::Waiting,
                    (_, None) => FailureState::Parked,
                    _ => FailureState::Retrying,
                },
                error: row.error.0,
                failures: row.failures,
                retry_at: row.due_at.map(Into::into),
            };
            (row.position, failure)
        });
        Ok(paging.page(failures.fetch_all(&self.pool).await?))
    }

    /// Gives a medium that is not analysed, or has lost a picture, a new generation and fresh attempts.
    pub async fn retry(&self, album: AlbumId, medium: MediumId) -> Result<Option<Job>> {
        let medium = self.files(AlbumView::whole(album), medium).await?.id;
        let lost = self.lost_pictures(album, medium).await?;
        let mut locked = self.lock(album).await?;
        let job = locked
            .run_again_with_pictures(medium, &lost, &[Status::Pending, Status::Failed, Status::Rejected])
            .await?;
        if let Some(job) = &job {
            locked
                .discard(&[layout::video_frames(&Job { generation: job.generation - 1, ..job.clone() })])
                .await?;
        }
        locked.commit().await?;
        Ok(job)
    }
}

impl LockedAlbum {
    /// Starts a new generation if the medium is in one of `states`.
    pub async fn run_again(&mut self, medium: MediumId, states: &[Status]) -> Result<Option<Job>> {
        let job = query_as! {
            Job,
            r#"update media set state = 'pending', generation = generation + 1, failures = 0, error = null,
                                queued_at = now(), due_at = now()
               where album_id = $1 and id = $2 and state::text = any($3)
               returning album_id, id as medium_id, pipeline, generation, bulk, false as "shadow!""#,
            self.id, medium.0, &Vec::from_iter(states.iter().map(variant_name))
        };
        Ok(job.fetch_optional(&mut *self.tx).await?)
    }
}
