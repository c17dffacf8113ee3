//! The state of the rollout, and its log.

mod backfills;
mod comparing;
mod earlier_ids;
mod pruning;
mod shadows;
mod verdicts;

use std::collections::HashMap;

use jiff::Timestamp;
use mekiki_domain::album::label;
use mekiki_domain::ids::{AlbumId, MediumId};
use mekiki_domain::record::Page;
use mekiki_domain::rollout::{LogEntry, PipelineState, Rollout, RolloutChange, percent};
use sqlx::types::Json;
use sqlx::{PgConnection, query, query_scalar};
use uuid::Uuid;

pub use self::backfills::NewBackfill;
pub(crate) use self::backfills::insert_backfill;
pub(crate) use self::shadows::Purpose;
use crate::lock::LockedAlbum;
use crate::{Paging, Result, Store, StoreError};

/// An advisory lock that publishers share and a change of stage takes alone, so that nothing of a
/// pipeline commits after its rollback has.
const STAGE_LOCK: i64 = 0x6d65_6b69_6b69;
/// A rollback mostly republishes stored results, which costs no model.
const ROLLBACK_RATE: f64 = 200.0;

/// The rollout, as it bears on one album.
pub(crate) struct Policy {
    pub rollout: Rollout,
    album: AlbumId,
    is_scratch: bool,
    pub last_published: Option<String>,
    states: HashMap<String, PipelineState>,
}

impl Policy {
    pub fn choose<'a>(&'a self, wanted: Option<&'a str>) -> &'a str {
        let by_rollout =
            || self.rollout.choose(self.album, self.last_published.as_deref(), wanted, &self.states);
        wanted.filter(|_| self.is_scratch).unwrap_or_else(by_rollout)
    }

    pub fn shadow_for(&self, medium: MediumId, published: &str) -> Option<&str> {
        self.rollout.shadow_for(medium, published).filter(|_| !self.is_scratch)
    }
}

impl Store {
    pub async fn rollout(&self) -> Result<Rollout> {
        let Json(rollout) = query_scalar!("select state from rollout").fetch_one(&self.pool).await?;
        Ok(rollout)
    }

    /// Albums are stored by id and shown by name, so that a name goes with its album.
    pub async fn rollout_log(&self, paging: Paging) -> Result<Page<LogEntry>> {
        let rows = query! {
            r#"select id, at, by, what,
                      array(select (albums.id, name, external_id) from regexp_matches(what, '[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}', 'g') found
                            join albums on albums.id = found[1]::uuid) as "albums!: Vec<(Uuid, String, Option<String>)>"
               from rollout_log where id > $1 order by id limit $2"#,
            paging.after, paging.limit
        };
        let entries = rows.map(|row| {
            let what = row.albums.iter().fold(row.what, |what, (id, name, external_id)| {
                what.replace(&id.to_string(), label(AlbumId(*id), name, external_id.as_deref()))
            });
            (row.id, LogEntry { at: row.at.into(), by: row.by, what })
        });
        Ok(paging.page(entries.fetch_all(&self.pool).await?))
    }

