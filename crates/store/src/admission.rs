//! Taking in an upload: idempotence, permanent dedup, and the medium's row.

use std::collections::BTreeMap;

use futures::{StreamExt, TryStreamExt};
use jiff::Timestamp;
use jiff_sqlx::ToSqlx;
use mekiki_domain::access::AlbumView;
use mekiki_domain::circumstances::Known;
use mekiki_domain::ids::{AlbumId, MediumId, TaskId, UploadId};
use mekiki_domain::job::Job;
use mekiki_domain::record::Status;
use mekiki_domain::upload::{Place, Upload, fingerprint};
use sqlx::types::Json;
use sqlx::{PgExecutor, query, query_as, query_scalar};
use uuid::Uuid;

use crate::jobs::FIRST_CHECK_SECONDS;
use crate::lock::LockedAlbum;
use crate::repair::KeptCopy;
use crate::{Result, Store, StoreError};

const CONCURRENT_LOOKS: usize = 16;

pub struct NewUpload {
    pub id: UploadId,
    pub external_id: Option<String>,
    pub name: String,
    pub folder: Option<String>,
    pub size: u64,
    pub modified: Option<Timestamp>,
    pub sidecar: Option<Timestamp>,
    pub known: Known,
    pub place: Place,
    pub sha256: Option<String>,
    pub fingerprint: Option<String>,
    pub restores_deleted: bool,
    /// By default, what the rollout gives the album.
    pub pipeline: Option<String>,
    pub task: Option<TaskId>,
    pub bulk: bool,
}

pub enum Admission {
    /// `job` is set where a workflow has to start.
    Accepted { upload: Upload, job: Option<Job> },
    /// Someone deleted this medium, and the caller did not ask to have it back.
    Deleted,
}

impl Store {
    pub async fn admit(&self, album: AlbumId, mut new: NewUpload) -> Result<Admission> {
        let damage = self.damage(album, new.sha256.as_deref(), &new.place).await?;
        let mut locked = self.lock(album).await?;
        let earlier = locked.earlier_attempt(&new).await?;
        let digests: Vec<_> = new.sha256.iter().chain(&new.fingerprint).cloned().collect();
        if earlier.is_none() && locked.stays_deleted(&digests, new.restores_deleted).await? {
            locked.commit().await?;
            return Ok(Admission::Deleted);
        }
        let twin = locked.twin(new.sha256.as_deref(), new.known.orientation).await?;
        let kept = match twin {
            Some(_) => locked.keep_one_copy(new.sha256.as_deref(), &new.place, &damage).await?,
            None => KeptCopy::of(&new.place),
        };
        new.place = kept.place.clone();
        let joined =
            earlier.as_ref().map(|upload| upload.medium_id).or(twin.as_ref().map(|twin| twin.medium_id));
        if let Some(medium) = joined {
            if new.known.hidden {
                locked.hide_for_upload(medium).await?;
            }
            if let Place::Store { .. } = new.place {
                locked.set_missing(&[medium.0], false).await?;
            }
        }
        let (upload, job) = if let Some(upload) = earlier {
            locked.replace_reference(upload.id, &new.place).await?;
            locked.take_in_sidecar(&upload, &new).await?;
            let job = locked.run_again_mended(upload.medium_id, &kept, &damage).await?;
            (upload, job)
        } else if let Some(twin) = twin {
            let upload = locked.insert_upload(&new, twin.medium_id, twin.motion).await?;
            locked.uploads_changed(twin.medium_id).await?;
            (upload, locked.run_again_mended(twin.medium_id, &kept, &damage).await?)
        } else if let Some(upload) = locked.relink_unread(&new).await? {
            let job = locked.run_again(upload.medium_id, &[Status::Pending, Status::Failed]).await?;
            (upload, job)
        } else {
            let job = locked.insert_medium(new.pipeline.as_deref(), new.bulk, new.task, &new.known).await?;
            (locked.insert_upload(&new, job.medium_id, false).await?, Some(job))
        };
        locked.commit().await?;
        Ok(Admission::Accepted { upload, job })
    }

    pub async fn upload(&self, view: AlbumView, id: UploadId) -> Result<Upload> {
        find_upload(&self.pool, view, Some(id), None).await
    }

    pub async fn upload_by_external_id(&self, view: AlbumView, external_id: &str) -> Result<Upload> {
        find_upload(&self.pool, view, None, Some(external_id)).await
    }

    /// Each of these external ids that the album has, with its medium.
    pub async fn media_with_external_ids(
        &self,
        album: AlbumId,
        external_ids: &[&str],
    ) -> Result<BTreeMap<String, MediumId>> {
        let found = query! {
            r#"select external_id as "external_id!", medium_id from uploads where album_id = $1 and external_id = any($2)"#,
            album.0, external_ids as _
        };
        Ok(BTreeMap::from_iter(
            found.map(|row| (row.external_id, row.medium_id.into())).fetch_all(&self.pool).await?,
        ))
    }

