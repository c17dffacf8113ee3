//! Migrations.

use sqlx::PgPool;
use sqlx::migrate::Migrator;

use crate::Result;

static MIGRATOR: Migrator = sqlx::migrate!();

/// Applies what is missing, under an advisory lock, so that several callers may race.
pub async fn migrate(pool: &PgPool) -> Result<()> {
    Ok(MIGRATOR.run(pool).await.map_err(sqlx::Error::from)?)
}

/// A newer schema counts as current: old processes serve on while a release is rolled out.
pub async fn schema_is_current(pool: &PgPool) -> Result<bool> {
    let begun: bool =
        sqlx::query_scalar("select to_regclass('_sqlx_migrations') is not null").fetch_one(pool).await?;
    if !begun {
        return Ok(false);
    }
    let applied: Option<i64> =
        sqlx::query_scalar("select max(version) from _sqlx_migrations where success").fetch_one(pool).await?;
    Ok(applied >= MIGRATOR.iter().map(|migration| migration.version).max())
}
