//! Registered pipelines, which never change, and operators' own model files.

use std::collections::HashMap;
use std::io;

use bytes::Bytes;
use futures::Stream;
use mekiki_domain::analysis::Prompts;
use mekiki_domain::findings::Embedding;
use mekiki_domain::pipeline::Registered;
use pgvector::Vector;
use serde_json::Value;
use sqlx::types::Json;
use uuid::Uuid;

use crate::{Result, Store, StoreError, layout};

impl Store {
    /// Does nothing where the name is taken: the first registration is kept.
    pub async fn register_pipeline(&self, pipeline: &Registered, by: Option<&str>) -> Result<()> {
        sqlx::query(
            "with added as (insert into pipelines (name, definition, versions) values ($1, $2, $3)
                            on conflict do nothing returning name)
             insert into rollout_log (by, what) select $4, 'add ' || name from added where $4 is not null",
        )
        .bind(&pipeline.name)
        .bind(Json(&pipeline.definition))
        .bind(Json(&pipeline.versions))
        .bind(by)
        .execute(&self.pool)
        .await?;
        Ok(())
    }

    pub async fn pipeline(&self, name: &str) -> Result<Option<Registered>> {
        let found: Option<Value> =
            sqlx::query_scalar("select to_jsonb(pipelines) from pipelines where name = $1")
                .bind(name)
                .fetch_optional(&self.pool)
                .await?;
        found
            .map(serde_json::from_value)
            .transpose()
            .map_err(|fault| StoreError::LaterPipeline(fault.to_string()))
    }

    /// Without those of a later release.
    pub async fn pipelines(&self) -> Result<Vec<Registered>> {
        let all: Vec<Value> =
            sqlx::query_scalar("select to_jsonb(pipelines) from pipelines order by created_at")
                .fetch_all(&self.pool)
                .await?;
        Ok(all.into_iter().filter_map(|pipeline| serde_json::from_value(pipeline).ok()).collect())
    }

    /// `None` if the pipeline has none, or while some are missing.
    pub async fn scene_prompts(&self, pipeline: &Registered) -> Result<Option<Prompts>> {
        let scene = &pipeline.scene;
        if !scene.reads_words() {
            return Ok(None);
        }
        let sentences = Vec::from_iter(Prompts::sentences(&scene.labels));
        Ok(Prompts::new(&scene.labels, &self.prompts(&scene.classifier.sha256, &sentences).await?))
    }

    /// The embeddings that are stored of these sentences.
    pub async fn prompts(&self, model: &str, sentences: &[String]) -> Result<HashMap<String, Embedding>> {
        let rows =
            sqlx::query_as("select sentence, embedding from prompts where model = $1 and sentence = any($2)");
        let rows: Vec<(String, Vector)> = rows.bind(model).bind(sentences).fetch_all(&self.pool).await?;
        Ok(rows.into_iter().map(|(sentence, embedding)| (sentence, embedding.into())).collect())
    }

    pub async fn save_prompt(&self, model: &str, sentence: &str, embedding: Embedding) -> Result<()> {
        let insert = sqlx::query("insert into prompts values ($1, $2, $3) on conflict do nothing");
        insert.bind(model).bind(sentence).bind(Vector::from(embedding)).execute(&self.pool).await?;
        Ok(())
    }

    pub async fn save_model(
        &self,
        sha256: &str,
        body: impl Stream<Item = io::Result<Bytes>> + Send,
    ) -> Result<()> {
        // Written elsewhere first, so that wrong bytes never replace a model that workers use.
        let draft = layout::model_draft(Uuid::new_v4());
        let (_, digest) = self.objects.put_stream(&draft, body).await?;
        if digest == sha256 {
            self.objects.put(&layout::model(sha256), self.objects.get(&draft).await?).await?;
        }
        self.objects.delete(&draft).await?;
        if digest == sha256 { Ok(()) } else { Err(StoreError::Conflict("the bytes have another SHA-256")) }
    }
}
