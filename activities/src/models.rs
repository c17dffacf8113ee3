//! The steps that run models. Each reads frames and nothing of the others.

use std::sync::Arc;
use std::time::Instant;

use futures::FutureExt;
use mekiki_domain::findings::{Bodies, Face};
use mekiki_domain::job::Job;
use mekiki_domain::media_info::{Cause, MediaInfo};
use mekiki_domain::monitoring::Measure;
use mekiki_domain::picture::Frame;
use mekiki_domain::pipeline::{Pipeline, PoseSettings, Step};
use mekiki_store::{StepResult, Work};
use mekiki_vision::{Engine, VisionError};

use crate::GpuActivities;
use crate::meter::{Account, compute};
use crate::trouble::Trouble;

impl GpuActivities {
    /// Each step saves its own result, so a retry repeats only the one that was cut off.
    pub(crate) async fn run_steps(&self, job: &Job, steps: &[Step]) -> Result<(), Trouble> {
        let (store, pipeline) = (&self.runner.store, self.runner.pipeline(job).await?);
        let Some(Work { info: Some(info), finished_steps, .. }) = store.work(job, &pipeline).await? else {
            return Ok(());
        };
        self.fetch_models(&pipeline).await?;
        for step in steps.iter().filter(|step| !finished_steps.contains(step)) {
            let run = Account::of(job, step.name())
                .timed(self.runner.slots, self.run_step(job, &pipeline, &info, *step).boxed());
            if !run.await? {
                return Ok(store.clear_unwanted_pictures(job).await?);
            }
        }
        Ok(())
    }

    /// False where the job is no longer wanted.
    async fn run_step(
        &self,
        job: &Job,
        pipeline: &Pipeline,
        info: &MediaInfo,
        step: Step,
    ) -> Result<bool, Trouble> {
        let began = Instant::now();
        let result = match (step, pipeline.pose.clone()) {
            (Step::Faces, _) => self.find_faces(job, pipeline, info).await?,
            (Step::Scene, _) => self.classify(job, pipeline, info).await?,
            (Step::Pose, Some(settings)) => self.find_bodies(job, pipeline, info, settings).await?,
            _ => return Err(Trouble::Failed(Cause::new("internal", "the pipeline has no such model step"))),
        };
        Ok(self.runner.store.save_result(job, pipeline, result.took(began.elapsed())).await?)
    }

    async fn find_bodies(
        &self,
        job: &Job,
        pipeline: &Pipeline,
        info: &MediaInfo,
        settings: PoseSettings,
    ) -> Result<StepResult, Trouble> {
        let mut all = Bodies::default();
        for bodies in self
            .each_frame(Step::Pose, job, pipeline, info, move |engine, frame| engine.pose(&settings, frame))
            .await?
        {
            all.subjects.extend(bodies.subjects);
            all.poses.extend(bodies.poses);
        }
        Ok(StepResult::new(Step::Pose, &all))
    }

    async fn find_faces(
        &self,
        job: &Job,
        pipeline: &Pipeline,
        info: &MediaInfo,
    ) -> Result<StepResult, Trouble> {
        let settings = pipeline.faces.clone();
        let run = move |engine: &Engine, frame: &Frame| {
            let with_portrait = |found: (Face, _)| (mekiki_media::portrait(frame, found.0.rect), found);
            Ok(engine.faces(&settings, frame)?.into_iter().map(with_portrait).collect::<Vec<_>>())
        };
        let (portraits, (faces, embeddings)): (Vec<_>, (Vec<_>, Vec<_>)) =
            self.each_frame(Step::Faces, job, pipeline, info, run).await?.into_iter().flatten().unzip();
        self.runner.store.save_portraits(job, &pipeline.version(Step::Faces), &portraits).await?;
        Account::of(job, "faces")
            .add(Measure::StoredBytes, portraits.iter().map(|jpeg| jpeg.len() as u64).sum());
        Ok(StepResult::new(Step::Faces, &faces)
            .with_embeddings(&pipeline.faces.embedder, embeddings.into_iter().enumerate()))
    }

    async fn classify(
        &self,
        job: &Job,
        pipeline: &Pipeline,
        info: &MediaInfo,
    ) -> Result<StepResult, Trouble> {
        let settings = pipeline.scene.clone();
        let seen = self
            .each_frame(Step::Scene, job, pipeline, info, move |engine, frame| engine.scene(&settings, frame))
            .await?;
        let (views, embeddings): (Vec<_>, Vec<_>) = seen.into_iter().unzip();
        // One frame stands for the medium's likeness.
        let middle = embeddings.into_iter().enumerate().nth(views.len() / 2);
        Ok(StepResult::new(Step::Scene, &views).with_embeddings(&pipeline.scene.classifier, middle))
    }

    async fn each_frame<T: Send + 'static>(
        &self,
        step: Step,
        job: &Job,
        pipeline: &Pipeline,
        info: &MediaInfo,
        run: impl Fn(&Engine, &Frame) -> Result<T, VisionError> + Send + Sync + 'static,
    ) -> Result<Vec<T>, Trouble> {
        let (run, version) = (Arc::new(run), pipeline.version(Step::Prepare));
        let mut outputs = Vec::with_capacity(info.frames.len());
        for index in 0..info.frames.len() {
            let frame = self.frames.frame(&self.runner.store.objects, job, &version, info, index).await?;
            let (run, engine) = (run.clone(), self.engine.clone());
            outputs.push(compute(step.name(), move || run(&engine, &frame)).await??);
        }
        Ok(outputs)
    }
}
