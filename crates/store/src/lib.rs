//! Postgres, which owns what is true, and the object store, which holds the bytes.
//!
//! Every change that an album's readers see takes that album's lock first (`LockedAlbum`), and writes its
//! events in the same transaction.
//!
//! Queries are checked when this crate is compiled, against what `./dev queries` has saved in `.sqlx`. A column named
//! `"x!"` is never null, `"x?"` may be, and `"x: T"` has that Rust type. `schema.sql` shows the tables.

mod admission;
mod albums;
mod bursts;
mod chores;
mod cleaning;
mod corrections;
mod dating;
mod deletion;
mod embeddings;
mod events;
mod export;
mod failures;
mod files;
mod folders;
mod identity;
mod intake;
mod jobs;
mod keepsakes;
mod keys;
pub mod layout;
mod lock;
mod marks;
mod meter;
mod notes;
pub mod objects;
mod people;
mod pipelines;
mod playback;
mod portraits;
mod publishing;
mod records;
mod repair;
mod results;
mod rollouts;
mod rollups;
mod schema;
mod search;
mod sessions;
mod tasks;
mod trace;
mod undo;
mod variant;
mod waiting;
mod webhooks;
mod workers;

use std::sync::Arc;
use std::time::Duration;

use mekiki_domain::ids::ActionId;
use mekiki_domain::keepsake::Refusal;
use mekiki_domain::record::Page;
use mekiki_domain::rollout;
pub use sqlx::PgPool;
use sqlx::postgres::{PgArguments, PgConnectOptions, PgPoolOptions, PgRow};
use sqlx::query::QueryAs;
use sqlx::types::Json;
use sqlx::{Connection, FromRow, Postgres, query};

pub use crate::admission::{Admission, NewUpload};
pub use crate::albums::{AlbumChanges, NewAlbum};
pub use crate::corrections::Corrections;
pub use crate::files::MediumFiles;
pub use crate::identity::Identity;
pub use crate::intake::Received;
pub use crate::jobs::{JobFacts, Original};
pub use crate::keepsakes::Searched;
pub use crate::marks::Marks;
use crate::meter::{POSTGRES, count_error, timed};
use crate::objects::{ObjectError, Objects};
pub use crate::people::{PersonChanges, Reviewable, Snapshot};
pub use crate::publishing::{Publication, Published};
pub use crate::results::{JobProgress, NewResult, Results};
pub use crate::rollouts::NewBackfill;
pub use crate::schema::{check_versions, migrate, schema_is_current, start_with};
pub use crate::search::SearchCursor;
pub use crate::sessions::SessionHolder;
pub use crate::trace::Traced;
use crate::variant::{Variant, variant_name};
pub use crate::webhooks::Delivery;
pub use crate::workers::{LiveWorkers, WORKER_BEAT, WorkerId};

#[derive(Clone)]
pub struct Store {
    pool: PgPool,
    turns: Arc<lock::Turns>,
    pub objects: Objects,
    /// See [`Store::as_part_of`].
    action: Option<ActionId>,
}

