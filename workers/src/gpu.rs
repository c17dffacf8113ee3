//! The GPU worker: the models, on CUDA where there is one and else on the CPU.

use std::sync::Arc;

use mekiki_activities::GpuActivities;
use mekiki_domain::pipeline::{DEFAULT_PIPELINE, Pipeline};
use mekiki_vision::{Device, Engine, ModelFolders, VisionError, built_in_pipelines};
use mekiki_workflows::GPU_QUEUE;
use tokio::task::spawn_blocking;

use crate::Setup;
use crate::serve::{DRAIN, serve, until_it_works};

pub struct Models {
    engine: Arc<Engine>,
    built_in: Vec<Pipeline>,
}

impl Models {
    /// Downloads what is missing and loads the default pipeline. Blocks.
    pub fn load(folders: ModelFolders, device: Device) -> Result<Self, VisionError> {
        let built_in = built_in_pipelines(&folders)?;
        let engine = Engine::new(folders, device)?;
        for pipeline in built_in.iter().filter(|pipeline| pipeline.name == DEFAULT_PIPELINE) {
            engine.load(pipeline)?;
        }
        Ok(Self { engine: Arc::new(engine), built_in })
    }

    /// Records the built-in pipelines with the digests at hand, unless another worker was first. A
    /// worker that cannot get the very files that were recorded fails here, and takes no work.
    pub async fn register(&self, setup: &Setup) -> anyhow::Result<()> {
        for pipeline in &self.built_in {
            until_it_works(&setup.stop, || setup.store.register_pipeline(pipeline, None)).await;
        }
        if let Some(Some(registered)) =
            until_it_works(&setup.stop, || setup.store.pipeline(DEFAULT_PIPELINE)).await
        {
            let engine = self.engine.clone();
            spawn_blocking(move || engine.load(&registered)).await??;
        }
        Ok(())
    }
}

pub async fn run_gpu(setup: Setup, models: Models) -> anyhow::Result<()> {
    let activities = GpuActivities::new(setup.store.clone(), models.engine, setup.slots);
    serve(&setup, GPU_QUEUE, DRAIN, |options| {
        options.register_activities(activities);
        Ok(())
    })
    .await
}
