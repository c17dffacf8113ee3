//! What is kept of a pipeline's verdict: that it failed, and its figures on labelled media.

use mekiki_domain::comparison::Check;
use sqlx::types::Json;
use sqlx::{query, query_scalar};

use super::log;
use crate::{Result, Store, unwrap_json};

impl Store {
    pub async fn failure_of(&self, pipeline: &str) -> Result<Option<String>> {
        let failure = query_scalar!("select failure from pipelines where name = $1", pipeline);
        Ok(failure.fetch_optional(&self.pool).await?.flatten())
    }

    pub async fn set_failure(&self, pipeline: &str, reason: Option<&str>) -> Result<()> {
        let set = query!("update pipelines set failure = $2 where name = $1", pipeline, reason);
        set.execute(&self.pool).await?;
        Ok(())
    }

    pub async fn log_rollout(&self, by: &str, what: &str) -> Result<()> {
        log(&mut *self.pool.acquire().await?, by, what).await
    }

    pub async fn evaluation(&self, pipeline: &str, baseline: &str) -> Result<Vec<Check>> {
        let checks = query_scalar! {
            "select result from evaluations where pipeline = $1 and baseline = $2 order by topic, name",
            pipeline, baseline
        };
        Ok(unwrap_json(checks.fetch_all(&self.pool).await?))
    }

    /// Replaces the figures of the same topics, and keeps the others.
    pub async fn save_evaluation(
        &self,
        pipeline: &str,
        baseline: &str,
        checks: &[Check],
        by: &str,
    ) -> Result<()> {
        let mut tx = self.begin().await?;
        let (topics, names, results): (Vec<_>, Vec<_>, Vec<_>) =
            checks.iter().map(|check| (check.topic.clone(), check.name.clone(), Json(check))).collect();
        let clear = query! {
            "delete from evaluations where pipeline = $1 and baseline = $2 and topic = any($3)",
            pipeline, baseline, &topics
        };
        clear.execute(&mut *tx).await?;
        let insert = query! {
            "insert into evaluations select $1, $2, * from unnest($3::text[], $4::text[], $5::jsonb[]) on conflict do nothing",
            pipeline, baseline, &topics, &names, results as _
        };
        insert.execute(&mut *tx).await?;
        log(&mut tx, by, &format!("evaluate {pipeline} against {baseline}")).await?;
        Ok(tx.commit().await?)
    }
}
