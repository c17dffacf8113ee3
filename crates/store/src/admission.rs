//! Taking in an upload: idempotence, permanent dedup, and the medium's row.

use std::collections::BTreeMap;

use jiff::Timestamp;
use jiff_sqlx::ToSqlx;
use mekiki_domain::ids::{AlbumId, MediumId, TaskId, UploadId};
use mekiki_domain::job::Job;
use mekiki_domain::upload::{Place, Upload};
use serde::Deserialize;
use sqlx::types::Json;
use uuid::Uuid;

use crate::jobs::FIRST_CHECK_SECONDS;
use crate::lock::LockedAlbum;
use crate::{Result, Store, StoreError, unwrap_json};

pub struct NewUpload {
    pub id: UploadId,
    pub external_id: Option<String>,
    pub name: String,
    pub size: u64,
    pub modified: Option<Timestamp>,
    pub sidecar: Option<Timestamp>,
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

#[derive(Deserialize)]
struct EarlierUpload {
    #[serde(flatten)]
    upload: Upload,
    sha256: Option<String>,
    fingerprint: Option<String>,
}

impl Store {
    pub async fn admit(&self, album: AlbumId, mut new: NewUpload) -> Result<Admission> {
        let mut locked = self.lock(album).await?;
        if let Some(upload) = locked.earlier_attempt(&new).await? {
            let job = locked.run_again(upload.medium_id, &["failed"]).await?;
            locked.commit().await?;
            return Ok(Admission::Accepted { upload, job });
        }
        let digests: Vec<_> = new.sha256.iter().chain(&new.fingerprint).cloned().collect();
        if locked.stays_deleted(&digests, new.restores_deleted).await? {
            locked.commit().await?;
            return Ok(Admission::Deleted);
        }
        let twin = match &new.sha256 {
            Some(sha256) => locked.twin(sha256, &new.place).await?,
            None => None,
        };
        let (upload, job) = if let Some(twin) = twin {
            new.place = twin.stored.unwrap_or(new.place);
            let upload = locked.insert_upload(&new, twin.medium_id, twin.motion).await?;
            (upload, locked.gained_upload(twin.medium_id).await?)
        } else if let Some(upload) = locked.relink_unread(&new).await? {
            let job = locked.run_again(upload.medium_id, &["pending", "failed"]).await?;
            (upload, job)
        } else {
            let job = locked.insert_medium(&new).await?;
            (locked.insert_upload(&new, job.medium_id, false).await?, Some(job))
        };
        locked.commit().await?;
        Ok(Admission::Accepted { upload, job })
    }

    pub async fn upload(&self, album: AlbumId, id: UploadId) -> Result<Upload> {
        let upload: Option<Json<Upload>> =
            sqlx::query_scalar("select to_jsonb(uploads) from uploads where album_id = $1 and id = $2")
                .bind(album.0)
                .bind(id.0)
                .fetch_optional(&self.pool)
                .await?;
        Ok(upload.ok_or(StoreError::NotFound)?.0)
    }

    pub async fn upload_by_external_id(&self, album: AlbumId, external_id: &str) -> Result<Upload> {
        let upload: Option<Json<Upload>> = sqlx::query_scalar(
            "select to_jsonb(uploads) from uploads where album_id = $1 and external_id = $2",
        )
        .bind(album.0)
        .bind(external_id)
        .fetch_optional(&self.pool)
        .await?;
        Ok(upload.ok_or(StoreError::NotFound)?.0)
    }

