//! The media that have waited longest, and what for.

use mekiki_domain::ids::TaskId;
use mekiki_domain::pipeline::PREPARE;
use mekiki_domain::trace::{PUBLISH, Waiting};
use sqlx::query;

use crate::{Result, Store};

const MOST_LISTED: i64 = 5;

impl Store {
    /// Of one task, or else of all albums that are not paused.
    pub(crate) async fn oldest_unfinished(&self, task: Option<TaskId>) -> Result<Vec<Waiting>> {
        let rows = query! {
            r#"with oldest as materialized (
                   (select own.* from unnest(array[false, true]) is_bulk, lateral (
                        select album_id, id, pipeline, queued_at from media
                        where state = 'pending' and bulk = is_bulk and album_id not in (select id from albums where paused)
                        order by queued_at limit $2) own where $1::uuid is null)
                   union all select album_id, id, pipeline, queued_at from media where task_id = $1 and state = 'pending'
                   order by queued_at limit $2)
               select album_id as "album_id!", id as "id!", pipeline as "pipeline!",
                      extract(epoch from now() - queued_at)::float8 as "seconds!",
                      array(select step from unnest(missing) step
                            where not coalesce(definition #> array[step, 'needs'] ?| missing, false) order by 1) as "steps!"
               from oldest left join pipelines on name = pipeline, lateral (
                   select array(select key from jsonb_each_text(coalesce(versions, jsonb_build_object($3::text, '')))
                                where not exists (select from step_results
                                                  where album_id = oldest.album_id and medium_id = oldest.id
                                                    and version = value and not redo)) as missing) due
               order by queued_at"#,
            task.map(|task| task.0), MOST_LISTED, PREPARE
        };
        let waiting = rows.map(|row| Waiting {
            album_id: row.album_id.into(),
            medium_id: row.id.into(),
            pipeline: row.pipeline,
            seconds: row.seconds,
            steps: match row.steps {
                steps if steps.is_empty() => vec![PUBLISH.to_owned()],
                steps if steps.iter().any(|step| step == PREPARE) => vec![PREPARE.to_owned()],
                steps => steps,
            },
        });
        Ok(waiting.fetch_all(&self.pool).await?)
    }
}
