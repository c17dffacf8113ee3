//! Repairing what the object store has lost: an original from bytes that are sent again, and pictures from the original.

use futures::TryStreamExt;
use mekiki_domain::ids::{AlbumId, MediumId};
use mekiki_domain::job::Job;
use mekiki_domain::record::Status::{self, Analyzed, Failed, Pending, Rejected};
use mekiki_domain::upload::Place;
use sha2::{Digest, Sha256};
use sqlx::types::Json;
use sqlx::{query, query_scalar};

use crate::lock::LockedAlbum;
use crate::objects::ObjectError;
use crate::results::{Stored, results_of};
use crate::{Result, Store, layout};

/// What is amiss with the medium that has some bytes. It is found before the album is locked, since that reads objects.
#[derive(Default)]
pub(crate) struct Damage {
    /// Keys of stored originals that are missing, or no longer those bytes.
    originals: Vec<String>,
    /// The results whose pictures are missing.
    pictures: Vec<i32>,
}

/// The stored copy that is to serve for some bytes.
pub(crate) struct KeptCopy {
    pub place: Place,
    /// Whether it replaces a damaged one.
    replaces: bool,
}

impl KeptCopy {
    pub fn of(place: &Place) -> Self {
        Self { place: place.clone(), replaces: false }
    }
}

impl Store {
    /// Nothing where `offered` is only a reference, which repairs nothing.
    pub(crate) async fn damage(
        &self,
        album: AlbumId,
        sha256: Option<&str>,
        offered: &Place,
    ) -> Result<Damage> {
        let (mut damage, Some(sha256), Place::Store { .. }) = (Damage::default(), sha256, offered) else {
            return Ok(Damage::default());
        };
        let copies = query! {
            "select distinct medium_id, case when place ->> 'in' = 'store' then place ->> 'key' end as key
             from uploads where album_id = $1 and hashtext(sha256) = hashtext($2) and sha256 = $2",
            album.0, sha256
        }
        .fetch_all(&self.pool)
        .await?;
        if let Some(copy) = copies.first() {
            damage.pictures = self.lost_pictures(album, copy.medium_id.into()).await?;
        }
        for key in copies.into_iter().filter_map(|copy| copy.key) {
            if self.digest_of(&key).await?.as_deref() != Some(sha256) {
                damage.originals.push(key);
            }
        }
        Ok(damage)
    }

    /// Those of a medium's results whose pictures are missing.
    pub(crate) async fn lost_pictures(&self, album: AlbumId, medium: MediumId) -> Result<Vec<i32>> {
        let mut lost = Vec::new();
        for Stored { id, step, stamp, is_empty } in results_of(&self.pool, album, medium).await? {
            for key in layout::pictures(album, medium, &step, &stamp).into_iter().filter(|_| !is_empty) {
                if self.size_of(&key).await?.is_none_or(|size| size == 0) {
                    lost.push(id);
                }
            }
        }
        Ok(lost)
    }

    pub(crate) async fn size_of(&self, key: &str) -> Result<Option<u64>> {
        match self.objects.size(key).await {
            Err(ObjectError::Missing) => Ok(None),
            size => Ok(Some(size?)),
        }
    }

    async fn digest_of(&self, key: &str) -> Result<Option<String>> {
        let bytes = match self.objects.read(&Place::Store { key: key.to_owned() }, None).await {
            // Uploaded bytes are better than a copy that must be restored first.
            Err(ObjectError::Missing | ObjectError::Archived) => return Ok(None),
            bytes => bytes?,
        };
        let digest = bytes.try_fold(Sha256::new(), async |digest, chunk| Ok(digest.chain_update(chunk)));
        Ok(Some(hex::encode(digest.await.map_err(ObjectError::from)?.finalize())))
    }
}

impl LockedAlbum {
    /// An earlier stored copy of these bytes if it is whole, and else `offered`, which then replaces it.
    pub async fn keep_one_copy(
        &mut self,
        sha256: Option<&str>,
        offered: &Place,
        damage: &Damage,
    ) -> Result<KeptCopy> {
        let mut kept = KeptCopy::of(offered);
        let Place::Store { key: offered } = offered else { return Ok(kept) };
        let mut earlier: Vec<String> = query_scalar! {
            r#"select distinct place ->> 'key' as "key!" from uploads
               where album_id = $1 and hashtext(sha256) = hashtext($2) and sha256 = $2
                 and place ->> 'in' = 'store' and place ->> 'key' <> $3"#,
            self.id, sha256, offered
        }
        .fetch_all(&mut *self.tx)
        .await?;
        let damaged = Vec::from_iter(earlier.extract_if(.., |key| damage.originals.contains(key)));
        if let Some(key) = earlier.pop() {
            kept.place = Place::Store { key };
        }
        if !damaged.is_empty() {
            kept.replaces = true;
            query! {
                "update uploads set place = $4
                 where album_id = $1 and hashtext(sha256) = hashtext($2) and sha256 = $2
                   and place ->> 'in' = 'store' and place ->> 'key' = any($3)",
                self.id, sha256, &damaged, Json(&kept.place) as _
            }
            .execute(&mut *self.tx)
            .await?;
            self.discard(&damaged).await?;
        }
        Ok(kept)
    }

    /// After a medium's bytes came again. It may have been rejected for the damage to its earlier copy.
    pub async fn run_again_mended(
        &mut self,
        medium: MediumId,
        kept: &KeptCopy,
        damage: &Damage,
    ) -> Result<Option<Job>> {
        let states: &[Status] = if kept.replaces { &[Failed, Rejected, Pending] } else { &[Failed] };
        self.run_again_with_pictures(medium, &damage.pictures, states).await
    }

    /// As `run_again`, and in any state if pictures were lost. Their steps then run again.
    pub async fn run_again_with_pictures(
        &mut self,
        medium: MediumId,
        lost: &[i32],
        states: &[Status],
    ) -> Result<Option<Job>> {
        if lost.is_empty() {
            return self.run_again(medium, states).await;
        }
        let outdate = query! {
            "update results set redo = true where album_id = $1 and medium_id = $2 and step_id = any($3)",
            self.id, medium.0, lost
        };
        outdate.execute(&mut *self.tx).await?;
        self.run_again(medium, &[Pending, Analyzed, Rejected, Failed]).await
    }
}