    /// `only_from` is for a change that mekiki makes itself. Nothing happens if someone has changed the rollout since it was read.
    pub async fn advance_rollout(
        &self,
        stage: &RolloutChange,
        by: &str,
        only_from: Option<&Rollout>,
    ) -> Result<Rollout> {
        let sample = match *stage {
            RolloutChange::Shadow { sample: size @ 1.., .. } => self.draw_sample(size).await?,
            _ => Vec::new(),
        };
        let mut tx = self.begin().await?;
        query!("select from pg_advisory_xact_lock($1)", STAGE_LOCK).execute(&mut *tx).await?;
        let Json(mut rollout) = query_scalar!("select state from rollout").fetch_one(&mut *tx).await?;
        if only_from.is_some_and(|expected| *expected != rollout) {
            return Ok(rollout);
        }
        rollout.advance(stage, Timestamp::now())?;
        rollout.withdrawn.iter_mut().for_each(|withdrawal| withdrawal.automatic = only_from.is_some());
        let withdrawn = rollout.withdrawn.as_ref().map(|withdrawal| withdrawal.pipeline.clone());
        if let Some(pipeline) = stage.pipeline().filter(|_| withdrawn.is_none()) {
            reinstate(&mut tx, pipeline).await?;
        }
        query!("update rollout set state = $1", Json(&rollout) as _).execute(&mut *tx).await?;
        let what = match stage {
            RolloutChange::Shadow { pipeline, share, .. } => {
                format!(
                    "shadow {pipeline} on {} of uploads and {} stored media",
                    percent(*share),
                    sample.len()
                )
            }
            RolloutChange::Canary { pipeline, share, albums, .. } => {
                let named = String::from_iter(albums.iter().map(|album| format!(", {album}")));
                format!("canary {pipeline} in {} of albums{named}", percent(*share))
            }
            RolloutChange::Promote { pipeline, .. } => format!("promote {pipeline}"),
            RolloutChange::RollBack { .. } => {
                format!("roll back {} to {}", withdrawn.as_deref().unwrap_or_default(), rollout.stable)
            }
        };
        log(&mut tx, by, &what).await?;
        if let Some(withdrawn) = &withdrawn {
            query! {
                "with stopped as (update tasks set state = 'cancelled' where pipeline = $1 and state in ('running', 'paused'))
                 update pipelines set withdrawn = true where name = $1",
                withdrawn
            }
            .execute(&mut *tx)
            .await?;
            let back = NewBackfill {
                pipeline: rollout.stable.clone(),
                album: None,
                rate: ROLLBACK_RATE,
                latest_revision: 0,
            };
            insert_backfill(&mut tx, &back, Some(withdrawn)).await?;
        }
        tx.commit().await?;
        match (stage, withdrawn) {
            (RolloutChange::Shadow { pipeline, sample: 1.., .. }, _) => {
                self.shadow_sample(&sample, [&rollout.stable, pipeline]).await?
            }
            (_, Some(withdrawn)) => self.release_unfinished(&withdrawn, &rollout.stable).await?,
            _ => {}
        }
        Ok(rollout)
    }

    /// Uploads that wait for a withdrawn pipeline need not wait for their turn in the backfill too.
    async fn release_unfinished(&self, withdrawn: &str, stable: &str) -> Result<()> {
        query! {
            "with dropped as (update shadows set state = 'dropped', due_at = null where pipeline = $1 and due_at is not null)
             update media set pipeline = $2, generation = generation + 1, state = 'pending', failures = 0, error = null,
                              queued_at = now(), due_at = now()
             where (album_id, id) in (select album_id, id from media where pipeline = $1 and due_at is not null
                                      for no key update skip locked)",
            withdrawn, stable
        }
        .execute(&self.pool)
        .await?;
        Ok(())
    }
}

impl LockedAlbum {
    /// Holds until this transaction ends.
    pub async fn policy(&mut self) -> Result<Policy> {
        // A statement of its own, so that the next one sees what a rollback committed meanwhile.
        query!("select from pg_advisory_xact_lock_shared($1)", STAGE_LOCK).execute(&mut *self.tx).await?;
        let read = query! {
            r#"select state, (select pipeline from albums where id = $1),
                      array(select (name, embedder, withdrawn) from pipelines) as "states!: Vec<(String, String, bool)>"
               from rollout"#,
            self.id
        };
        let row = read.fetch_one(&mut *self.tx).await?;
        let states = row
            .states
            .into_iter()
            .map(|(name, embedder, withdrawn)| (name, PipelineState { embedder, withdrawn }))
            .collect();
        Ok(Policy {
            rollout: row.state.0,
            album: self.album.id,
            is_scratch: self.album.scratch,
            last_published: row.pipeline,
            states,
        })
    }

    /// From here on, the album compares only this pipeline's kind of face embedding.
    pub async fn adopt(&mut self, pipeline: &str) -> Result<()> {
        let groups_otherwise: bool = query_scalar! {
            r#"update albums set pipeline = $2 from albums before where albums.id = $1 and before.id = $1
               returning (select count(distinct definition #> '{faces,grouping}') > 1 from pipelines
                          where name in ($2, before.pipeline)) as "otherwise!""#,
            self.id, pipeline
        }
        .fetch_one(&mut *self.tx)
        .await?;
        if groups_otherwise { self.people_changed().await } else { Ok(()) }
    }
}

/// An operator who asks for a pipeline by name wants it, even after a rollback.
pub(crate) async fn reinstate(connection: &mut PgConnection, pipeline: &str) -> Result<()> {
    let found = query! {
        "with stopped as (update tasks set state = 'cancelled' where from_pipeline = $1 and state in ('running', 'paused'))
         update pipelines set withdrawn = false where name = $1 returning name",
        pipeline
    };
    let found = found.fetch_optional(connection).await?;
    found.map(drop).ok_or(StoreError::UnknownPipeline)
}

pub(crate) async fn log(connection: &mut PgConnection, by: &str, what: &str) -> Result<()> {
    query!("insert into rollout_log (by, what) values ($1, $2)", by, what).execute(connection).await?;
    Ok(())
}
