//! Removing objects: those that a transaction let go of, and those of broken-off uploads.

use std::time::Duration;

use futures::{StreamExt, TryStreamExt};
use jiff::Timestamp;
use mekiki_domain::job::Job;
use sqlx::{query, query_scalar};

use crate::layout::{self, INCOMING, PRESIGNED};
use crate::lock::LockedAlbum;
use crate::objects::ObjectError;
use crate::{Result, Store, StoreError};

/// Longer than any activity may run, so nothing writes under a deleted prefix after the last pass.
const LAST_PASS_SECONDS: f64 = 24.0 * 3600.0;
/// How long a caller waits to see its objects go. Those of a large album are removed afterwards.
const PROMPT_REMOVAL: Duration = Duration::from_secs(5);
const TRASH_BATCH: i64 = 500;
const CONCURRENT_REMOVALS: usize = 16;
const RETRY_SECONDS: f64 = 60.0;

impl LockedAlbum {
    /// Removes keys, or prefixes that end in a slash, once this transaction has committed.
    pub async fn discard(&mut self, paths: &[String]) -> Result<()> {
        self.trash(paths, 0.0).await
    }

    /// The same, for prefixes under which an activity in flight may still write.
    pub async fn discard_twice(&mut self, prefixes: &[String]) -> Result<()> {
        self.trash(prefixes, LAST_PASS_SECONDS).await
    }

    async fn trash(&mut self, paths: &[String], last_pass_seconds: f64) -> Result<()> {
        if !paths.is_empty() {
            let ids: Vec<i64> = query_scalar! {
                "insert into trash (path, last_pass_at) select unnest($1::text[]), now() + make_interval(secs => $2)
                 returning id",
                paths, last_pass_seconds
            }
            .fetch_all(&mut *self.tx)
            .await?;
            self.trashed.extend(ids);
        }
        Ok(())
    }
}

impl Store {
    /// Removes all that is due. What cannot be removed is due again later, and holds up nothing else.
    pub async fn empty_trash(&self) -> Result<()> {
        let mut outcome = Ok(());
        loop {
            let due: Vec<i64> = query_scalar! {
                "select id from trash where due_at <= now() order by due_at limit $1",
                TRASH_BATCH
            }
            .fetch_all(&self.pool)
            .await?;
            let failed = self.remove_trash(&due).await?;
            let ids = Vec::from_iter(failed.iter().map(|(id, _)| *id));
            let put_off = query! {
                "update trash set due_at = now() + make_interval(secs => $2) where id = any($1)",
                &ids, RETRY_SECONDS
            };
            put_off.execute(&self.pool).await?;
            outcome = failed.into_iter().next().map_or(outcome, |(_, error)| Err(error.into()));
            // Where a whole batch fails, the store itself is likely away.
            if ids.len() == due.len() {
                return outcome;
            }
        }
    }

    /// Removes what uploads begun before `cutoff` left behind. Foreign objects are never touched.
    pub async fn sweep(&self, cutoff: Timestamp) -> Result<()> {
        for key in self.objects.keys_older_than(INCOMING, cutoff).await? {
            if let Some((album, object)) = layout::ids_in(INCOMING, &key) {
                self.settle_object(album, object, None).await?;
            }
        }
        for key in self.objects.keys_older_than(PRESIGNED, cutoff).await? {
            if layout::ids_in(PRESIGNED, &key).is_some() {
                self.objects.delete(&key).await?;
            }
        }
        Ok(self.objects.abandon_writes(cutoff).await?)
    }

    /// Removes the pictures that a job wrote before it learned that it is no longer wanted.
    pub async fn clear_unwanted_pictures(&self, job: &Job) -> Result<()> {
        let exists: bool = query_scalar! {
            r#"select exists (select from media where album_id = $1 and id = $2) as "exists!""#,
            job.album_id.0, job.medium_id.0
        }
        .fetch_one(&self.pool)
        .await?;
        let prefix = match exists {
            true => layout::video_frames(job),
            false => layout::medium_prefix(job.album_id, job.medium_id),
        };
        Ok(self.objects.delete_prefix(&prefix).await?)
    }

    /// A failure is left to [`Store::empty_trash`].
    pub(crate) async fn empty_trash_soon(self, ids: Vec<i64>) {
        if ids.is_empty() {
            return;
        }
        let removal = tokio::spawn(async move {
            let first = self.remove_trash(&ids).await.map(|failed| failed.into_iter().next());
            if let Some(error) = first.map_or_else(Some, |failed| Some(failed?.1.into())) {
                tracing::warn!(%error, "objects will be removed later");
            }
        });
        tokio::time::timeout(PROMPT_REMOVAL, removal).await.ok();
    }

    /// Returns those that the object store did not remove.
    async fn remove_trash(&self, ids: &[i64]) -> Result<Vec<(i64, ObjectError)>> {
        let rows = query! {
            r#"select id, path, last_pass_at <= now() as "last_pass!" from trash where id = any($1)"#,
            ids
        };
        let rows = rows.map(|row| (row.id, row.path, row.last_pass)).fetch_all(&self.pool).await?;
        let remove = |(id, path, last_pass): (i64, String, bool)| async move {
            let removed = match path.ends_with('/') {
                true => self.objects.delete_prefix(&path).await,
                false => self.objects.delete(&path).await,
            };
            if let Err(error) = removed {
                return Ok(Some((id, error)));
            }
            let done = match last_pass {
                true => query!("delete from trash where id = $1", id),
                false => query!("update trash set due_at = last_pass_at where id = $1", id),
            };
            done.execute(&self.pool).await?;
            Ok::<_, StoreError>(None)
        };
        let failed: Vec<_> = futures::stream::iter(rows)
            .map(remove)
            .buffer_unordered(CONCURRENT_REMOVALS)
            .try_collect()
            .await?;
        Ok(failed.into_iter().flatten().collect())
    }
}
