//! The transaction in which an album changes.

use std::collections::HashMap;
use std::sync::{Arc, PoisonError};

use mekiki_domain::album::Album;
use mekiki_domain::event::Change;
use mekiki_domain::ids::{AlbumId, KeepsakeId, MediumId};
use mekiki_domain::job::Job;
use sqlx::{Postgres, Transaction, query};
use tokio::sync::{Mutex, OwnedMutexGuard};
use uuid::Uuid;

use crate::Variant;
use crate::albums::query_albums;
use crate::meter::{POSTGRES, timed};
use crate::people::Touched;
use crate::{Result, Store, StoreError, found};

/// An album's imports have settled when nothing has come for this long and nothing is unfinished.
pub(crate) const SETTLING_SECONDS: f64 = 600.0;

pub(crate) struct LockedAlbum {
    pub tx: Transaction<'static, Postgres>,
    /// The album's, as statements take it.
    pub id: Uuid,
    pub album: Album,
    /// Rows of `trash` that this transaction added, to be emptied once it commits.
    pub trashed: Vec<i64>,
    pub touched: Touched,
    /// Whether this transaction has dropped the notes of earlier actions.
    pub is_latest_action: bool,
    pub store: Store,
    _turn: OwnedMutexGuard<()>,
}

/// What an event is about.
enum Subject {
    Album,
    /// With its external ids, where its uploads no longer give them.
    Medium(Option<Vec<String>>),
    Person,
    Keepsake,
}

/// Callers in this process wait for an album or an upload here, without a connection. Otherwise one
/// slow album could take the whole pool.
#[derive(Default)]
pub(crate) struct Turns(std::sync::Mutex<HashMap<Uuid, Arc<Mutex<()>>>>);

impl Turns {
    pub async fn wait_for(&self, id: Uuid) -> OwnedMutexGuard<()> {
        let queue = {
            let mut queues = self.0.lock().unwrap_or_else(PoisonError::into_inner);
            queues.retain(|_, queue| Arc::strong_count(queue) > 1);
            queues.entry(id).or_default().clone()
        };
        queue.lock_owned().await
    }
}

impl Store {
    /// A transaction whose locks a frozen or unplugged client cannot keep.
    pub(crate) async fn begin(&self) -> Result<Transaction<'static, Postgres>> {
        let begin = self.pool.begin_with("begin; set local idle_in_transaction_session_timeout = '60s'");
        Ok(timed(POSTGRES, begin).await?)
    }

    pub(crate) async fn lock(&self, album: AlbumId) -> Result<LockedAlbum> {
        let turn = self.turns.wait_for(album.0).await;
        let mut tx = self.begin().await?;
        let album = query_albums!("select", "from albums where id = $1 for no key update", album.0);
        let album = album.fetch_optional(&mut *tx).await?.ok_or(StoreError::NotFound)?;
        Ok(LockedAlbum {
            tx,
            id: album.id.0,
            album,
            trashed: Vec::new(),
            touched: Touched::default(),
            is_latest_action: false,
            store: self.clone(),
            _turn: turn,
        })
    }

    /// `None` if the medium is gone, finished, or wants another generation.
    pub(crate) async fn lock_for(&self, job: &Job) -> Result<Option<LockedAlbum>> {
        let Some(mut locked) = found(self.lock(job.album_id).await)? else { return Ok(None) };
        let wanted = query! {
            "select from media where album_id = $1 and id = $2 and is_wanted(media, $3, $4) for no key update",
            locked.id, job.medium_id.0, job.generation, job.shadow
        }
                .fetch_optional(&mut *locked.tx)
                .await?;
        Ok(wanted.map(|_| locked))
    }
}

impl LockedAlbum {
    pub async fn announce(&mut self, change: Change, media: &[Uuid]) -> Result<()> {
        self.announce_of(Subject::Medium(None), change, media).await
    }

    /// Its uploads are gone by now, so the caller has kept their ids.
    pub async fn announce_deleted(&mut self, medium: MediumId, external_ids: Vec<String>) -> Result<()> {
        self.announce_of(Subject::Medium(Some(external_ids)), Change::Deleted, &[medium.0]).await
    }

    pub async fn announce_people(&mut self, change: Change, people: &[Uuid]) -> Result<()> {
        self.announce_of(Subject::Person, change, people).await
    }

    pub async fn announce_keepsake(&mut self, change: Change, keepsake: KeepsakeId) -> Result<()> {
        self.announce_of(Subject::Keepsake, change, &[keepsake.0]).await
    }

    pub async fn announce_album(&mut self, change: Change) -> Result<()> {
        self.announce_of(Subject::Album, change, &[self.album.id.0]).await
    }

    /// A change to a medium may be the one that gives a period enough for a keepsake.
    async fn announce_of(&mut self, subject: Subject, change: Change, ids: &[Uuid]) -> Result<()> {
        match (&subject, change) {
            // A first publication names its people itself, which spares every upload a look at all of them.
            (
                _,
                Change::Published | Change::Marked | Change::BurstChanged | Change::Rejected | Change::Parked,
            ) => {}
            (Subject::Medium(_), _) => self.touched.media.extend(ids),
            (Subject::Person, _) => self.touched.announced.extend(ids),
            _ => {}
        }
        let (subject, external_ids) = match subject {
            Subject::Album => ("album", None),
            Subject::Medium(external_ids) => ("medium", external_ids),
            Subject::Person => ("person", None),
            Subject::Keepsake => ("keepsake", None),
        };
        if !ids.is_empty() && !self.album.scratch {
            query! {
                "with due as (update albums set keepsakes_due_at = now() + make_interval(secs => $4)
                              where $5 = 'medium' and id = $2 and keepsakes_due_at > now() + make_interval(secs => $4)),
                      short as (update keepsakes set due_at = now()
                                where $5 = 'medium' and album_id = $2 and document ->> 'state' = 'failed'
                                  and due_at is null and document -> 'error' ->> 'code' = 'too_few')
                 insert into events (type, album_id, medium_id, person_id, keepsake_id, album_external_id, external_ids)
                 select $1::event_type, $2, case $5 when 'medium' then id end, case $5 when 'person' then id end,
                        case $5 when 'keepsake' then id end, $6,
                        case $5 when 'medium' then coalesce($7, external_ids_of($2, medium_of($2, id))) else '{}' end
                 from unnest($3::uuid[]) id",
                Variant(change), self.id, ids, SETTLING_SECONDS, subject, self.album.external_id,
                external_ids.as_deref()
            }
            .execute(&mut *self.tx)
            .await?;
        }
        Ok(())
    }

    pub async fn commit(mut self) -> Result<()> {
        self.announce_leading_faces().await?;
        self.tx.commit().await?;
        drop(self._turn);
        self.store.empty_trash_soon(self.trashed).await;
        Ok(())
    }
}
