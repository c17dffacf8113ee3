//! Getting a pipeline's models onto this worker, and trying a new pipeline.

use mekiki_domain::media_info::Cause;
use mekiki_domain::pipeline::{ModelFile, Tables};
use mekiki_store::layout;
use mekiki_store::objects::ObjectError;
use tokio::task::spawn_blocking;

use crate::GpuActivities;
use crate::step_error::StepError;

impl GpuActivities {
    /// Fetches the operator's own models from the object store, where this worker lacks them.
    pub(crate) async fn fetch_models(&self, models: Vec<ModelFile>) -> Result<(), StepError> {
        for model in models.into_iter().filter(|model| self.waves.engine.folders.lacks(model)) {
            let bytes =
                self.runner.store.objects.get(&layout::model(&model.sha256)).await.map_err(|error| {
                    match error {
                        ObjectError::Missing => StepError::Outage(Cause::new(
                            "models",
                            format!("{} is not in the object store", model.file),
                        )),
                        error => error.into(),
                    }
                })?;
            let engine = self.waves.engine.clone();
            spawn_blocking(move || engine.folders.install(&model, &bytes)).await??;
        }
        Ok(())
    }

    pub(crate) async fn find_fault(&self, tables: Tables) -> Result<Option<String>, StepError> {
        let (kinds, models) = (&self.runner.kinds, tables.models().collect());
        let pipeline = match kinds.define(tables).and_then(|defined| kinds.load(defined)) {
            Ok(pipeline) => pipeline,
            Err(fault) => return Ok(Some(fault)),
        };
        let fetch = async {
            self.fetch_models(models).await?;
            self.embed_missing_prompts(&pipeline).await
        };
        match fetch.await {
            Err(StepError::Outage(cause)) if cause.code == "models" => return Ok(Some(cause.message)),
            fetched => fetched?,
        }
        let (engine, registered) = (self.waves.engine.clone(), self.runner.store.pipelines().await?);
        let is_new =
            move |version: &str| !registered.iter().any(|other| other.all_versions().contains(&version));
        let tried = spawn_blocking(move || pipeline.try_out(&engine, is_new).err()).await;
        Ok(tried
            .unwrap_or_else(|_| Some("a model's outputs do not have the form that its step reads".into())))
    }
}
