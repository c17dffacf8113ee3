//! What a render loads and saves, and the reconciler's view of unfinished ones.

use mekiki_domain::ids::MediumId;
use mekiki_domain::job::retry_delay;
use mekiki_domain::keepsake::{Item, Keepsake, KeepsakeFile, KeepsakeState, RenderJob};
use mekiki_domain::media_info::Cause;
use sqlx::{PgExecutor, query_scalar};

use super::read;
use crate::jobs::LONGEST_CHECK_SECONDS;
use crate::lock::LockedAlbum;
use crate::{Result, Store, found, layout, unwrap_json};

impl Store {
    /// `None` if the keepsake is gone, finished, or wants another revision.
    pub async fn keepsake_to_render(&self, job: &RenderJob) -> Result<Option<Keepsake>> {
        wanted(&self.pool, job).await
    }

    /// Makes `file` the keepsake's, unless it is no longer wanted. Returns its size if so.
    pub async fn finish_keepsake(
        &self,
        rendered: &Keepsake,
        items: Vec<Item>,
        unreadable: Vec<MediumId>,
        file: std::fs::File,
    ) -> Result<Option<u64>> {
        let (job, key) = (rendered.job(), layout::keepsake_file(rendered, rendered.revision));
        let size = self.objects.put_file(&key, file).await?;
        let Some((mut locked, before)) = self.lock_for_render(&job).await? else {
            // Another attempt at this revision may have been first, and then the file is in use.
            let file = found(self.keepsake(job.album_id, job.keepsake_id).await)?.and_then(|it| it.file);
            if file.is_none_or(|file| file.revision != job.revision) {
                self.objects.delete(&key).await?;
            }
            return Ok(None);
        };
        let media = Vec::from_iter(items.iter().map(|item| item.medium_id));
        // A replacement for an unreadable item was not stored, so deleting or hiding it made no new revision.
        if !locked.unfit_for_keepsakes(media.clone()).await?.is_empty() {
            locked.revise(&before, before.clone()).await?;
            return locked.commit().await.map(|()| None);
        }
        let file = Some(KeepsakeFile { revision: job.revision, size, media, unreadable });
        let ready = Keepsake { state: KeepsakeState::Ready, error: None, items, file, ..before.clone() };
        locked.save_keepsake(&before, &ready, None).await?;
        locked.commit().await.map(|()| Some(size))
    }

    /// One whose cause `may_pass` is tried again as a failed medium is.
    pub async fn fail_keepsake(&self, job: &RenderJob, cause: &Cause, may_pass: bool) -> Result<()> {
        let Some((mut locked, before)) = self.lock_for_render(job).await? else { return Ok(()) };
        let (state, error, failures) = (KeepsakeState::Failed, Some(cause.clone()), before.failures + 1);
        let mut failed = Keepsake { state, error, failures, ..before.clone() };
        // Kept, it would fail every later render too.
        if cause.code == "unreadable_music" {
            failed.set_music(None);
        }
        let delay = retry_delay(failures).filter(|_| may_pass).map(|delay| delay.as_secs_f64());
        locked.save_keepsake(&before, &failed, delay).await?;
        locked.commit().await
    }

    /// As [`Store::take_due_jobs`].
    pub async fn take_due_keepsakes(&self, limit: i64) -> Result<Vec<Keepsake>> {
        let due = query_scalar! {
            r#"update keepsakes set due_at = now() + make_interval(secs => $2),
                                    document = document || '{"state": "pending"}'
               where (album_id, id) in (select album_id, id from keepsakes where due_at <= now()
                                        order by due_at limit $1 for no key update skip locked)
               returning document"#,
            limit, LONGEST_CHECK_SECONDS
        };
        Ok(unwrap_json(due.fetch_all(&self.pool).await?))
    }

    async fn lock_for_render(&self, job: &RenderJob) -> Result<Option<(LockedAlbum, Keepsake)>> {
        let Some(mut locked) = found(self.lock(job.album_id).await)? else { return Ok(None) };
        Ok(wanted(&mut *locked.tx, job).await?.map(|keepsake| (locked, keepsake)))
    }
}

async fn wanted(database: impl PgExecutor<'_>, job: &RenderJob) -> Result<Option<Keepsake>> {
    let keepsake = found(read(database, job.album_id, job.keepsake_id).await)?;
    Ok(keepsake
        .filter(|keepsake| keepsake.revision == job.revision && keepsake.state == KeepsakeState::Pending))
}
