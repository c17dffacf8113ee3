//! Undoing an album's latest action. Before a call changes a correction, a person or a medium's faces, it notes how they were.
//!
//! Any other such change drops the notes. So an undo never overrides a later word, and nothing deleted stays in them.

use jiff::Timestamp;
use jiff_sqlx::ToSqlx;
use mekiki_domain::ids::{ActionId, AlbumId};
use sqlx::{query, query_scalar};
use uuid::Uuid;

use crate::lock::LockedAlbum;
use crate::{Result, Store, StoreError};

impl Store {
    /// A store whose changes belong to one action, which may take several calls.
    pub fn as_part_of(&self, action: Option<ActionId>) -> Self {
        Self { action, ..self.clone() }
    }

    pub async fn undo(&self, album: AlbumId, action: ActionId) -> Result<()> {
        let mut locked = self.lock(album).await?;
        let noted =
            query!("select from undo_notes where album_id = $1 and action = $2 limit 1", album.0, action.0);
        if noted.fetch_optional(&mut *locked.tx).await?.is_none() {
            return Err(StoreError::Conflict(
                "this can no longer be undone, since something else has changed",
            ));
        }
        locked.restore_corrections().await?;
        locked.restore_noted_faces().await?;
        locked.begin_action().await?;
        locked.commit().await
    }

    pub async fn drop_undo_notes(&self, cutoff: Timestamp) -> Result<()> {
        // All notes of an action go together.
        let drop = query! {
            "delete from undo_notes where album_id in (select album_id from undo_notes where noted_at < $1)",
            cutoff.to_sqlx()
        };
        drop.execute(&self.pool).await?;
        Ok(())
    }
}

impl LockedAlbum {
    /// Makes every other action final. Returns this one's id, if its caller may want to undo it.
    pub async fn begin_action(&mut self) -> Result<Option<Uuid>> {
        let action = self.store.action.map(|action| action.0);
        if !std::mem::replace(&mut self.is_latest_action, true) {
            query!(
                "delete from undo_notes where album_id = $1 and action is distinct from $2",
                self.id,
                action
            )
            .execute(&mut *self.tx)
            .await?;
        }
        Ok(action)
    }

    pub async fn note_corrections(&mut self, media: &[Uuid]) -> Result<()> {
        let Some(action) = self.begin_action().await? else { return Ok(()) };
        let note = query! {
            "insert into undo_notes (album_id, action, kind, subject, before)
             select $1, $2, 'correction', id, correction from media where album_id = $1 and id = any($3)
             on conflict do nothing",
            self.id, action, media
        };
        note.execute(&mut *self.tx).await?;
        Ok(())
    }

    async fn restore_corrections(&mut self) -> Result<()> {
        let restore = query_scalar! {
            "update media set correction = before from undo_notes noted
             where (noted.album_id, kind) = ($1, 'correction') and (media.album_id, id) = ($1, subject) returning id",
            self.id
        };
        let media: Vec<Uuid> = restore.fetch_all(&mut *self.tx).await?;
        self.redate(&media).await
    }
}
