//! Keys limited to one album, or to the steps of one task queue.

use mekiki_domain::access::{Access, AlbumKey, StepKey};
use mekiki_domain::ids::{AlbumId, KeyId, sha256_hex};
use sqlx::{query, query_as, query_scalar};

use crate::{Result, Store, StoreError, variant_name};

impl Store {
    /// 256 random bits, so a plain hash is enough to store it.
    pub fn new_secret() -> String {
        format!("mk_{}", hex::encode(rand::random::<[u8; 32]>()))
    }

    /// The key, and its secret, which cannot be shown again.
    pub async fn create_key(
        &self,
        album: AlbumId,
        access: Access,
        originals: bool,
        name: Option<&str>,
    ) -> Result<(AlbumKey, String)> {
        let secret = Self::new_secret();
        let key = query_as! {
            AlbumKey,
            "insert into album_keys (id, album_id, secret_sha256, access, name, originals)
             select $1, id, $3, $4, $5, $6 from albums where id = $2 for key share
             returning id, album_id, name, access, originals, created_at",
            KeyId::random().0, album.0, sha256_hex(&secret), variant_name(access), name,
            originals || access == Access::Write
        };
        Ok((key.fetch_optional(&self.pool).await?.ok_or(StoreError::NotFound)?, secret))
    }

    pub async fn key_with_secret(&self, secret: &str) -> Result<Option<AlbumKey>> {
        let key = query_as! {
            AlbumKey,
            "select id, album_id, name, access, originals, created_at from album_keys where secret_sha256 = $1",
            sha256_hex(secret)
        };
        Ok(key.fetch_optional(&self.pool).await?)
    }

    pub async fn keys(&self, album: AlbumId) -> Result<Vec<AlbumKey>> {
        let keys = query_as! {
            AlbumKey,
            "select id, album_id, name, access, originals, created_at from album_keys where album_id = $1 order by created_at",
            album.0
        };
        Ok(keys.fetch_all(&self.pool).await?)
    }

    pub async fn change_key(&self, album: AlbumId, key: KeyId, name: Option<&str>) -> Result<AlbumKey> {
        let change = query_as! {
            AlbumKey,
            "update album_keys set name = coalesce($3, name) where album_id = $1 and id = $2
             returning id, album_id, name, access, originals, created_at",
            album.0, key.0, name
        };
        change.fetch_optional(&self.pool).await?.ok_or(StoreError::NotFound)
    }

    pub async fn revoke_key(&self, album: AlbumId, key: KeyId) -> Result<()> {
        let revoked =
            query!("delete from album_keys where album_id = $1 and id = $2 returning id", album.0, key.0)
                .fetch_optional(&self.pool)
                .await?;
        revoked.map(drop).ok_or(StoreError::NotFound)
    }

    /// As [`Store::create_key`].
    pub async fn create_step_key(&self, queue: &str) -> Result<(StepKey, String)> {
        let secret = Self::new_secret();
        let insert = query_as! {
            StepKey,
            "insert into step_keys (id, queue, secret_sha256) values ($1, $2, $3) returning id, queue, created_at",
            KeyId::random().0, queue, sha256_hex(&secret)
        };
        Ok((insert.fetch_one(&self.pool).await?, secret))
    }

    pub async fn queue_of_step_key(&self, secret: &str) -> Result<Option<String>> {
        let queue = query_scalar!("select queue from step_keys where secret_sha256 = $1", sha256_hex(secret));
        Ok(queue.fetch_optional(&self.pool).await?)
    }

    pub async fn step_keys(&self) -> Result<Vec<StepKey>> {
        let keys = query_as!(StepKey, "select id, queue, created_at from step_keys order by created_at");
        Ok(keys.fetch_all(&self.pool).await?)
    }

    pub async fn revoke_step_key(&self, key: KeyId) -> Result<()> {
        let revoke = query!("delete from step_keys where id = $1 returning id", key.0);
        revoke.fetch_optional(&self.pool).await?.map(drop).ok_or(StoreError::NotFound)
    }
}
