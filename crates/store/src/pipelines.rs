//! Registered pipelines, which never change.

use mekiki_domain::pipeline::Pipeline;
use sqlx::types::Json;

use crate::{Result, Store};

impl Store {
    /// Does nothing where the name is taken: the first registration stands.
    pub async fn register_pipeline(&self, pipeline: &Pipeline) -> Result<()> {
        sqlx::query("insert into pipelines (name, definition) values ($1, $2) on conflict do nothing")
            .bind(&pipeline.name)
            .bind(Json(pipeline))
            .execute(&self.pool)
            .await?;
        Ok(())
    }

    pub async fn pipeline(&self, name: &str) -> Result<Option<Pipeline>> {
        let found: Option<Json<Pipeline>> =
            sqlx::query_scalar("select definition from pipelines where name = $1")
                .bind(name)
                .fetch_optional(&self.pool)
                .await?;
        Ok(found.map(|pipeline| pipeline.0))
    }
}
