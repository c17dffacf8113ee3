//! Browsers that are signed in. A cookie holds a secret of its own, never a key.

use std::time::Duration;

use mekiki_domain::access::AlbumKey;
use mekiki_domain::ids::{KeyId, sha256_hex};
use sqlx::{query, query_as};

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
        query! {
            "with expired as (delete from sessions where expires_at < now())
             insert into sessions (secret_sha256, key_id, admin_key_sha256, expires_at)
             values ($1, $2, $3, now() + make_interval(secs => $4))",
            sha256_hex(&secret), key.map(|key| key.0), key.is_none().then(|| sha256_hex(admin_key)),
            lifetime.as_secs_f64()
        }
        .execute(&self.pool)
        .await?;
        Ok(secret)
    }

    pub async fn session(&self, secret: &str, admin_key: &str) -> Result<Option<SessionHolder>> {
        let (secret, admin_key) = (sha256_hex(secret), sha256_hex(admin_key));
        let key = query_as! {
            AlbumKey,
            "select id, album_id, name, access, originals, created_at from album_keys
             where id = (select key_id from sessions where secret_sha256 = $1 and expires_at > now())",
            secret
        };
        if let Some(key) = key.fetch_optional(&self.pool).await? {
            return Ok(Some(SessionHolder::Album(key)));
        }
        let admin = query! {
            "select from sessions where secret_sha256 = $1 and expires_at > now() and admin_key_sha256 = $2",
            secret, admin_key
        };
        Ok(admin.fetch_optional(&self.pool).await?.map(|_| SessionHolder::Admin))
    }

    pub async fn end_session(&self, secret: &str) -> Result<()> {
        query!("delete from sessions where secret_sha256 = $1", sha256_hex(secret))
            .execute(&self.pool)
            .await?;
        Ok(())
    }
}
