//! Running the local steps of one stage, and saving their results.

use std::collections::BTreeMap;
use std::time::Instant;

use bytes::Bytes;
use futures::FutureExt;
use mekiki_domain::job::Job;
use mekiki_domain::media_info::Cause;
use mekiki_domain::monitoring::Measure;
use mekiki_domain::pipeline::PREPARE;
use mekiki_steps::Runnable;
use mekiki_store::objects::ObjectError;
use mekiki_store::{NewResult, layout};

use crate::GpuActivities;
use crate::frames::Frames;
use crate::meter::Account;
use crate::step_error::StepError;
use crate::waves::FinishedStep;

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
        let mut due = BTreeMap::new();
        for (name, step) in Vec::from_iter(pipeline.local_steps()) {
            if names.iter().any(|wanted| wanted == name) && pipeline.is_due(name, &work.revisions) {
                self.fetch_models(step.table().models()).await?;
                due.insert(name, pipeline.revision(name, &work.revisions));
                work.revisions.insert(name.to_owned(), due[name]);
            }
        }
        let (frames, is_due) = (Frames::new(&info, &fetch), |name: &str| due.contains_key(name));
        let save = |name, step| self.save(job, &pipeline, name, due[name], step).boxed();
        if self.waves.run(&pipeline, &is_due, &frames, work.needed, &save).await?.is_break() {
            store.clear_unwanted_pictures(job).await?;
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

    /// The step's output, or `None` where the job is no longer wanted.
    async fn save(
        &self,
        job: &Job,
        pipeline: &Runnable,
        name: &str,
        revision: i32,
        FinishedStep { took, result }: FinishedStep,
    ) -> Result<Option<String>, StepError> {
        let (account, began) = (Account::of(job, name), Instant::now());
        let saving = async {
            let result = result?;
            let output = result.output.clone();
            account.add(Measure::StoredBytes, result.portraits.iter().map(|jpeg| jpeg.len() as u64).sum());
            let new = NewResult { step: name, revision, took, result };
            Ok(self.runner.store.save_result(job, pipeline, new).await?.then_some(output))
        };
        let saved = saving.await;
        account.attempt(self.runner.slots, took + began.elapsed(), saved.as_ref().err());
        saved
    }
}
