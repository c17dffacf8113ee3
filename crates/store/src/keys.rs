//! Keys limited to one album, or to the steps of one task queue.

use mekiki_domain::access::{Access, AlbumKey, StepKey};
use mekiki_domain::ids::{AlbumId, KeyId, sha256_hex};
use sqlx::types::Json;

use crate::{Result, Store, StoreError, unwrap_json, variant_name};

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
        let key: Option<Json<AlbumKey>> = sqlx::query_scalar(
            "insert into album_keys (id, album_id, secret_sha256, access, name, originals)
             select $1, id, $3, $4, $5, $6 from albums where id = $2 for key share returning to_jsonb(album_keys)",
        )
        .bind(KeyId::random().0)
        .bind(album.0)
        .bind(sha256_hex(&secret))
        .bind(variant_name(access))
        .bind(name)
        .bind(originals || access == Access::Write)
        .fetch_optional(&self.pool)
        .await?;
        Ok((key.ok_or(StoreError::NotFound)?.0, secret))
    }

    pub async fn key_with_secret(&self, secret: &str) -> Result<Option<AlbumKey>> {
        let key: Option<Json<AlbumKey>> =
            sqlx::query_scalar("select to_jsonb(album_keys) from album_keys where secret_sha256 = $1")
                .bind(sha256_hex(secret))
                .fetch_optional(&self.pool)
                .await?;
        Ok(key.map(|key| key.0))
    }

    pub async fn keys(&self, album: AlbumId) -> Result<Vec<AlbumKey>> {
        let keys = sqlx::query_scalar(
            "select to_jsonb(album_keys) from album_keys where album_id = $1 order by created_at",
        )
        .bind(album.0)
        .fetch_all(&self.pool)
        .await?;
        Ok(unwrap_json(keys))
    }

    pub async fn change_key(&self, album: AlbumId, key: KeyId, name: Option<&str>) -> Result<AlbumKey> {
        let change = sqlx::query_scalar(
            "update album_keys set name = coalesce($3, name) where album_id = $1 and id = $2 returning to_jsonb(album_keys)",
        );
        let key: Option<Json<AlbumKey>> =
            change.bind(album.0).bind(key.0).bind(name).fetch_optional(&self.pool).await?;
        Ok(key.ok_or(StoreError::NotFound)?.0)
    }

    pub async fn revoke_key(&self, album: AlbumId, key: KeyId) -> Result<()> {
        let revoked = sqlx::query("delete from album_keys where album_id = $1 and id = $2 returning id")
            .bind(album.0)
            .bind(key.0)
            .fetch_optional(&self.pool)
            .await?;
        revoked.map(drop).ok_or(StoreError::NotFound)
    }

    /// As [`Store::create_key`].
    pub async fn create_step_key(&self, queue: &str) -> Result<(StepKey, String)> {
        let secret = Self::new_secret();
        let insert = sqlx::query_scalar(
            "insert into step_keys (id, queue, secret_sha256) values ($1, $2, $3) returning to_jsonb(step_keys)",
        );
        let Json(key) = insert
            .bind(KeyId::random().0)
            .bind(queue)
            .bind(sha256_hex(&secret))
            .fetch_one(&self.pool)
            .await?;
        Ok((key, secret))
    }

    pub async fn queue_of_step_key(&self, secret: &str) -> Result<Option<String>> {
        let queue = sqlx::query_scalar("select queue from step_keys where secret_sha256 = $1");
        Ok(queue.bind(sha256_hex(secret)).fetch_optional(&self.pool).await?)
    }

    pub async fn step_keys(&self) -> Result<Vec<StepKey>> {
        let keys = sqlx::query_scalar("select to_jsonb(step_keys) from step_keys order by created_at");
        Ok(unwrap_json(keys.fetch_all(&self.pool).await?))
    }

    pub async fn revoke_step_key(&self, key: KeyId) -> Result<()> {
        let revoke = sqlx::query("delete from step_keys where id = $1 returning id");
        revoke.bind(key.0).fetch_optional(&self.pool).await?.map(drop).ok_or(StoreError::NotFound)
    }
}