    /// Each fingerprint or SHA-256 that the album knows, with its medium, or `None` where that was deleted. One
    /// whose stored copy is lost or cut short is left out, so that the caller sends it again.
    pub async fn known_files(
        &self,
        album: AlbumId,
        fingerprints: &[String],
    ) -> Result<BTreeMap<String, Option<MediumId>>> {
        // Uploads come last, so that one which was restored wins over its tombstone.
        let rows = query! {
            r#"select digest as "digest!", null::uuid as medium_id, null as key, 0::bigint as "size!"
               from tombstones where album_id = $1 and digest = any($2)
               union all
               select fingerprint, medium_id, case when place ->> 'in' = 'store' then place ->> 'key' end, size
               from uploads where album_id = $1 and fingerprint = any($2)
               union all
               select sha256, medium_id, case when place ->> 'in' = 'store' then place ->> 'key' end, size
               from uploads where album_id = $1 and hashtext(sha256) = any(array(select hashtext(unnest($2)))) and sha256 = any($2)
               order by 2 nulls first"#,
            album.0, fingerprints
        };
        let rows =
            rows.map(|row| (row.digest, row.medium_id, row.key, row.size)).fetch_all(&self.pool).await?;
        let if_whole = |(fingerprint, medium, key, size): (String, Option<Uuid>, Option<String>, i64)| async move {
            let is_whole = match key {
                Some(key) => self.size_of(&key).await? == Some(size as u64),
                None => true,
            };
            Ok::<_, StoreError>(is_whole.then_some((fingerprint, medium.map(MediumId))))
        };
        let known: Vec<_> =
            futures::stream::iter(rows).map(if_whole).buffered(CONCURRENT_LOOKS).try_collect().await?;
        Ok(known.into_iter().flatten().collect())
    }
}