#[derive(Debug, thiserror::Error)]
pub enum StoreError {
    #[error("not found")]
    NotFound,
    #[error("{0}")]
    Conflict(&'static str),
    #[error("{0}")]
    Unsupported(String),
    #[error("no pipeline of this name is registered")]
    UnknownPipeline,
    #[error("the pipeline is of a later release: {0}")]
    LaterPipeline(String),
    #[error("the feed no longer reaches back to this cursor")]
    CursorExpired,
    #[error(transparent)]
    Keepsake(#[from] Refusal),
    #[error(transparent)]
    Rollout(#[from] rollout::Refusal),
    #[error("Postgres: {0}")]
    Database(#[source] sqlx::Error),
    #[error(transparent)]
    Objects(#[from] ObjectError),
    #[error("the album's time zone: {0}")]
    Zone(#[from] jiff::Error),
}

pub type Result<T, E = StoreError> = std::result::Result<T, E>;

/// A pool that connects when first used.
pub fn connect(url: &str, connections: u32) -> Result<PgPool> {
    let options: PgConnectOptions = url.parse()?;
    Ok(PgPoolOptions::new()
        .max_connections(connections)
        .acquire_timeout(Duration::from_secs(10))
        // A connection that was in use a moment ago is not worth a round trip to test.
        .test_before_acquire(false)
        .before_acquire(|connection, since| {
            Box::pin(
                async move { Ok(since.idle_for < Duration::from_secs(1) || connection.ping().await.is_ok()) },
            )
        })
        // PgBouncer refuses that parameter, and Postgres prints floats exactly without it.
        .connect_lazy_with(options.application_name("mekiki").extra_float_digits(None)))
}

impl Store {
    pub fn new(pool: PgPool, objects: Objects) -> Self {
        Self { pool, turns: Arc::default(), objects, action: None }
    }

    pub async fn close(&self) {
        self.pool.close().await;
    }

    /// Plans a query for its own values. A transaction keeps its two round trips on one connection of a pooler.
    pub(crate) async fn planned_each_time<T>(
        &self,
        query: QueryAs<'_, Postgres, T, PgArguments>,
    ) -> Result<Vec<T>>
    where
        T: for<'r> FromRow<'r, PgRow> + Send + Unpin,
    {
        let mut tx = self.pool.begin().await?;
        #[expect(clippy::disallowed_methods, reason = "it is in a transaction")]
        let rows = query.persistent(false).fetch_all(&mut *tx).await?;
        tx.commit().await?;
        Ok(rows)
    }

    pub async fn ping(&self) -> Result<()> {
        timed(POSTGRES, query!("select").execute(&self.pool)).await?;
        Ok(())
    }
}

impl From<sqlx::Error> for StoreError {
    fn from(error: sqlx::Error) -> Self {
        count_error(POSTGRES);
        Self::Database(error)
    }
}

/// Classes of SQLSTATE: bad data, and a value past one of Postgres's limits.
const BAD_VALUES: [&str; 2] = ["22", "54"];
/// Too many rows, a constraint, a trigger's or a view's refusal, an exception in a function, and corrupt data.
const REFUSED_ROWS: [&str; 6] = ["21", "23", "27", "44", "P0", "XX"];

impl StoreError {
    /// Whether Postgres gave no answer at all, as against a refusal such as a wrong password.
    pub fn is_unreachable(&self) -> bool {
        match self {
            // PgBouncer answers in its place, with the same code as for every other refusal.
            Self::Database(sqlx::Error::Database(error)) => error.message().contains("server_login_retry"),
            error => matches!(error, Self::Database(sqlx::Error::Io(_) | sqlx::Error::PoolTimedOut)),
        }
    }

    /// Whether the same call may succeed later, as against being wrong in itself.
    pub fn is_outage(&self) -> bool {
        match self {
            Self::Database(sqlx::Error::Database(_)) => {
                !self.is_bad_value() && !self.is_of_class(&REFUSED_ROWS)
            }
            Self::Database(error) => !matches!(
                error,
                sqlx::Error::ColumnDecode { .. }
                    | sqlx::Error::Decode(_)
                    | sqlx::Error::Encode(_)
                    | sqlx::Error::RowNotFound
            ),
            Self::Objects(error) => error.is_outage(),
            Self::NotFound
            | Self::UnknownPipeline
            | Self::LaterPipeline(_)
            | Self::Unsupported(_)
            | Self::Conflict(_)
            | Self::CursorExpired
            | Self::Keepsake(_)
            | Self::Rollout(_)
            | Self::Zone(_) => false,
        }
    }

    /// Whether a value itself cannot be stored or read back.
    pub fn is_bad_value(&self) -> bool {
        self.is_of_class(&BAD_VALUES) || matches!(self, Self::Database(sqlx::Error::ColumnDecode { .. }))
    }

    fn is_of_class(&self, classes: &[&str]) -> bool {
        let Self::Database(sqlx::Error::Database(error)) = self else { return false };
        error.code().is_some_and(|code| classes.iter().any(|class| code.starts_with(class)))
    }
}

/// Which page of a list is wanted.
#[derive(Clone, Copy, Debug)]
pub struct Paging {
    pub after: i64,
    pub limit: i64,
}

impl Paging {
    fn page<T>(self, rows: Vec<(i64, T)>) -> Page<T> {
        let full = rows.len() as i64 == self.limit;
        let next = rows.last().filter(|_| full).map(|(position, _)| position.to_string());
        Page { items: rows.into_iter().map(|(_, item)| item).collect(), next }
    }
}

fn found<T>(outcome: Result<T>) -> Result<Option<T>> {
    match outcome {
        Err(StoreError::NotFound) => Ok(None),
        outcome => outcome.map(Some),
    }
}

fn unwrap_json<T>(rows: Vec<Json<T>>) -> Vec<T> {
    rows.into_iter().map(|row| row.0).collect()
}
