//! The transaction in which an album changes.

use std::collections::HashMap;
use std::sync::{Arc, PoisonError};

use mekiki_domain::album::Album;
use mekiki_domain::event::Change;
use mekiki_domain::ids::AlbumId;
use mekiki_domain::job::Job;
use sqlx::types::Json;
use sqlx::{Postgres, Transaction};
use tokio::sync::{Mutex, OwnedMutexGuard};
use uuid::Uuid;

use crate::keepsakes::schedule::SETTLING_SECONDS;
use crate::meter::{POSTGRES, timed};
use crate::{Result, Store, StoreError, found, variant_name};

pub(crate) struct LockedAlbum {
    pub tx: Transaction<'static, Postgres>,
    pub album: Album,
    /// Rows of `trash` that this transaction added, to be emptied once it commits.
    pub trashed: Vec<i64>,
    pub store: Store,
    _turn: OwnedMutexGuard<()>,
}

/// Callers in this process wait for an album here, without a connection. Otherwise one slow album
/// could take the whole pool.
#[derive(Default)]
pub(crate) struct AlbumQueues(std::sync::Mutex<HashMap<AlbumId, Arc<Mutex<()>>>>);

impl AlbumQueues {
    fn of(&self, album: AlbumId) -> Arc<Mutex<()>> {
        let mut queues = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        queues.retain(|_, queue| Arc::strong_count(queue) > 1);
        queues.entry(album).or_default().clone()
    }
}

impl Store {
    /// A transaction whose locks a frozen or unplugged client cannot keep.
    pub(crate) async fn begin(&self) -> Result<Transaction<'static, Postgres>> {
        let begin = self.pool.begin_with("begin; set local idle_in_transaction_session_timeout = '60s'");
        Ok(timed(POSTGRES, begin).await?)
    }

    pub(crate) async fn lock(&self, album: AlbumId) -> Result<LockedAlbum> {
        let turn = self.queues.of(album).lock_owned().await;
        let mut tx = self.begin().await?;
        let album: Option<Json<Album>> =
            sqlx::query_scalar("select to_jsonb(albums) from albums where id = $1 for no key update")
                .bind(album.0)
                .fetch_optional(&mut *tx)
                .await?;
        let album = album.ok_or(StoreError::NotFound)?.0;
        Ok(LockedAlbum { tx, album, trashed: Vec::new(), store: self.clone(), _turn: turn })
    }

    /// `None` if the medium is gone, finished, or wants another generation.
    pub(crate) async fn lock_for(&self, job: &Job) -> Result<Option<LockedAlbum>> {
        let Some(mut locked) = found(self.lock(job.album_id).await)? else { return Ok(None) };
        let wanted =
            sqlx::query("select from media where id = $1 and wants(media, $2, $3) for no key update")
                .bind(job.medium_id.0)
                .bind(job.generation)
                .bind(job.shadow)
                .fetch_optional(&mut *locked.tx)
                .await?;
        Ok(wanted.map(|_| locked))
    }
}

impl LockedAlbum {
    /// Any such change may be the one that gives a period enough for a keepsake.
    pub async fn announce(&mut self, change: Change, media: &[Uuid]) -> Result<()> {
        if !media.is_empty() {
            sqlx::query(
                "with due as (update albums set keepsakes_due_at = now() + make_interval(secs => $4)
                              where id = $2 and keepsakes_due_at > now() + make_interval(secs => $4))
                 insert into events (type, album_id, medium_id) select $1, $2, unnest($3)",
            )
            .bind(variant_name(change))
            .bind(self.album.id.0)
            .bind(media)
            .bind(SETTLING_SECONDS)
            .execute(&mut *self.tx)
            .await?;
        }
        Ok(())
    }

    pub async fn commit(self) -> Result<()> {
        self.tx.commit().await?;
        drop(self._turn);
        self.store.empty_trash_soon(self.trashed).await;
        Ok(())
    }
}
