//! Browsers that are signed in. A cookie holds a secret of its own, never a key.

use std::time::Duration;

use mekiki_domain::access::AlbumKey;
use mekiki_domain::ids::{KeyId, sha256_hex};
use sqlx::types::Json;

use crate::{Result, Store};

pub enum SessionHolder {
    Admin,
    Album(AlbumKey),
}

impl Store {
    /// Returns the cookie's secret. The session lasts no longer than `key`, or else `admin_key`.
    pub async fn begin_session(
        &self,
        key: Option<KeyId>,
        admin_key: &str,
        lifetime: Duration,
    ) -> Result<String> {
        let secret = Self::new_secret();
        sqlx::query(
            "with expired as (delete from sessions where expires_at < now())
             insert into sessions (secret_sha256, key_id, admin_key_sha256, expires_at)
             values ($1, $2, $3, now() + make_interval(secs => $4))",
        )
        .bind(sha256_hex(&secret))
        .bind(key.map(|key| key.0))
        .bind(key.is_none().then(|| sha256_hex(admin_key)))
        .bind(lifetime.as_secs_f64())
        .execute(&self.pool)
        .await?;
        Ok(secret)
    }

    pub async fn session(&self, secret: &str, admin_key: &str) -> Result<Option<SessionHolder>> {
        let found: Option<Option<Json<AlbumKey>>> = sqlx::query_scalar(
            "select (select to_jsonb(album_keys) from album_keys where id = key_id) from sessions
             where secret_sha256 = $1 and expires_at > now() and (key_id is not null or admin_key_sha256 = $2)",
        )
        .bind(sha256_hex(secret))
        .bind(sha256_hex(admin_key))
        .fetch_optional(&self.pool)
        .await?;
        Ok(found.map(|key| key.map_or(SessionHolder::Admin, |key| SessionHolder::Album(key.0))))
    }

    pub async fn end_session(&self, secret: &str) -> Result<()> {
        sqlx::query("delete from sessions where secret_sha256 = $1")
            .bind(sha256_hex(secret))
            .execute(&self.pool)
            .await?;
        Ok(())
    }
}
