//! The copies of videos that browsers play. One is made when it is first asked for, and goes with its medium.

use mekiki_domain::ids::MediumId;
use mekiki_domain::media_info::Cause;
use mekiki_domain::playback::{Playback, PlaybackJob};
use sqlx::query;
use sqlx::types::Json;

use crate::lock::LockedAlbum;
use crate::{Result, Store, layout};

/// After a failure that may pass, a request this much later tries again.
const RETRY_SECONDS: f64 = 60.0;

impl Store {
    /// Notes that it is wanted, if it is not there yet.
    pub async fn ask_for_playback(&self, job: PlaybackJob) -> Result<Playback> {
        let row = query! {
            "with known as (select size, error from playbacks
                            where album_id = $1 and medium_id = $2 and (retry_at <= now()) is not true),
                  asked as (insert into playbacks (album_id, medium_id)
                            select album_id, id from media where album_id = $1 and id = $2 and not exists (table known)
                            for key share
                            on conflict (album_id, medium_id) do update set error = null, retry_at = null)
             select size, error from known",
            job.album_id.0, job.medium_id.0
        }
        .fetch_optional(&self.pool)
        .await?;
        Ok(match row.map(|row| (row.size, row.error)) {
            Some((Some(size), _)) => Playback::Copy { size: size as u64 },
            Some((None, Some(Json(cause)))) => Playback::Failed(cause),
            _ => Playback::Pending,
        })
    }

    pub async fn playback_is_wanted(&self, job: PlaybackJob) -> Result<bool> {
        let wanted = query! {
            "select from playbacks where album_id = $1 and medium_id = $2 and size is null and error is null",
            job.album_id.0, job.medium_id.0
        };
        Ok(wanted.fetch_optional(&self.pool).await?.is_some())
    }

    /// Returns the bytes that were stored.
    pub async fn finish_playback(&self, job: PlaybackJob, copy: std::fs::File) -> Result<u64> {
        let key = layout::playback(job.album_id, job.medium_id);
        let size = self.objects.put_file(&key, copy).await?;
        let save = query! {
            "update playbacks set size = $3, error = null, retry_at = null where album_id = $1 and medium_id = $2",
            job.album_id.0, job.medium_id.0, size as i64
        };
        if save.execute(&self.pool).await?.rows_affected() == 0 {
            // The video was deleted meanwhile.
            self.objects.delete(&key).await?;
            return Ok(0);
        }
        Ok(size)
    }

    pub async fn fail_playback(&self, job: PlaybackJob, cause: &Cause, may_pass: bool) -> Result<()> {
        query! {
            "update playbacks set error = $3, retry_at = now() + make_interval(secs => $4)
             where album_id = $1 and medium_id = $2 and size is null",
            job.album_id.0, job.medium_id.0, Json(cause) as _, may_pass.then_some(RETRY_SECONDS)
        }
        .execute(&self.pool)
        .await?;
        Ok(())
    }

    /// For a copy that the object store has lost.
    pub async fn forget_playback(&self, job: PlaybackJob) -> Result<()> {
        let forget = query! {
            "delete from playbacks where album_id = $1 and medium_id = $2",
            job.album_id.0, job.medium_id.0
        };
        forget.execute(&self.pool).await?;
        Ok(())
    }
}

impl LockedAlbum {
    /// For a medium that loses its video, or gets another.
    pub async fn drop_playback(&mut self, medium: MediumId) -> Result<()> {
        let forget =
            query!("delete from playbacks where album_id = $1 and medium_id = $2", self.id, medium.0);
        if forget.execute(&mut *self.tx).await?.rows_affected() > 0 {
            self.discard(&[layout::playback(self.album.id, medium)]).await?;
        }
        Ok(())
    }
}
