//! Registered pipelines, which never change, and operators' own model files.

use std::collections::HashMap;
use std::io;

use bytes::Bytes;
use futures::Stream;
use mekiki_domain::analysis::Prompts;
use mekiki_domain::findings::Embedding;
use mekiki_domain::pipeline::Registered;
use pgvector::Vector;
use sqlx::types::Json;
use sqlx::{PgExecutor, query};
use uuid::Uuid;

use crate::{Result, Store, StoreError, layout};

impl Store {
    /// Does nothing where the name is taken: the first registration is kept.
    pub async fn register_pipeline(&self, pipeline: &Registered, by: Option<&str>) -> Result<()> {
        query! {
            "with added as (insert into pipelines (name, definition, versions) values ($1, $2, $3)
                            on conflict do nothing returning name)
             insert into rollout_log (by, what) select $4::text, 'add ' || name from added where $4 is not null",
            &pipeline.name, Json(&pipeline.definition) as _, Json(&pipeline.versions) as _, by
        }
        .execute(&self.pool)
        .await?;
        Ok(())
    }

    pub async fn pipeline(&self, name: &str) -> Result<Option<Registered>> {
        read_pipelines(&self.pool, Some(name)).await?.pop().transpose()
    }

    /// Without those of a later release.
    pub async fn pipelines(&self) -> Result<Vec<Registered>> {
        Ok(read_pipelines(&self.pool, None).await?.into_iter().flatten().collect())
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
        let rows = query! {
            "select sentence, embedding from prompts where model = $1 and sentence = any($2)",
            model, sentences
        };
        Ok(HashMap::from_iter(
            rows.map(|row| (row.sentence, row.embedding.into())).fetch_all(&self.pool).await?,
        ))
    }

    pub async fn save_prompt(&self, model: &str, sentence: &str, embedding: Embedding) -> Result<()> {
        let insert = query! {
            "insert into prompts values ($1, $2, $3) on conflict do nothing",
            model, sentence, Vector::from(embedding)
        };
        insert.execute(&self.pool).await?;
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

/// Each is an error of its own where this release cannot read its definition.
pub(crate) async fn read_pipelines(
    database: impl PgExecutor<'_>,
    only: Option<&str>,
) -> Result<Vec<Result<Registered>>> {
    let rows = query! {
        "select definition, versions from pipelines where name = coalesce($1, name) order by created_at",
        only
    };
    let pipelines = rows.map(|row| match serde_json::from_value(row.definition) {
        Ok(definition) => Ok(Registered { definition, versions: row.versions.0 }),
        Err(fault) => Err(StoreError::LaterPipeline(fault.to_string())),
    });
    Ok(pipelines.fetch_all(database).await?)
}
