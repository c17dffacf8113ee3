//! Gathering what [`mekiki_domain::identity`] decides by.

use bytes::Bytes;
use futures::{StreamExt, TryStreamExt};
use mekiki_domain::identity::{Facts, thumbnail_digest};
use mekiki_domain::ids::{AlbumId, MediumId};
use mekiki_domain::pipeline::Stamp;
use serde::Deserialize;
use uuid::Uuid;

use crate::lock::LockedAlbum;
use crate::objects::ObjectError;
use crate::{Result, Store, StoreError, layout, unwrap_json};

/// Thumbnails are read under the album's lock, which ends when Postgres hears nothing for a minute.
const THUMBNAILS_A_STATEMENT: usize = 500;
const CONCURRENT_READS: usize = 16;

#[derive(Deserialize)]
pub(super) struct Described {
    pub id: MediumId,
    #[serde(flatten)]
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
        let rows = self.scalar(
            "select json_build_object(
                 'id', id, 'info', output, 'parted', parted, 'hidden', hidden, 'is_turned', orientation is not null,
                 'pixels', coalesce(case when prepare_result is null then output -> 'pixels' end, to_json(array_remove(array[pixels], null))),
                 'sha256', sha256, 'names', names, 'clock', case when date_precision in ('second', 'hours') then taken end,
                 'prepared', json_build_object('version', version, 'revision', found.revision))
             from unnest($2) with ordinality as given (wanted, place)
             cross join lateral (select * from media where album_id = $1 and id = wanted offset 0) media
             left join lateral (select * from publications where album_id = $1 and medium_id = wanted offset 0) own on true
             cross join lateral (select * from step_results where album_id = $1 and medium_id = wanted
                                   and step_id = coalesce(prepare_result, $3) offset 0) found
             cross join lateral (select array_remove(array_agg(sha256), null) as sha256, array_agg(name) as names
                                 from uploads where album_id = $1 and medium_id = wanted and not motion) files
             order by place",
        );
        Ok(unwrap_json(rows.bind(media).bind(unpublished).fetch_all(&mut *self.tx).await?))
    }

    /// Gives a digest of its pixels to each of `media` that was published without one.
    pub async fn digest_pixels(&mut self, media: &[Uuid]) -> Result<()> {
        let lacking =
            self.scalar("select id from media where album_id = $1 and id = any($2) and pixels is null");
        let lacking: Vec<Uuid> = lacking.bind(media).fetch_all(&mut *self.tx).await?;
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
            let save = self.query(
                "update media set pixels = digest from unnest($2, $3) as given (id, digest)
                 where album_id = $1 and media.id = given.id",
            );
            save.bind(ids).bind(digests).execute(&mut *self.tx).await?;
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
