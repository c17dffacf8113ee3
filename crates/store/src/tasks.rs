//! Backfills and imports. All their state is here, so a workflow that is lost costs nothing.

mod backfilling;
mod manifests;

use mekiki_domain::ids::TaskId;
use mekiki_domain::record::Page;
use mekiki_domain::task::{Task, TaskState};
use sqlx::{query, query_scalar};
use uuid::Uuid;

use crate::Variant;
use crate::rollouts::{NewBackfill, insert_backfill, log, reinstate};
use crate::{Paging, Result, Store, StoreError};

/// While its caller waits. The feedings count the rest.
const ALBUMS_COUNTED_AT_ONCE: i64 = 200;

impl Store {
    /// Ends any other backfill that would pull the same media elsewhere.
    pub async fn create_backfill(&self, new: &NewBackfill, by: &str) -> Result<Task> {
        let mut tx = self.begin().await?;
        reinstate(&mut tx, &new.pipeline).await?;
        query! {
            "update tasks set state = 'cancelled'
             where kind = 'backfill' and from_pipeline is null and state in ('running', 'paused')
               and (album_id = $1 or album_id is null or $1 is null)",
            new.album.map(|album| album.0)
        }
        .execute(&mut *tx)
        .await?;
        let id = insert_backfill(&mut tx, new, None).await?;
        log(&mut tx, by, &format!("backfill {id} to {}", new.pipeline)).await?;
        tx.commit().await?;
        self.count_more(id, new.latest_revision, ALBUMS_COUNTED_AT_ONCE).await?;
        self.task(id).await
    }

    pub async fn task(&self, id: TaskId) -> Result<Task> {
        self.tasks(Some(id), Paging { after: 0, limit: 1 }).await?.items.pop().ok_or(StoreError::NotFound)
    }

    pub async fn tasks(&self, only: Option<TaskId>, paging: Paging) -> Result<Page<Task>> {
        // A medium that waits for an unmounted folder counts as failed, or it would hold the task for ever.
        let rows = query! {
            r#"select position, id, kind, state, pipeline, from_pipeline, album_id, rate, total, started, skipped, created_at,
                      in_flight as "in_flight!", failed as "failed!"
               from tasks, lateral (
                   select count(*) filter (where error is null) as in_flight, count(error) as failed
                   from (select error from media where task_id = tasks.id and state <> 'analyzed'
                         union all select error from shadows where task_id = tasks.id and state in ('pending', 'failed')) open) counts
               where id = coalesce($1, id) and position > $2 order by position limit $3"#,
            only.map(|id| id.0), paging.after, paging.limit
        };
        let tasks = rows.map(|row| {
            let task = Task {
                id: row.id.into(),
                kind: row.kind.0,
                state: row.state.0,
                pipeline: row.pipeline,
                from_pipeline: row.from_pipeline,
                album_id: row.album_id.map(Into::into),
                rate: row.rate,
                total: row.total as u64,
                started: row.started as u64,
                in_flight: row.in_flight as u64,
                failed: row.failed as u64,
                skipped: row.skipped as u64,
                created_at: row.created_at.into(),
                oldest: Vec::new(),
            };
            (row.position, task)
        });
        let mut page = paging.page(tasks.fetch_all(&self.pool).await?);
        for task in page.items.iter_mut().filter(|task| task.in_flight + task.failed > 0) {
            task.oldest = self.oldest_unfinished(Some(task.id)).await?;
        }
        Ok(page)
    }

    pub async fn running_tasks(&self) -> Result<Vec<TaskId>> {
        let ids: Vec<Uuid> =
            query_scalar!("select id from tasks where state = 'running'").fetch_all(&self.pool).await?;
        Ok(ids.into_iter().map(TaskId).collect())
    }

    /// Media that are already with the workers finish.
    pub async fn change_task(
        &self,
        id: TaskId,
        state: Option<TaskState>,
        rate: Option<f64>,
        by: &str,
    ) -> Result<Task> {
        let mut tx = self.begin().await?;
        let changed: Option<String> = query_scalar! {
            r#"update tasks set state = coalesce($2, state), rate = coalesce($3, rate)
               where id = $1 and state in ('running', 'paused')
               returning format('%s %s is %s, at %s a second', kind, id, state, rate) as "what!""#,
            id.0, state.map(Variant), rate
        }
        .fetch_optional(&mut *tx)
        .await?;
        if let Some(what) = &changed {
            log(&mut tx, by, what).await?;
        }
        tx.commit().await?;
        let task = self.task(id).await?;
        if changed.is_none() && Some(task.state) != state {
            return Err(StoreError::Conflict("this task has ended"));
        }
        Ok(task)
    }

    pub async fn finish_task(&self, id: TaskId) -> Result<()> {
        query!("update tasks set state = 'done' where id = $1 and state = 'running'", id.0)
            .execute(&self.pool)
            .await?;
        Ok(())
    }
}
