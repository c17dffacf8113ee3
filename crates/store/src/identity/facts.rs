//! Gathering what [`mekiki_domain::identity`] decides by.

use bytes::Bytes;
use futures::{StreamExt, TryStreamExt};
use mekiki_domain::identity::{Facts, thumbnail_digest};
use mekiki_domain::ids::{AlbumId, MediumId};
use mekiki_domain::media_info::MediaInfo;
use mekiki_domain::pipeline::Stamp;
use sqlx::types::Json;
use sqlx::{query, query_scalar};
use uuid::Uuid;

use crate::lock::LockedAlbum;
use crate::objects::ObjectError;
use crate::{Result, Store, StoreError, layout};

/// Thumbnails are read under the album's lock, which ends when Postgres hears nothing for a minute.
const THUMBNAILS_A_STATEMENT: usize = 500;
const CONCURRENT_READS: usize = 16;

pub(super) struct Described {
    pub id: MediumId,
    pub facts: Facts,
    pub hidden: bool,
    /// Whether a sidecar has turned it.
    pub is_turned: bool,
    prepared: Stamp,
}

impl LockedAlbum {
    /// Those of `media` that are published, in the order given, and any that has the `unpublished` result.
    pub(super) async fn describe(
        &mut self,
        media: &[Uuid],
        unpublished: Option<i32>,
    ) -> Result<Vec<Described>> {
        let rows = query! {
            r#"select id, parted, hidden, orientation, pixels, clock, prepare_result is not null as "is_published!",
                      output as "info!: Json<MediaInfo>", version as "version!", found.revision as "revision!",
                      coalesce(sha256, '{}') as "sha256!", coalesce(names, '{}') as "names!"
               from media,
                    lateral (select min(prepare_result) as prepare_result, min(clock_time(own)) as clock
                             from publications own where album_id = $1 and medium_id = id) own,
                    lateral (select * from step_results
                             where album_id = $1 and medium_id = id and step_id = coalesce(prepare_result, $3) limit 1) found,
                    lateral (select array_remove(array_agg(sha256), null) as sha256, array_agg(name) as names
                             from uploads where album_id = $1 and medium_id = media.id and not motion) files
               where media.album_id = $1 and id = any($2) order by array_position($2, id)"#,
            self.id, media, unpublished
        };
        let described = rows.map(|row| Described {
            id: row.id.into(),
            hidden: row.hidden,
            is_turned: row.orientation.is_some(),
            prepared: Stamp { version: row.version, revision: row.revision },
            facts: Facts {
                pixels: if row.is_published || row.info.pixels.is_empty() {
                    Vec::from_iter(row.pixels)
                } else {
                    row.info.pixels.clone()
                },
                info: row.info.0,
                sha256: row.sha256,
                names: row.names,
                clock: row.clock.map(Into::into),
                parted: row.parted,
            },
        });
        Ok(described.fetch_all(&mut *self.tx).await?)
    }

    /// Gives a digest of its pixels to each of `media` that was published without one.
    pub async fn digest_pixels(&mut self, media: &[Uuid]) -> Result<()> {
        let lacking = query_scalar! {
            "select id from media where album_id = $1 and id = any($2) and pixels is null",
            self.id, media
        };
        let lacking: Vec<Uuid> = lacking.fetch_all(&mut *self.tx).await?;
        for batch in lacking.chunks(THUMBNAILS_A_STATEMENT) {
            let (described, (store, album)) =
                (self.describe(batch, None).await?, (&self.store, self.album.id));
            let digest = |medium: Described| async move {
                let thumbnail = medium.thumbnail(store, album).await?;
                // Without its thumbnail it gets a digest that nothing shares, so that it is not tried again.
                let bytes = thumbnail.as_deref().unwrap_or(medium.id.0.as_bytes());
                Ok::<_, StoreError>((medium.id.0, thumbnail_digest(bytes, &medium.facts.info)))
            };
            let (ids, digests): (Vec<_>, Vec<_>) =
                futures::stream::iter(described).map(digest).buffered(CONCURRENT_READS).try_collect().await?;
            let save = query! {
                "update media set pixels = digest from unnest($2::uuid[], $3::text[]) as given (id, digest)
                 where album_id = $1 and media.id = given.id",
                self.id, &ids, &digests
            };
            save.execute(&mut *self.tx).await?;
        }
        Ok(())
    }
}

impl Described {
    /// `None` if it is lost.
    pub async fn thumbnail(&self, store: &Store, album: AlbumId) -> Result<Option<Bytes>> {
        match store.objects.get(&layout::thumbnail(album, self.id, &self.prepared)).await {
            Err(ObjectError::Missing | ObjectError::Archived) => Ok(None),
            jpeg => Ok(Some(jpeg?)),
        }
    }
}
