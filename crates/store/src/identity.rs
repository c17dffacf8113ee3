//! Finding out that two media are one, and making them so. Here: by their bytes.

mod facts;
mod halves;
mod handing_over;
mod recognizing;
mod relating;

use mekiki_domain::event::Change;
use mekiki_domain::ids::{MediumId, UploadId};
use mekiki_domain::job::Job;
use mekiki_domain::upload::Place;
use sqlx::types::Json;
use sqlx::{query, query_scalar};
use uuid::Uuid;

pub(crate) use self::recognizing::Recognized;
use crate::lock::LockedAlbum;
use crate::{Marks, Original, Result, Store, StoreError};

pub enum Identity {
    /// The medium is new to the album.
    Own,
    /// It became an alias of another, or was deleted or superseded.
    Gone,
}

/// The medium that already has some bytes.
pub(crate) struct Twin {
    pub medium_id: MediumId,
    pub motion: bool,
}

impl Store {
    /// Records the digest of bytes that did not pass through the API.
    pub async fn identify(&self, job: &Job, original: &Original, sha256: &str) -> Result<Identity> {
        let upload = original.upload;
        let damage = self.damage(job.album_id, Some(sha256), &original.place).await?;
        let Some(mut locked) = self.lock_for(job).await? else { return Ok(Identity::Gone) };
        let orientation = original.known.as_ref().and_then(|known| known.orientation);
        let twin =
            locked.twin(Some(sha256), orientation).await?.filter(|twin| twin.medium_id != job.medium_id);
        let restores: Option<bool> = query_scalar! {
            "update uploads set sha256 = $3 where album_id = $1 and id = $2 returning restores_deleted",
            locked.id, upload.0, sha256
        }
        .fetch_optional(&mut *locked.tx)
        .await?;
        let identity = if locked.stays_deleted(&[sha256.to_owned()], restores.unwrap_or_default()).await? {
            locked.delete_medium(job.medium_id).await?;
            Identity::Gone
        } else if let Some(twin) = twin {
            let kept = locked.keep_one_copy(Some(sha256), &original.place, &damage).await?;
            if kept.place != original.place {
                locked.share_stored_copy(upload, &kept.place).await?;
            }
            locked.merge(job.medium_id, twin.medium_id, twin.motion).await?;
            locked.forget_earlier_sidecars(upload, &original.place).await?;
            locked.uploads_changed(twin.medium_id).await?;
            locked.run_again_mended(twin.medium_id, &kept, &damage).await?;
            Identity::Gone
        } else {
            Identity::Own
        };
        locked.commit().await?;
        Ok(identity)
    }
}

impl LockedAlbum {
    /// Bytes that a sidecar turns in another way have to be analysed again, and so have no twin yet.
    pub async fn twin(&mut self, sha256: Option<&str>, orientation: Option<u8>) -> Result<Option<Twin>> {
        let Some(sha256) = sha256 else { return Ok(None) };
        let same_bytes = query! {
            "select medium_id, motion, (select orientation from media where album_id = $1 and id = medium_id)
             from uploads where album_id = $1 and hashtext(sha256) = hashtext($2) and sha256 = $2",
            self.id, sha256
        };
        let (mut same_bytes, turn) =
            (same_bytes.fetch_all(&mut *self.tx).await?.into_iter(), orientation.map(i16::from));
        let twin = same_bytes.find(|row| turn.is_none() || row.motion || row.orientation == turn);
        Ok(twin.map(|row| Twin { medium_id: row.medium_id.into(), motion: row.motion }))
    }

    /// The uploads give a medium its name and its notes, and may know its date. One that has no outcome yet needs no event.
    pub async fn uploads_changed(&mut self, medium: MediumId) -> Result<()> {
        self.redate(&[medium.0]).await?;
        self.follow_notes(&[medium.0]).await?;
        let known: Vec<Uuid> = query_scalar! {
            "select id from media where album_id = $1 and id = $2 and (state <> 'pending' or generation > 1)",
            self.id, medium.0
        }
        .fetch_all(&mut *self.tx)
        .await?;
        self.announce(Change::UploadsChanged, &known).await
    }

    pub async fn announce_if_published(&mut self, medium: MediumId) -> Result<()> {
        let published = self.published(medium).await?;
        self.announce(Change::Republished, &published).await
    }

