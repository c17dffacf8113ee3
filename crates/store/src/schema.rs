//! Migrations.

use jiff::Timestamp;
use sqlx::{ConnectOptions, Connection, PgPool, query, query_scalar};

use crate::notes::fill_in_words;
use crate::{Result, Store, StoreError};

/// Migration 0007 has hexadecimal numbers.
const OLDEST_POSTGRES: [u32; 1] = [16];
/// For `halfvec`, and distances between bits.
const OLDEST_PGVECTOR: [u32; 2] = [0, 7];

/// Applies what is missing, under an advisory lock, so that several callers may race.
pub async fn migrate(pool: &PgPool) -> Result<()> {
    // The warning about a slow statement would print a whole migration.
    let options = pool.connect_options().as_ref().clone().disable_statement_logging();
    let mut connection = options.connect().await?;
    let versions = query! {
        r#"select current_setting('server_version') as "postgres!",
                  (select coalesce(installed_version, default_version) from pg_available_extensions where name = 'vector') as pgvector"#
    };
    let versions = versions.fetch_one(&mut connection).await?;
    check_versions(&versions.postgres, versions.pgvector.as_deref()).map_err(StoreError::Unsupported)?;
    // A release that is rolled back finds migrations that it does not know.
    sqlx::migrate!().set_ignore_missing(true).run(&mut connection).await.map_err(sqlx::Error::from)?;
    fill_in_words(&mut connection).await?;
    Ok(connection.close().await?)
}

/// Before any migration, so that a server which is too old is left as it was.
pub fn check_versions(postgres: &str, pgvector: Option<&str>) -> Result<(), String> {
    let numbers = |version: &str| {
        Vec::from_iter(
            version.split(|c: char| !c.is_ascii_digit()).map_while(|part| part.parse::<u32>().ok()),
        )
    };
    if numbers(postgres)[..] >= OLDEST_POSTGRES[..]
        && pgvector.is_some_and(|version| numbers(version)[..] >= OLDEST_PGVECTOR[..])
    {
        return Ok(());
    }
    let ([oldest], [major, minor]) = (OLDEST_POSTGRES, OLDEST_PGVECTOR);
    Err(format!(
        "mekiki needs Postgres {oldest} and pgvector {major}.{minor} or later, and this is Postgres {postgres} with {}; \
         nothing was changed",
        pgvector.map_or("no pgvector".to_owned(), |version| format!("pgvector {version}"))
    ))
}

/// Makes a pipeline the stable one, but only in a database that has never been used.
pub async fn start_with(pool: &PgPool, pipeline: &str) -> Result<()> {
    let choose = query! {
        "update rollout set state = jsonb_build_object('stable', $1::text)
         where not exists (select from pipelines) and not exists (select from media)",
        pipeline
    };
    choose.execute(pool).await?;
    Ok(())
}

/// A newer schema counts as current, so that old processes serve on where a migration allows it.
pub async fn schema_is_current(pool: &PgPool) -> Result<bool> {
    let begun: bool = query_scalar!(r#"select to_regclass('_sqlx_migrations') is not null as "begun!""#)
        .fetch_one(pool)
        .await?;
    if !begun {
        return Ok(false);
    }
    let applied: Option<i64> =
        query_scalar!("select max(version) from _sqlx_migrations where success").fetch_one(pool).await?;
    Ok(applied >= sqlx::migrate!().iter().map(|migration| migration.version).max())
}

impl Store {
    pub async fn migrated_at(&self) -> Result<Timestamp> {
        let at = query_scalar!(r#"select max(installed_on) as "at!" from _sqlx_migrations"#);
        Ok(at.fetch_one(&self.pool).await?.into())
    }
}
