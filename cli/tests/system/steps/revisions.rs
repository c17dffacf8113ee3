//! A rolling upgrade to a release that has fixed the pose step.

use mekiki_domain::findings::Bodies;
use mekiki_domain::picture::Frame;
use mekiki_domain::pipeline::PoseSettings;
use mekiki_domain::results::{Outputs, StepResult};
use mekiki_steps::{Kind, Kinds, LocalKind, Observation};
use mekiki_store::Store;
use mekiki_vision::{Device, Engine, VisionError};
use mekiki_workers::{CpuOptions, Models, Setup, run_cpu, run_gpu};
use serde::{Deserialize, Serialize};
use tokio::task::{JoinHandle, spawn_blocking};
use tokio_util::sync::CancellationToken;

use crate::harness::{Album, Deployment, Part, model_folders};
use crate::rollouts::succeeds;

/// Its results can be told by their subjects' labels.
#[derive(Serialize, Deserialize)]
#[serde(transparent)]
struct MendedPose(PoseSettings);

impl LocalKind for MendedPose {
    type Finding = Bodies;

    fn run(&self, engine: &Engine, frame: &Frame, needed: &Outputs) -> Result<Bodies, VisionError> {
        let mut bodies = self.0.run(engine, frame, needed)?;
        bodies.subjects.iter_mut().for_each(|subject| subject.label = "mended".into());
        Ok(bodies)
    }

    fn combine(&self, findings: Vec<Bodies>) -> StepResult {
        self.0.combine(findings)
    }
}

impl Kind for MendedPose {
    const NAME: &str = PoseSettings::NAME;
    const REVISION: i32 = PoseSettings::REVISION + 1;

    type Output = Bodies;

    fn check(&self) -> Result<(), String> {
        self.0.check()
    }

    fn observe(output: Bodies) -> Vec<Observation> {
        PoseSettings::observe(output)
    }

    fn difference(before: Bodies, after: Bodies) -> f64 {
        PoseSettings::difference(before, after)
    }
}

/// A worker of the later release, in this process.
struct NewWorker(CancellationToken, JoinHandle<anyhow::Result<()>>);

impl NewWorker {
    async fn replace(deployment: &mut Deployment, part: Part) -> Self {
        deployment.kill(part).await;
        let (stop, database) =
            (CancellationToken::new(), mekiki_store::connect(&deployment.postgres.url, 8).unwrap());
        let setup = Setup {
            store: Store::new(database, deployment.objects.clone()),
            temporal: deployment.temporal.client(),
            kinds: Kinds::default().with::<MendedPose>(),
            slots: 2,
            version: None,
            stop: stop.clone(),
        };
        let cpu = CpuOptions {
            program: env!("CARGO_BIN_EXE_mekiki").into(),
            decoder_limits: Default::default(),
            webhook: None,
            render_slots: 1,
            automatic_keepsakes: false,
        };
        let models =
            async || spawn_blocking(|| Models::load(model_folders(), Device::Cpu)).await.unwrap().unwrap();
        Self(
            stop,
            if part == Part::CpuWorker {
                tokio::spawn(run_cpu(setup, cpu))
            } else {
                tokio::spawn(run_gpu(setup, models().await))
            },
        )
    }

    async fn stop(self) {
        self.0.cancel();
        self.1.await.unwrap().unwrap();
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn old_and_new_workers_each_stamp_their_own_results_and_only_the_mended_step_runs_again() {
    let mut deployment = Deployment::start(&[]).await;
    let admin = deployment.admin.clone();
    let album = Album::new(&admin).await;
    let subject = async |medium: &str| admin.get(medium).await.expect(200)["subjects"][0]["label"].clone();
    let stored = album.add("astronaut", "20240501").await;

    let new_gpu = NewWorker::replace(&mut deployment, Part::GpuWorker).await;
    let by_new_gpu = album.add("astronaut", "20240502").await;
    assert_eq!(subject(&by_new_gpu).await, "mended", "an old CPU worker publishes a newer result");
    new_gpu.stop().await;

    deployment.revive(Part::GpuWorker).await;
    let new_cpu = NewWorker::replace(&mut deployment, Part::CpuWorker).await;
    let by_old_gpu = album.add("astronaut", "20240503").await;
    succeeds(&deployment, "backfill --pipeline lite-2 --wait").await;
    assert_eq!(
        [subject(&stored).await, subject(&by_old_gpu).await],
        ["person"; 2],
        "the backfill ends all the same"
    );

    // Decoding again would fail from here on.
    for key in deployment.keys_under("albums/").await.iter().filter(|key| key.contains("/originals/")) {
        deployment.objects.delete(key).await.unwrap();
    }
    let new_gpu = NewWorker::replace(&mut deployment, Part::GpuWorker).await;
    succeeds(&deployment, "backfill --pipeline lite-2 --wait").await;
    assert_eq!([subject(&stored).await, subject(&by_old_gpu).await], ["mended"; 2]);
    assert_eq!(
        admin.changes_of(&by_new_gpu).await.iter().filter(|change| change.ends_with("published")).count(),
        1
    );
    assert_eq!(
        deployment.count("select count(*) from media where failures > 0 or error is not null").await,
        0
    );
    assert_eq!(deployment.count("select count(*) from results").await, 3 * 4 + 2);
    assert_eq!(succeeds(&deployment, "prune").await.trim(), "Dropped 2 results.");
    assert_eq!(subject(&stored).await, "mended");
    tokio::join!(new_cpu.stop(), new_gpu.stop());
}
