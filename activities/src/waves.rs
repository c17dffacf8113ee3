//! Runs steps wave by wave. Those of a wave do not need each other, and share one decode of each frame. A video's
//! frames run side by side, so that one medium can fill a model's batches.

use std::collections::BTreeMap;
use std::ops::ControlFlow;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::time::{Duration, Instant};

use bytes::Bytes;
use futures::future::{join_all, ready};
use futures::{FutureExt, StreamExt, TryStreamExt};
use mekiki_domain::media_info::{Cause, MediaInfo};
use mekiki_domain::results::{Outputs, StepResult};
use mekiki_steps::{Local, Run, Runnable, Step};
use mekiki_vision::{Engine, VisionError};
use tokio::sync::Semaphore;

use crate::frames::Frames;
use crate::meter::compute;
use crate::step_error::{Attempt, StepError};

pub struct WaveRunner {
    pub engine: Arc<Engine>,
    slots: usize,
    /// One activity runs many steps and frames at once, so these keep the worker to its slots.
    computing: Semaphore,
    decoded_frames: Semaphore,
}

/// Takes a finished step, and gives back its output. `None` ends the run.
type Keep<'a> = &'a (dyn Fn(&'a str, FinishedStep) -> Attempt<'a, Option<String>> + Sync);

struct RunningStep {
    kind: &'static str,
    run: Arc<dyn Run>,
    needed: Arc<Outputs>,
    took: Mutex<Duration>,
    failure: OnceLock<StepError>,
}

pub(crate) struct FinishedStep {
    /// Summed over its frames, with its share of the time that they took to get.
    pub took: Duration,
    pub result: Result<StepResult, StepError>,
}

impl RunningStep {
    fn new(step: &Arc<dyn Local>, needed: Outputs) -> Self {
        let (took, failure) = Default::default();
        Self { kind: step.kind(), run: step.clone().start(), needed: Arc::new(needed), took, failure }
    }

    /// Returns the time so far.
    fn spend(&self, time: Duration) -> Duration {
        let mut took = self.took.lock().unwrap_or_else(PoisonError::into_inner);
        *took += time;
        *took
    }
}

impl WaveRunner {
    pub fn new(engine: Arc<Engine>, slots: usize) -> Self {
        Self { engine, slots, computing: Semaphore::new(slots), decoded_frames: Semaphore::new(slots) }
    }

    /// Runs every local step on frames in memory, and saves nothing.
    pub async fn run_in_memory(
        &self,
        pipeline: &Runnable,
        info: &MediaInfo,
        jpegs: &[Bytes],
    ) -> Result<BTreeMap<String, StepResult>, Cause> {
        let fetch = |index: usize| ready(Ok(jpegs[index].clone())).boxed();
        let (frames, results) = (Frames::new(info, &fetch), Mutex::new(BTreeMap::new()));
        let keep = |name: &str, step: FinishedStep| {
            let output = step.result.map(|result| {
                let mut results = results.lock().unwrap_or_else(PoisonError::into_inner);
                Some(results.entry(name.to_owned()).or_insert(result).output.clone())
            });
            ready(output).boxed()
        };
        let ran = self.run(pipeline, &|_| true, &frames, Outputs::default(), &keep).await;
        ran.map(|_| results.into_inner().unwrap_or_else(PoisonError::into_inner))
            .map_err(StepError::into_cause)
    }

    /// `outputs` are the stored ones that steps need. A step that fails does not stop the others of its wave.
    /// A frame that cannot be read fails all of them.
    pub(crate) async fn run<'a>(
        &self,
        pipeline: &'a Runnable,
        is_due: &(dyn Fn(&str) -> bool + Sync),
        frames: &Frames<'_>,
        mut outputs: Outputs,
        keep: Keep<'a>,
    ) -> Result<ControlFlow<()>, StepError> {
        for wave in &pipeline.waves {
            let (mut names, mut steps) = (Vec::new(), Vec::new());
            for name in wave {
                if let Step::Local(step) = &pipeline.steps[name]
                    && is_due(name)
                {
                    let needed = outputs.needed_by(pipeline, name).map_err(StepError::no_result)?;
                    names.push(name.as_str());
                    steps.push(RunningStep::new(step, needed));
                }
            }
            let all_frames =
                futures::stream::iter(0..frames.count()).map(|index| self.add_frame(&steps, frames, index));
            all_frames.buffer_unordered(self.slots).try_collect::<()>().await?;
            let finished = join_all(steps.iter().map(|step| self.finish(step))).await;
            let kept = Vec::from_iter(names.iter().zip(finished).map(|(name, step)| keep(name, step)));
            for (output, name) in join_all(kept).await.into_iter().zip(names) {
                let Some(output) = output? else { return Ok(ControlFlow::Break(())) };
                if pipeline.needed_steps().contains(&name) {
                    outputs.0.insert(name.to_owned(), serde_json::from_str(&output)?);
                }
            }
        }
        Ok(ControlFlow::Continue(()))
    }

    async fn add_frame(
        &self,
        steps: &[RunningStep],
        frames: &Frames<'_>,
        index: usize,
    ) -> Result<(), StepError> {
        let steps = Vec::from_iter(steps.iter().filter(|step| step.failure.get().is_none()));
        if steps.is_empty() {
            return Ok(());
        }
        let _place = self.decoded_frames.acquire().await;
        let (began, frame) = (Instant::now(), frames.get(index).await?);
        let share = began.elapsed() / steps.len() as u32;
        let mut added = Vec::new();
        for &step in &steps {
            let (frame, needed) = (frame.clone(), step.needed.clone());
            step.spend(share);
            added.push(self.compute(step, move |run, engine| run.add(engine, index, &frame, &needed)));
        }
        for (added, step) in join_all(added).await.into_iter().zip(steps) {
            if let Err(error) = added {
                step.failure.get_or_init(|| error);
            }
        }
        Ok(())
    }

    async fn finish(&self, step: &RunningStep) -> FinishedStep {
        let result = match step.failure.get() {
            Some(error) => Err(error.clone()),
            None => self.compute(step, |run, engine| run.finish(engine)).await,
        };
        FinishedStep { took: step.spend(Duration::ZERO), result }
    }

    async fn compute<T: Send + 'static>(
        &self,
        step: &RunningStep,
        work: impl FnOnce(&dyn Run, &Engine) -> Result<T, VisionError> + Send + 'static,
    ) -> Result<T, StepError> {
        let _slot = self.computing.acquire().await;
        let (began, run, engine) = (Instant::now(), step.run.clone(), self.engine.clone());
        let outcome = compute(step.kind, move || work(&*run, &engine)).await;
        step.spend(began.elapsed());
        Ok(outcome??)
    }
}
