//! Finding a medium by any id, and what Postgres knows of its latest run.

use std::collections::BTreeMap;

use mekiki_domain::event::Event;
use mekiki_domain::ids::AlbumId;
use mekiki_domain::record::UploadIds;
use mekiki_domain::trace::Trace;
use sqlx::query;
use uuid::Uuid;

use crate::events::query_events;
use crate::{Result, Store};

/// An external id is unique only within its album.
const MOST_MATCHES: i64 = 20;
/// Every key begins with the album, so without one this asks each album. A plan that is cached could not skip that.
const BEGIN: &str = "begin read only; set local statement_timeout = '10s'; set local plan_cache_mode = force_custom_plan; set local jit = off";

pub struct Traced {
    /// Without its workflow and steps.
    pub trace: Trace,
    /// How long each step took that has a result.
    pub milliseconds: BTreeMap<String, f32>,
}

impl Store {
    /// The media that have `id` as their own, an alias's or an upload's, or that have an upload with `external_id`.
    pub async fn trace(
        &self,
        album: Option<AlbumId>,
        id: Option<Uuid>,
        external_id: &str,
    ) -> Result<Vec<Traced>> {
        let mut tx = self.pool.begin_with(BEGIN).await?;
        let rows = query! {
            r#"select album_id, external_id, paused, media.id, state, error, media.pipeline, generation, failures, queued_at,
                      case when state = 'failed' then due_at end as retry_at,
                      ids as "uploads!: Vec<(Uuid, Option<String>)>", first as "uploaded_at!",
                      (select published_at from publications where album_id = albums.id and medium_id = media.id),
                      array(select (step, milliseconds)
                            from step_results join pipelines on pipelines.name = media.pipeline and versions ->> step = version
                            where album_id = albums.id and medium_id = media.id and not redo) as "milliseconds!: Vec<(String, f32)>"
               from albums,
                    lateral (select id from media where album_id = albums.id and id = $2
                             union select medium_id from aliases where album_id = albums.id and id = $2
                             union select medium_id from uploads where album_id = albums.id and id = $2
                             union select medium_id from uploads where album_id = albums.id and external_id = $3) found,
                    lateral (select * from media where album_id = albums.id and id = found.id limit 1) media,
                    lateral (select array_agg((id, external_id) order by motion, created_at) as ids, min(created_at) as first
                             from uploads where album_id = albums.id and medium_id = media.id) uploads
               where $1::uuid is null or albums.id = $1 limit $4"#,
            album.map(|album| album.0), id, external_id, MOST_MATCHES
        };
        let traced = rows.map(|row| Traced {
            trace: Trace {
                album_id: row.album_id.into(),
                album_external_id: row.external_id,
                album_paused: row.paused,
                medium_id: row.id.into(),
                uploads: row
                    .uploads
                    .into_iter()
                    .map(|(id, external_id)| UploadIds { id: id.into(), external_id })
                    .collect(),
                uploaded_at: row.uploaded_at.into(),
                status: row.state.0,
                error: row.error.map(|error| error.0),
                pipeline: row.pipeline,
                generation: row.generation,
                failures: row.failures,
                queued_at: row.queued_at.into(),
                retry_at: row.retry_at.map(Into::into),
                analyzed_at: row.published_at.map(Into::into),
                workflow: Default::default(),
                steps: Vec::new(),
            },
            milliseconds: row.milliseconds.into_iter().collect(),
        });
        Ok(traced.fetch_all(&mut *tx).await?)
    }

    /// The latest deletion of such a medium that the feed still has.
    pub async fn deletion_of(
        &self,
        album: Option<AlbumId>,
        id: Option<Uuid>,
        external_id: &str,
    ) -> Result<Option<Event>> {
        let mut tx = self.pool.begin_with(BEGIN).await?;
        let find = query_events! {
            "select",
            "from events
             where type = 'deleted' and ($1::uuid is null or album_id = $1) and (medium_id = $2 or $3 = any(external_ids))
             order by position desc limit 1",
            album.map(|album| album.0), id, external_id
        };
        Ok(find.fetch_optional(&mut *tx).await?.map(|(_, event)| event))
    }
}