impl LockedAlbum {
    /// The upload that an earlier try of the same request made.
    async fn earlier_attempt(&mut self, new: &NewUpload) -> Result<Option<Upload>> {
        let earlier = query! {
            "select id, sha256, fingerprint, sidecar_at, known from uploads where album_id = $1 and id = (
                 select id from uploads where album_id = $1 and id = $2
                 union all select id from uploads where album_id = $1 and external_id = $3
                 union all select id from uploads where album_id = $1 and fingerprint = $4 and external_id is null and $3 is null
                 limit 1)",
            self.id, new.id.0, new.external_id, new.fingerprint
        };
        let Some(earlier) = earlier.fetch_optional(&mut *self.tx).await? else { return Ok(None) };
        let same = match ((&earlier.sha256, &new.sha256), (&earlier.fingerprint, &new.fingerprint)) {
            ((Some(before), Some(now)), _) | (_, (Some(before), Some(now))) => before == now,
            _ => earlier.id == new.id.0,
        };
        // A reference's fingerprint covers its sidecar too, which says nothing of its bytes.
        let (sidecar, Json(known)) = (earlier.sidecar_at.map(Into::into), earlier.known.unwrap_or_default());
        if !same && earlier.fingerprint != Some(fingerprint(&new.place, sidecar, &known)) {
            return Err(StoreError::Conflict("an upload of other bytes has this external_id or fingerprint"));
        }
        find_upload(&mut *self.tx, AlbumView::whole(self.album.id), Some(earlier.id.into()), None)
            .await
            .map(Some)
    }

    /// A repeat may bring a date or a place that the first try lacked.
    async fn take_in_sidecar(&mut self, upload: &Upload, new: &NewUpload) -> Result<()> {
        if new.sidecar.is_none() && new.known.if_any().is_none() {
            return Ok(());
        }
        let update = query! {
            "update uploads set sidecar_at = coalesce($3, sidecar_at), known = coalesce($5, known), fingerprint = coalesce($4, fingerprint)
             where album_id = $1 and id = $2 and (sidecar_at, known) is distinct from (coalesce($3, sidecar_at), coalesce($5, known))",
            self.id, upload.id.0, new.sidecar.map(ToSqlx::to_sqlx), new.fingerprint,
            new.known.if_any().map(Json) as _
        };
        if update.execute(&mut *self.tx).await?.rows_affected() > 0 {
            self.redate(&[upload.medium_id.0]).await?;
            self.follow_notes(&[upload.medium_id.0]).await?;
        }
        Ok(())
    }

    /// Bytes that are sent for an upload which only referred to them are kept from then on.
    async fn replace_reference(&mut self, upload: UploadId, place: &Place) -> Result<()> {
        if let Place::Store { .. } = place {
            let replace = query! {
                "update uploads set place = $3 where album_id = $1 and id = $2 and place ->> 'in' <> 'store'",
                self.id, upload.0, Json(place) as _
            };
            replace.execute(&mut *self.tx).await?;
        }
        Ok(())
    }

    /// A file that was moved or changed before any worker read it has no hash to be found by. Its
    /// upload takes the new place, or it would wait for the old one for ever.
    async fn relink_unread(&mut self, new: &NewUpload) -> Result<Option<Upload>> {
        let (Place::File { path, .. }, None) = (&new.place, &new.external_id) else { return Ok(None) };
        // Asking for `in = file` would let Postgres choose the index of paths, and read the whole album.
        let unread = query! {
            "select id, place from uploads
             where album_id = $1 and hashtext(sha256) is null and external_id is null and place ? 'path'
               and (place ->> 'path' = $2 or (name = $3 and size = $4 and place -> 'modified' = $5::jsonb -> 'modified'))",
            self.id, path, new.name, new.size as i64, Json(&new.place) as _
        }
        .fetch_all(&mut *self.tx)
        .await?;
        for upload in unread {
            if self.store.objects.open(&upload.place).await.is_err() {
                let medium: Uuid = query_scalar! {
                    "with gone as (delete from uploads where album_id = $1 and id = $2 returning medium_id)
                     update media set hidden = hidden or $3, orientation = $4, missing = false
                     where album_id = $1 and id = (table gone) returning id",
                    self.id, upload.id, new.known.hidden, new.known.orientation.map(i16::from)
                }
                .fetch_one(&mut *self.tx)
                .await?;
                return self.insert_upload(new, MediumId(medium), false).await.map(Some);
            }
        }
        Ok(None)
    }

    pub async fn insert_medium(
        &mut self,
        asked: Option<&str>,
        bulk: bool,
        task: Option<TaskId>,
        known: &Known,
    ) -> Result<Job> {
        let policy = self.policy().await?;
        let pipeline = policy.choose(asked);
        if asked.is_some_and(|asked| asked != pipeline) {
            return Err(StoreError::Conflict(
                "this pipeline was rolled back, or has another embedding model than the album; a backfill moves the album to it",
            ));
        }
        let insert = query_as! {
            Job,
            r#"insert into media (album_id, id, pipeline, bulk, due_at, task_id, hidden, orientation)
               values ($1, $2, $3, $4, now() + make_interval(secs => $5), $6, $7, $8)
               returning album_id, id as medium_id, pipeline, generation, bulk, false as "shadow!""#,
            self.id, MediumId::random().0, pipeline, bulk, FIRST_CHECK_SECONDS, task.map(|task| task.0),
            known.hidden, known.orientation.map(i16::from)
        };
        Ok(insert.fetch_one(&mut *self.tx).await?)
    }

    async fn insert_upload(&mut self, new: &NewUpload, medium: MediumId, motion: bool) -> Result<Upload> {
        let created_at = query_scalar! {
            "insert into uploads (id, album_id, medium_id, external_id, name, size, modified_at, sidecar_at,
                                  place, sha256, fingerprint, motion, restores_deleted, known, folder)
             values ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15) returning created_at",
            new.id.0, self.id, medium.0, new.external_id, new.name, new.size as i64,
            new.modified.map(ToSqlx::to_sqlx), new.sidecar.map(ToSqlx::to_sqlx), Json(&new.place) as _,
            new.sha256, new.fingerprint, motion, new.restores_deleted, new.known.if_any().map(Json) as _, new.folder
        }
        .fetch_one(&mut *self.tx)
        .await?;
        let (external_id, name) = (new.external_id.clone(), new.name.clone());
        Ok(Upload {
            id: new.id,
            medium_id: medium,
            external_id,
            name,
            size: new.size,
            created_at: created_at.into(),
        })
    }
}

async fn find_upload(
    database: impl PgExecutor<'_>,
    view: AlbumView,
    id: Option<UploadId>,
    external_id: Option<&str>,
) -> Result<Upload> {
    let found = query! {
        "select id, medium_id, external_id, name, size, created_at from uploads
         where album_id = $1 and id = coalesce($3, (select id from uploads where album_id = $1 and external_id = $4))
           and ($2 or not (select hidden from media where album_id = $1 and id = medium_id))",
        view.album.0, view.shows_hidden, id.map(|id| id.0), external_id
    };
    let row = found.fetch_optional(database).await?.ok_or(StoreError::NotFound)?;
    Ok(Upload {
        id: row.id.into(),
        medium_id: row.medium_id.into(),
        external_id: row.external_id,
        name: row.name,
        size: row.size as u64,
        created_at: row.created_at.into(),
    })
}
