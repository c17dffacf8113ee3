//! Running the built-in steps of one stage, wave by wave, and saving their results.

use std::time::Instant;

use bytes::Bytes;
use futures::FutureExt;
use futures::future::join_all;
use mekiki_domain::job::Job;
use mekiki_domain::media_info::Cause;
use mekiki_domain::monitoring::Measure;
use mekiki_domain::pipeline::{PREPARE, Step};
use mekiki_steps::Runnable;
use mekiki_store::objects::ObjectError;
use mekiki_store::{NewResult, layout};

use crate::GpuActivities;
use crate::frames::Frames;
use crate::meter::Account;
use crate::step_error::StepError;
use crate::waves::{FinishedStep, RunningStep};

impl GpuActivities {
    /// Each step saves its own result, so a retry repeats only those that failed.
    pub(crate) async fn run_due_steps(&self, job: &Job, names: &[String]) -> Result<(), StepError> {
        let (store, pipeline) = (&self.runner.store, self.runner.pipeline(&job.pipeline).await?);
        if self.runner.lacks_prompts(&pipeline).await? {
            self.embed_missing_prompts(&pipeline).await?;
        }
        let Some(mut work) = store.work(job, &pipeline).await? else { return Ok(()) };
        let Some((info, &revision)) = work.info.take().zip(work.revisions.get(PREPARE)) else {
            return Ok(());
        };
        let prepared = pipeline.stamp(PREPARE, revision);
        let fetch = |index| self.fetch_frame(layout::frame(job, &prepared, info.kind, index)).boxed();
        let frames = Frames::new(&info, &fetch);
        for wave in &pipeline.waves {
            let (mut steps, mut due) = (Vec::new(), Vec::new());
            for name in
                wave.iter().filter(|name| names.contains(name) && pipeline.is_due(name, &work.revisions))
            {
                self.fetch_models(pipeline.step(name).into_iter().flat_map(Step::models).collect()).await?;
                let needed = work.needed_by(&pipeline, name).map_err(StepError::no_result)?;
                steps.push(RunningStep::new(&pipeline.steps[name], needed));
                due.push((name.clone(), pipeline.revision(name, &work.revisions)));
            }
            work.revisions.extend(due.clone());
            let finished = due.into_iter().zip(self.waves.run(steps, &frames).await?);
            let saving =
                finished.map(|((name, revision), step)| self.save(job, &pipeline, name, revision, step));
            for saved in join_all(saving).await {
                let Some((name, output)) = saved? else {
                    return Ok(store.clear_unwanted_pictures(job).await?);
                };
                if pipeline.steps().any(|(_, step)| step.needs.contains(&name)) {
                    work.needed.0.insert(name, serde_json::from_str(&output)?);
                }
            }
        }
        Ok(())
    }

    async fn fetch_frame(&self, key: String) -> Result<Bytes, StepError> {
        match self.runner.store.objects.get(&key).await {
            Err(ObjectError::Missing) => {
                Err(StepError::Failed(Cause::new("frame_missing", "a decoded frame is gone")))
            }
            jpeg => Ok(jpeg?),
        }
    }

    /// The step's name and output, or `None` where the job is no longer wanted.
    async fn save(
        &self,
        job: &Job,
        pipeline: &Runnable,
        name: String,
        revision: i32,
        FinishedStep { took, result }: FinishedStep,
    ) -> Result<Option<(String, String)>, StepError> {
        let (account, began) = (Account::of(job, &name), Instant::now());
        let saving = async {
            let result = result?;
            let output = result.output.clone();
            account.add(Measure::StoredBytes, result.portraits.iter().map(|jpeg| jpeg.len() as u64).sum());
            let new = NewResult { step: &name, revision, took, result };
            Ok(self.runner.store.save_result(job, pipeline, new).await?.then(|| (name.clone(), output)))
        };
        let saved = saving.await;
        account.attempt(self.runner.slots, took + began.elapsed(), saved.as_ref().err());
        saved
    }
}
