//! The GPU worker: the models, on CUDA where there is one and else on the CPU.

use std::sync::Arc;
use std::time::Duration;

use anyhow::anyhow;
use futures::future::try_join_all;
use mekiki_activities::GpuActivities;
use mekiki_domain::geometry::Size;
use mekiki_domain::picture::{Frame, Picture};
use mekiki_domain::pipeline::{Registered, Tables};
use mekiki_domain::rollout::Rollout;
use mekiki_steps::{Kinds, built_in_pipelines};
use mekiki_store::{Store, StoreError};
use mekiki_vision::{Device, Engine, ModelFolders};
use mekiki_workflows::GPU_QUEUE;
use tokio::task::spawn_blocking;
use tokio::time::{sleep, timeout};

use crate::Setup;
use crate::serve::{DRAIN, serve, until_it_works};

const PROBE_INTERVAL: Duration = Duration::from_secs(10);
/// A device that has hung never answers.
const PROBE_PATIENCE: Duration = Duration::from_secs(60);
/// One failure may be a moment's lack of memory.
const FAILED_PROBES_TO_EXIT: u32 = 2;
const IDLE_BEFORE_UNLOADING: Duration = Duration::from_secs(60);

pub struct Models {
    engine: Arc<Engine>,
    built_in: Vec<Registered>,
}

impl Models {
    /// Starts the runtime. It blocks.
    pub fn load(folders: ModelFolders, device: Device) -> anyhow::Result<Self> {
        let built_in = built_in_pipelines(&folders);
        let engine = Engine::new(folders, device)?;
        tracing::info!("models run in {}", engine.describe());
        Ok(Self { engine: Arc::new(engine), built_in })
    }

    pub fn device(&self) -> Device {
        self.engine.device()
    }

    /// Downloads the models of a built-in pipeline where they are missing, and runs them. It blocks.
    pub fn try_built_in(&self, name: &str) -> anyhow::Result<()> {
        self.built_in.iter().filter(|it| it.name == name).try_for_each(|it| preload(&self.engine, it.clone()))
    }

    /// Records the built-in pipelines with the digests of the local files, unless another worker was first, and loads
    /// the stable one. A worker that cannot get the very files that were recorded fails here, and takes no work.
    pub async fn register(&self, setup: &Setup) -> anyhow::Result<()> {
        // First, so that a user may still bring another export of a file that cannot be downloaded.
        self.with_stable(setup, gather).await?;
        for pipeline in &self.built_in {
            until_it_works(&setup.stop, || setup.store.register_pipeline(pipeline, None)).await;
        }
        self.with_stable(setup, preload).await
    }

    /// Only a built-in one. An operator's own models are in the object store, and are fetched with the first medium.
    async fn with_stable(
        &self,
        Setup { store, stop, .. }: &Setup,
        work: fn(&Engine, Registered) -> anyhow::Result<()>,
    ) -> anyhow::Result<()> {
        let stable = until_it_works(stop, || async {
            let name = store.rollout().await?.stable;
            let Some(own) = self.built_in.iter().find(|pipeline| pipeline.name == name) else {
                return Ok(None);
            };
            Ok::<_, StoreError>(Some(store.pipeline(&name).await?.unwrap_or_else(|| own.clone())))
        });
        let (Some(stable), engine) = (stable.await.flatten(), self.engine.clone()) else { return Ok(()) };
        stop.run_until_cancelled(spawn_blocking(move || work(&engine, stable)))
            .await
            .transpose()?
            .unwrap_or(Ok(()))
    }
}

/// Downloads the models that are missing.
fn gather(engine: &Engine, pipeline: Registered) -> anyhow::Result<()> {
    engine.folders.gather(Tables::from(pipeline.definition).models())?;
    Ok(())
}

/// Runs a blank frame through each step, so that the first medium does not wait for the models.
fn preload(engine: &Engine, pipeline: Registered) -> anyhow::Result<()> {
    gather(engine, pipeline.clone())?;
    let size = Size { width: 64, height: 64 };
    let blank = Frame::new(Picture { size, rgb: vec![0; 3 * 64 * 64] }, None, size);
    for (_, step) in Kinds::default().load(pipeline).map_err(anyhow::Error::msg)?.local_steps() {
        let run = step.clone().start();
        run.add(engine, 0, &blank, &Default::default())?;
        run.finish(engine)?;
    }
    Ok(())
}

/// Fails once the device does, since only a new process can use it again.
pub async fn run_gpu(setup: Setup, models: Models) -> anyhow::Result<()> {
    let setup = Setup { stop: setup.stop.child_token(), ..setup };
    let activities =
        GpuActivities::new(setup.store.clone(), models.engine.clone(), setup.kinds.clone(), setup.slots);
    let mut serving = std::pin::pin!(serve(&setup, GPU_QUEUE, DRAIN, |options| {
        options.register_activities(activities);
        Ok(())
    }));
    let fault = tokio::select! {
        outcome = &mut serving => return outcome,
        never = unload_spare_models(&setup.store, &models.engine) => never,
        fault = until_device_fails(&models.engine) => fault,
    };
    setup.stop.cancel();
    serving.await.ok();
    Err(fault.context("the device has failed its probe"))
}

/// Those of a withdrawn pipeline, say. One that an album or a backfill still uses is not idle, or is loaded again.
async fn unload_spare_models(store: &Store, engine: &Arc<Engine>) -> ! {
    let rolled_out = async || {
        let Rollout { stable, candidate, .. } = store.rollout().await?;
        let names = [stable].into_iter().chain(candidate.map(|candidate| candidate.pipeline));
        try_join_all(names.map(async |name| store.pipeline(&name).await)).await
    };
    loop {
        sleep(IDLE_BEFORE_UNLOADING).await;
        // An outage is in the log already.
        let (Ok(pipelines), engine) = (rolled_out().await, engine.clone()) else { continue };
        spawn_blocking(move || {
            let wanted = Vec::from_iter(pipelines.iter().flatten().map(|pipeline| &pipeline.definition));
            engine.unload_all_but(&wanted, IDLE_BEFORE_UNLOADING);
        });
    }
}

async fn until_device_fails(engine: &Arc<Engine>) -> anyhow::Error {
    let mut failures = 0;
    loop {
        sleep(PROBE_INTERVAL).await;
        let engine = engine.clone();
        let fault = match timeout(PROBE_PATIENCE, spawn_blocking(move || engine.probe())).await {
            Ok(Ok(Ok(()))) => {
                failures = 0;
                continue;
            }
            Ok(Ok(Err(error))) => error.into(),
            Ok(Err(panic)) => panic.into(),
            Err(_) => anyhow!("no answer in {PROBE_PATIENCE:?}"),
        };
        tracing::error!("the device's probe failed: {fault}");
        failures += 1;
        if failures == FAILED_PROBES_TO_EXIT {
            return fault;
        }
    }
}
