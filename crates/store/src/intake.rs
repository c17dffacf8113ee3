//! Writing an original so that a broken-off upload can be told from an acknowledged one.
//!
//! A marker object goes first and is removed before the caller is answered. Only originals that
//! still have a marker are ever swept. The markers live in the object store, so a database restored
//! from an older backup cannot make an acknowledged original look abandoned.

use std::io;

use bytes::Bytes;
use futures::Stream;
use mekiki_domain::ids::{AlbumId, UploadId};
use mekiki_domain::upload::Place;
use sqlx::{query, query_scalar};
use uuid::Uuid;

use crate::{Result, Store, layout};

/// Bytes that are durable but may have no row yet. Hand them to [`Store::settle`] after admission.
pub struct Received {
    album: AlbumId,
    object: Uuid,
    pub size: u64,
    pub sha256: Option<String>,
}

impl Received {
    pub fn place(&self) -> Place {
        Place::Store { key: layout::original(self.album, self.object) }
    }
}

impl Store {
    pub async fn receive(
        &self,
        album: AlbumId,
        body: impl Stream<Item = io::Result<Bytes>> + Send,
    ) -> Result<Received> {
        self.objects.check_room()?;
        let object = self.mark(album).await?;
        match self.objects.put_stream(&layout::original(album, object), body).await {
            Ok((size, sha256)) => Ok(Received { album, object, size, sha256: Some(sha256) }),
            Err(error) => {
                // The sweep does this later if it fails now.
                self.settle_object(album, object, None).await.ok();
                Err(error.into())
            }
        }
    }

    /// Held while a presigned upload is completed, so that repeats of the call copy nothing again.
    pub async fn turn_for(&self, upload: UploadId) -> impl Sized + Send + use<> {
        self.turns.wait_for(upload.0).await
    }

    /// Copies what a client wrote, since its presigned address lets it write there again.
    pub async fn receive_presigned(&self, album: AlbumId, upload: UploadId) -> Result<Received> {
        let source = layout::presigned(album, upload);
        let size = self.objects.size(&source).await?;
        let object = self.mark(album).await?;
        self.objects.s3()?.copy(&source, &layout::original(album, object)).await?;
        Ok(Received { album, object, size, sha256: None })
    }

    /// Keeps the bytes if an upload names them, and removes them if none does.
    pub async fn settle(&self, received: Received, upload: UploadId) -> Result<()> {
        let Received { album, object, sha256, .. } = received;
        let own = query! {
            "select from uploads where album_id = $1 and id = $2 and place ->> 'key' = $3",
            album.0, upload.0, layout::original(album, object)
        };
        match own.fetch_optional(&self.pool).await? {
            Some(_) => Ok(self.objects.delete(&layout::marker(album, object)).await?),
            None => self.settle_object(album, object, sha256.as_deref()).await,
        }
    }

    /// Without the digest, this reads all of the album's uploads.
    pub(crate) async fn settle_object(
        &self,
        album: AlbumId,
        object: Uuid,
        sha256: Option<&str>,
    ) -> Result<()> {
        let key = layout::original(album, object);
        let named = query_scalar! {
            r#"select exists (select from (select place from uploads where album_id = $1 and hashtext(sha256) = hashtext($3) and sha256 = $3
                                           union all select place from uploads where album_id = $1 and $3 is null) copies
                              where place ->> 'in' = 'store' and place ->> 'key' = $2) as "named!""#,
            album.0, key, sha256
        };
        if !named.fetch_one(&self.pool).await? {
            self.objects.delete(&key).await?;
        }
        Ok(self.objects.delete(&layout::marker(album, object)).await?)
    }

    async fn mark(&self, album: AlbumId) -> Result<Uuid> {
        let object = Uuid::new_v4();
        self.objects.put(&layout::marker(album, object), Bytes::new()).await?;
        Ok(object)
    }
}
