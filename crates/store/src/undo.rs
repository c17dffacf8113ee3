//! Undoing an album's latest action. Before a call changes a correction, a person or a medium's faces, it notes how they were.
//!
//! Any other such change drops the notes. So an undo never overrides a later word, and nothing deleted stays in them.

use mekiki_domain::ids::{ActionId, AlbumId, MediumId};
use sqlx::{query, query_scalar};
use uuid::Uuid;

use crate::lock::LockedAlbum;
use crate::{Result, Store, StoreError};

const UNDOABLE_SECONDS: f64 = 3600.0;

impl Store {
    /// A store whose changes belong to one action, which may take several calls.
    pub fn as_part_of(&self, action: Option<ActionId>) -> Self {
        Self { action, ..self.clone() }
    }

    pub async fn undo(&self, album: AlbumId, action: ActionId) -> Result<()> {
        let mut locked = self.lock(album).await?;
        let noted = query! {
            "select from undo_notes where album_id = $1 and action = $2 and kind <> 'ended'
               and noted_at > now() - make_interval(secs => $3) limit 1",
            album.0, action.0, UNDOABLE_SECONDS
        };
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

    pub async fn drop_old_undo_notes(&self) -> Result<()> {
        // All notes of an action go together.
        let drop = query! {
            "delete from undo_notes where (album_id, action) in (
                 select album_id, action from undo_notes where noted_at < now() - make_interval(secs => $1))",
            UNDOABLE_SECONDS
        };
        drop.execute(&self.pool).await?;
        Ok(())
    }
}

impl LockedAlbum {
    /// Ends every other action. Returns this one's id, if it can be undone: one that was ended between two of its calls cannot.
    pub async fn begin_action(&mut self) -> Result<Option<Uuid>> {
        if !std::mem::replace(&mut self.is_latest_action, true) {
            let has_ended = query_scalar! {
                r#"with others as (delete from undo_notes where album_id = $1 and action is distinct from $2 and kind <> 'ended'
                                   returning action),
                        ended as (insert into undo_notes (album_id, action, kind, subject)
                                  select distinct $1, action, 'ended', action from others)
                   select exists (select from undo_notes where (album_id, action, kind) = ($1, $2, 'ended')) as "ended!""#,
                self.id, self.store.action.map(|action| action.0)
            };
            if has_ended.fetch_one(&mut *self.tx).await? {
                self.store.action = None;
            }
        }
        Ok(self.store.action.map(|action| action.0))
    }

    /// Before a medium goes. One that was never published, such as a duplicate, is in no note.
    pub async fn end_actions_if_published(&mut self, medium: MediumId) -> Result<()> {
        let published =
            query!("select from publications where album_id = $1 and medium_id = $2", self.id, medium.0);
        if published.fetch_optional(&mut *self.tx).await?.is_some() {
            self.begin_action().await?;
        }
        Ok(())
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
