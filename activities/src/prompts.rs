//! The embeddings of a pipeline's scene sentences. A GPU worker makes each once, and they are stored.

use std::sync::Arc;

use mekiki_domain::analysis::Prompts;
use mekiki_steps::{Runnable, embed_text};

use crate::GpuActivities;
use crate::meter::compute;
use crate::runner::Runner;
use crate::step_error::StepError;

impl Runner {
    /// `None` if the pipeline has none, or while some are missing.
    pub async fn prompts(&self, pipeline: &Runnable) -> Result<Option<Arc<Prompts>>, StepError> {
        if let Some(prompts) = self.prompts.lock().await.get(&pipeline.name) {
            return Ok(Some(prompts.clone()));
        }
        let prompts = self.store.scene_prompts(pipeline).await?.map(Arc::new);
        self.prompts.lock().await.extend(prompts.clone().map(|prompts| (pipeline.name.clone(), prompts)));
        Ok(prompts)
    }

    pub async fn lacks_prompts(&self, pipeline: &Runnable) -> Result<bool, StepError> {
        Ok(pipeline.scene.reads_words() && self.prompts(pipeline).await?.is_none())
    }
}

impl GpuActivities {
    pub(crate) async fn embed_missing_prompts(&self, pipeline: &Runnable) -> Result<(), StepError> {
        let scene = &pipeline.scene;
        if !scene.reads_words() {
            return Ok(());
        }
        self.fetch_models([scene.classifier.clone()].into_iter().chain(scene.tokenizer.clone()).collect())
            .await?;
        let _alone = self.embedding_prompts.lock().await;
        let (store, model, sentences) =
            (&self.runner.store, &scene.classifier.sha256, Vec::from_iter(Prompts::sentences(&scene.labels)));
        let stored = store.prompts(model, &sentences).await?;
        for sentence in sentences.into_iter().filter(|sentence| !stored.contains_key(sentence)) {
            let (engine, scene, text) = (self.waves.engine.clone(), scene.clone(), sentence.clone());
            let embedding = compute("prompts", move || embed_text(&engine.folders, &scene, &text)).await??;
            store.save_prompt(model, &sentence, embedding).await?;
        }
        Ok(())
    }
}
