//! Deleting uploads, media and albums, and remembering that it was done.

use mekiki_domain::event::Change;
use mekiki_domain::ids::{AlbumId, MediumId, UploadId};
use mekiki_domain::job::Job;
use mekiki_domain::keepsake::Keepsake;
use sqlx::{query, query_scalar};
use uuid::Uuid;

use crate::lock::LockedAlbum;
use crate::{Result, Store, StoreError, layout};

impl Store {
    pub async fn delete_album(&self, album: AlbumId) -> Result<()> {
        let mut locked = self.lock(album).await?;
        locked.announce_album(Change::AlbumDeleted).await?;
        query!("delete from albums where id = $1", album.0).execute(&mut *locked.tx).await?;
        locked.discard_twice(&layout::album_prefixes(album)).await?;
        locked.commit().await
    }

    pub async fn delete_medium(&self, album: AlbumId, medium: MediumId) -> Result<()> {
        self.delete_media(album, &[medium]).await
    }

    /// All of them, or none.
    pub async fn delete_media(&self, album: AlbumId, media: &[MediumId]) -> Result<()> {
        let mut locked = self.lock(album).await?;
        let media = locked.resolve_each(media).await?;
        let ids = Vec::from_iter(media.iter().map(|medium| medium.0));
        locked.digest_before_deleting(&ids).await?;
        // At once, so that each keepsake is revised once.
        locked.leave_keepsakes(&media, Keepsake::forget).await?;
        locked.leave_bursts(&ids).await?;
        for medium in media {
            locked.delete_medium(medium).await?;
        }
        locked.commit().await
    }

    /// A medium lives until its last upload goes. Where only the video half of a Live Photo is left,
    /// it becomes a new medium, and the job that analyses it is returned.
    pub async fn delete_upload(&self, album: AlbumId, upload: UploadId) -> Result<Option<Job>> {
        let mut locked = self.lock(album).await?;
        let rest = query! {
            r#"select own.medium_id, count(other.id) as "others!", count(other.id) filter (where not other.motion) as "mains!",
                      bool_or(own.motion) and count(other.id) filter (where other.motion) = 0 as "was_the_motion!"
               from uploads own left join uploads other on other.album_id = $1 and other.medium_id = own.medium_id and other.id <> own.id
               where own.album_id = $1 and own.id = $2 group by own.medium_id"#,
            album.0, upload.0
        };
        let rest = rest.fetch_optional(&mut *locked.tx).await?.ok_or(StoreError::NotFound)?;
        let (medium, mut job) = (MediumId(rest.medium_id), None);
        if rest.mains == 0 {
            locked.digest_before_deleting(&[medium.0]).await?;
        }
        if rest.others == 0 {
            locked.delete_medium(medium).await?;
        } else {
            locked.delete_uploads(medium, Some(upload)).await?;
            if rest.mains == 0 {
                job = Some(locked.become_video(medium).await?);
            } else if rest.was_the_motion {
                locked.forget_motion(medium).await?;
                locked.announce_if_published(medium).await?;
            } else {
                locked.uploads_changed(medium).await?;
            }
        }
        locked.commit().await?;
        Ok(job)
    }
}