    /// The medium, or nothing.
    async fn published(&mut self, medium: MediumId) -> Result<Vec<Uuid>> {
        let published = query_scalar! {
            "select medium_id from publications where album_id = $1 and medium_id = $2",
            self.id, medium.0
        };
        Ok(published.fetch_all(&mut *self.tx).await?)
    }

    /// Gives `from`'s uploads and ids to `into`, with what users said of it, and drops all else of it.
    pub async fn merge(&mut self, from: MediumId, into: MediumId, as_motion: bool) -> Result<()> {
        // One of its uploads `came_hidden`. If it is not hidden, a user has shown it again.
        let said = query! {
            r#"select favorite, hidden, correction,
                      exists (select from uploads where album_id = $1 and medium_id = media.id and known ? 'hidden') as "came_hidden!"
               from media where album_id = $1 and id in ($2, $3) order by id = $3"#,
            self.id, from.0, into.0
        };
        let said = said.fetch_all(&mut *self.tx).await?;
        let [old, own] = said.as_slice() else { return Err(StoreError::NotFound) };
        let corrections = [own, old].map(|said| said.correction.map(|it| it.0).unwrap_or_default());
        let correction = corrections[0].or(corrections[1]).if_any().map(Json);
        let pass_on = query! {
            "with moved as (update uploads set medium_id = $3, motion = motion or $4 where album_id = $1 and medium_id = $2),
                  corrected as (update media set correction = $5 where album_id = $1 and id = $3 and correction is distinct from $5),
                  passed_on as (update aliases set medium_id = $3 where album_id = $1 and medium_id = $2)
             insert into aliases (album_id, id, medium_id, sha256, motion, pixels)
             select $1, $2, $3, min(sha256), $4, (select pixels from media where $4 and album_id = $1 and id = $2)
             from uploads where album_id = $1 and medium_id = $2",
            self.id, from.0, into.0, as_motion, correction as _
        };
        pass_on.execute(&mut *self.tx).await?;
        self.pass_on_in_keepsakes(from, into).await?;
        // A read key hears nothing of a hidden medium's aliases, so this is its last word of that one.
        let hides = old.hidden && !(old.came_hidden && own.came_hidden);
        if (hides || own.hidden) && !old.hidden {
            let published = self.published(from).await?;
            self.announce(Change::Hidden, &published).await?;
        }
        self.drop_medium(from).await?;
        if old.favorite || hides {
            let (favorite, hidden) = (old.favorite.then_some(true), hides.then_some(true));
            self.mark(into, Marks { favorite, hidden, pinned: None }).await?;
        }
        self.set_missing(&[into.0], false).await?;
        self.announce(Change::Merged, &[from.0]).await
    }

    /// Before an upload that is to be hidden joins a medium. Only the first counts, since a user may have shown it again.
    pub async fn hide_for_upload(&mut self, medium: MediumId) -> Result<()> {
        let came_hidden = query_scalar! {
            r#"select exists (select from uploads where album_id = $1 and medium_id = $2 and known ? 'hidden') as "came_hidden!""#,
            self.id, medium.0
        };
        match came_hidden.fetch_one(&mut *self.tx).await? {
            true => Ok(()),
            false => self.mark(medium, Marks { hidden: Some(true), ..Marks::default() }).await,
        }
    }

    /// What a file's sidecar says now replaces what it said before, also if that is nothing.
    async fn forget_earlier_sidecars(&mut self, upload: UploadId, place: &Place) -> Result<()> {
        let Place::File { path, .. } = place else { return Ok(()) };
        let forget = query! {
            "update uploads set known = null, fingerprint = null where album_id = $1 and id in (
                 select earlier.id from uploads_at($1, $3) earlier, uploads own
                 where (own.album_id, own.id) = ($1, $2) and earlier.external_id is null and earlier.sha256 = own.sha256
                   and earlier.created_at < own.created_at and earlier.known is distinct from own.known)",
            self.id, upload.0, path
        };
        forget.execute(&mut *self.tx).await?;
        Ok(())
    }

    async fn share_stored_copy(&mut self, upload: UploadId, stored: &Place) -> Result<()> {
        let own_key: Option<String> = query_scalar! {
            r#"update uploads set place = $3 from uploads before
               where (uploads.album_id, uploads.id) = ($1, $2) and (before.album_id, before.id) = ($1, $2)
                 and before.place ->> 'in' = 'store'
               returning before.place ->> 'key' as "key!""#,
            self.id, upload.0, Json(stored) as _
        }
        .fetch_optional(&mut *self.tx)
        .await?;
        self.discard(own_key.as_slice()).await
    }
}
