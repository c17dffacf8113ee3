//! The lines of an import's manifest. A line is kept until it is added, or permanently if it cannot be.

use mekiki_domain::ids::TaskId;
use mekiki_domain::media_info::Cause;
use mekiki_domain::record::Page;
use mekiki_domain::task::{ManifestLine, Task};
use sqlx::query;
use sqlx::types::Json;

use crate::rollouts::log;
use crate::{Paging, Result, Store, StoreError};

impl Store {
    /// Paused, so that its lines can be added first.
    pub async fn create_import(&self, rate: f64, by: &str) -> Result<Task> {
        let (mut tx, id) = (self.begin().await?, TaskId::random());
        let insert = query! {
            "insert into tasks (id, kind, state, rate) values ($1, 'import', 'paused', $2)",
            id.0, rate
        };
        insert.execute(&mut *tx).await?;
        log(&mut tx, by, &format!("import {id}")).await?;
        tx.commit().await?;
        self.task(id).await
    }

    /// A line number that is there already is passed over, so a batch may be sent again.
    pub async fn add_manifest_lines(&self, task: TaskId, lines: &[ManifestLine]) -> Result<()> {
        let counted = query! {
            "with added as (insert into manifest_lines (task_id, line, entry, problem)
                            select id, line, entry, problem
                            from tasks, jsonb_to_recordset($2) as given (line bigint, entry jsonb, problem jsonb)
                            where id = $1 and kind = 'import' and state = 'paused' on conflict do nothing returning problem)
             update tasks set total = total + (select count(*) from added), skipped = skipped + (select count(problem) from added)
             where id = $1 and kind = 'import' and state = 'paused' returning id",
            task.0, Json(lines) as _
        };
        let counted = counted.fetch_optional(&self.pool).await?;
        counted.map(drop).ok_or(StoreError::Conflict("lines can be added only to an import that is paused"))
    }

    /// Those that could not be added, or else those that have not been tried.
    pub async fn manifest_lines(
        &self,
        task: TaskId,
        with_problem: bool,
        paging: Paging,
    ) -> Result<Page<ManifestLine>> {
        let rows = query! {
            "select line, entry, problem from manifest_lines
             where task_id = $1 and (problem is not null) = $2 and line > $3 order by line limit $4",
            task.0, with_problem, paging.after, paging.limit
        };
        let lines = rows.map(|row| {
            (
                row.line,
                ManifestLine {
                    line: row.line as u64,
                    entry: row.entry.0,
                    problem: row.problem.map(|it| it.0),
                },
            )
        });
        Ok(paging.page(lines.fetch_all(&self.pool).await?))
    }

    pub async fn close_manifest_line(&self, task: TaskId, line: u64, problem: Option<&Cause>) -> Result<()> {
        query! {
            "with added as (delete from manifest_lines where task_id = $1 and line = $2 and $3::jsonb is null returning line),
                  noted as (update manifest_lines set problem = $3
                            where task_id = $1 and line = $2 and $3 is not null and problem is null returning line)
             update tasks set started = started + (select count(*) from added), skipped = skipped + (select count(*) from noted)
             where id = $1",
            task.0, line as i64, problem.map(Json) as _
        }
        .execute(&self.pool)
        .await?;
        Ok(())
    }
}