    /// Each fingerprint that the album knows, with its medium, or `None` where that was deleted.
    pub async fn known_files(
        &self,
        album: AlbumId,
        fingerprints: &[String],
    ) -> Result<BTreeMap<String, Option<MediumId>>> {
        // Uploads come last, so that one which was restored wins over its tombstone.
        let rows: Vec<(String, Option<Uuid>)> = sqlx::query_as(
            "select digest, null::uuid from tombstones where album_id = $1 and digest = any($2)
             union all
             select fingerprint, medium_id from uploads where album_id = $1 and fingerprint = any($2)
             order by 2 nulls first",
        )
        .bind(album.0)
        .bind(fingerprints)
        .fetch_all(&self.pool)
        .await?;
        Ok(rows.into_iter().map(|(fingerprint, medium)| (fingerprint, medium.map(MediumId))).collect())
    }
}

impl LockedAlbum {
    /// The upload that an earlier try of the same request made.
    async fn earlier_attempt(&mut self, new: &NewUpload) -> Result<Option<Upload>> {
        let rows = sqlx::query_scalar(
            "select to_jsonb(uploads) from uploads where album_id = $1 and id = $2
             union all select to_jsonb(uploads) from uploads where album_id = $1 and external_id = $3
             union all select to_jsonb(uploads) from uploads
                       where album_id = $1 and fingerprint = $4 and external_id is null and $3 is null
             limit 1",
        )
        .bind(self.album.id.0)
        .bind(new.id.0)
        .bind(&new.external_id)
        .bind(&new.fingerprint)
        .fetch_all(&mut *self.tx)
        .await?;
        let Some(earlier) = unwrap_json::<EarlierUpload>(rows).pop() else { return Ok(None) };
        let same = match ((&earlier.sha256, &new.sha256), (&earlier.fingerprint, &new.fingerprint)) {
            ((Some(before), Some(now)), _) | (_, (Some(before), Some(now))) => before == now,
            _ => earlier.upload.id == new.id,
        };
        if !same {
            return Err(StoreError::Conflict("an upload of other bytes has this external_id or fingerprint"));
        }
        Ok(Some(earlier.upload))
    }

    /// A file that was moved or changed before any worker read it has no hash to be found by. Its
    /// upload takes the new place, or it would wait for the old one for ever.
    async fn relink_unread(&mut self, new: &NewUpload) -> Result<Option<Upload>> {
        let (Place::File { path, .. }, None) = (&new.place, &new.external_id) else { return Ok(None) };
        let unread: Vec<(Uuid, Json<Place>)> = sqlx::query_as(
            "select id, place from uploads
             where album_id = $1 and sha256 is null and external_id is null and place ->> 'in' = 'file'
               and (place ->> 'path' = $2 or (name = $3 and size = $4 and place -> 'modified' = $5 -> 'modified'))",
        )
        .bind(self.album.id.0)
        .bind(path)
        .bind(&new.name)
        .bind(new.size as i64)
        .bind(Json(&new.place))
        .fetch_all(&mut *self.tx)
        .await?;
        for (id, Json(place)) in unread {
            if self.store.objects.open(&place).await.is_err() {
                let medium: Uuid =
                    sqlx::query_scalar("delete from uploads where id = $1 returning medium_id")
                        .bind(id)
                        .fetch_one(&mut *self.tx)
                        .await?;
                return self.insert_upload(new, MediumId(medium), false).await.map(Some);
            }
        }
        Ok(None)
    }

    async fn insert_medium(&mut self, new: &NewUpload) -> Result<Job> {
        let policy = self.policy().await?;
        let pipeline = policy.choose(new.pipeline.as_deref());
        if new.pipeline.as_ref().is_some_and(|asked| asked != pipeline) {
            return Err(StoreError::Conflict(
                "this pipeline was rolled back, or has another embedding model than the album; a backfill moves the album to it",
            ));
        }
        let Json(job) = sqlx::query_scalar(
            "insert into media (id, album_id, pipeline, bulk, due_at, task_id)
             values ($1, $2, $3, $4, now() + make_interval(secs => $5), $6)
             returning to_jsonb(media) || jsonb_build_object('medium_id', id)",
        )
        .bind(MediumId::random().0)
        .bind(self.album.id.0)
        .bind(pipeline)
        .bind(new.bulk)
        .bind(FIRST_CHECK_SECONDS)
        .bind(new.task.map(|task| task.0))
        .fetch_one(&mut *self.tx)
        .await?;
        Ok(job)
    }

    async fn insert_upload(&mut self, new: &NewUpload, medium: MediumId, motion: bool) -> Result<Upload> {
        let Json(upload) = sqlx::query_scalar(
            "insert into uploads (id, album_id, medium_id, external_id, name, size, modified_at, sidecar_at,
                                  place, sha256, fingerprint, motion, restores_deleted)
             values ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13) returning to_jsonb(uploads)",
        )
        .bind(new.id.0)
        .bind(self.album.id.0)
        .bind(medium.0)
        .bind(&new.external_id)
        .bind(&new.name)
        .bind(new.size as i64)
        .bind(new.modified.map(ToSqlx::to_sqlx))
        .bind(new.sidecar.map(ToSqlx::to_sqlx))
        .bind(Json(&new.place))
        .bind(&new.sha256)
        .bind(&new.fingerprint)
        .bind(motion)
        .bind(new.restores_deleted)
        .fetch_one(&mut *self.tx)
        .await?;
        Ok(upload)
    }
}