impl LockedAlbum {
    pub async fn delete_medium(&mut self, medium: MediumId) -> Result<()> {
        let external_ids = query_scalar!(r#"select external_ids_of($1, $2) as "ids!""#, self.id, medium.0)
            .fetch_one(&mut *self.tx)
            .await?;
        self.bury_pixels(medium, true).await?;
        self.delete_uploads(medium, None).await?;
        self.drop_medium(medium).await?;
        self.announce_deleted(medium, external_ids).await
    }

    /// Removes a medium's rows, and the pictures, movies and books that were made of it.
    pub async fn drop_medium(&mut self, medium: MediumId) -> Result<()> {
        self.leave_keepsakes(&[medium], Keepsake::forget).await?;
        let people = self.release_people(medium).await?;
        self.withdraw(medium).await?;
        query!("delete from media where album_id = $1 and id = $2", self.id, medium.0)
            .execute(&mut *self.tx)
            .await?;
        self.update_people(&people).await?;
        self.discard_twice(&[layout::medium_prefix(self.album.id, medium)]).await
    }

    /// Whether any of `digests` was deleted and is to stay so. Restoring forgets the deletion.
    pub async fn stays_deleted(&mut self, digests: &[String], restore: bool) -> Result<bool> {
        let stays = query_scalar! {
            r#"with restored as (delete from tombstones where $3 and album_id = $1 and digest = any($2))
               select exists (select from tombstones where not $3 and album_id = $1 and digest = any($2)) as "stays!""#,
            self.id, digests, restore
        };
        Ok(stays.fetch_one(&mut *self.tx).await?)
    }

    /// A deletion does not wait for the object store. Then only the medium's very bytes stay out.
    async fn digest_before_deleting(&mut self, media: &[Uuid]) -> Result<()> {
        // Their copies get a digest too, by which a file of one that is kept is told from the deleted ones.
        let with_copies = query_scalar! {
            "select distinct other.medium_id from publications own join publications other using (album_id, taken)
             where album_id = $1 and own.medium_id = any($2) and (other.medium_id = any($2) or own.date_precision = 'second')",
            self.id, media
        };
        let media: Vec<Uuid> = with_copies.fetch_all(&mut *self.tx).await?;
        match self.digest_pixels(&media).await {
            Err(StoreError::Objects(_)) => Ok(()),
            outcome => outcome,
        }
    }

    /// So that its file does not come back with other metadata.
    async fn bury_pixels(&mut self, medium: MediumId, with_motion: bool) -> Result<()> {
        let bury = query! {
            "insert into tombstones (album_id, digest)
             select $1, pixels from (select pixels from media where album_id = $1 and id = $2
                                     union select pixels from aliases where album_id = $1 and medium_id = $2 and ($3 or not motion)) own
             where pixels is not null on conflict do nothing",
            self.id, medium.0, with_motion
        };
        bury.execute(&mut *self.tx).await?;
        Ok(())
    }

    /// Deletes one upload of a medium, or all, with the stored bytes that no other upload names.
    async fn delete_uploads(&mut self, medium: MediumId, only: Option<UploadId>) -> Result<()> {
        let keys: Vec<String> = query_scalar! {
            r#"with gone as (delete from uploads where album_id = $1 and medium_id = $2 and id = coalesce($3, id) returning *),
                    kept as (select * from uploads where album_id = $1 and medium_id = $2 and id not in (select id from gone)),
                    buried as (insert into tombstones (album_id, digest)
                               select album_id, digest from gone, unnest(array[sha256, fingerprint]) digest
                               where digest is not null and not exists (select from kept where sha256 = digest)
                               on conflict do nothing)
               select place ->> 'key' as "key!" from gone where place ->> 'in' = 'store'
               except select place ->> 'key' from kept where place ->> 'in' = 'store'"#,
            self.id, medium.0, only.map(|upload| upload.0)
        }
        .fetch_all(&mut *self.tx)
        .await?;
        self.discard(&keys).await
    }

    /// The old medium goes whole, so that nothing made from the photo is left, nor written by work in flight.
    async fn become_video(&mut self, photo: MediumId) -> Result<Job> {
        let job = self.insert_medium(None, false, None, &Default::default()).await?;
        self.bury_pixels(photo, false).await?;
        self.forget_motion(photo).await?;
        self.merge(photo, job.medium_id, false).await?;
        let unpair = query! {
            "update uploads set motion = false, restores_deleted = true where album_id = $1 and medium_id = $2",
            self.id, job.medium_id.0
        };
        unpair.execute(&mut *self.tx).await?;
        Ok(job)
    }
}
