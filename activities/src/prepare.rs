//! The prepare step: find the bytes, learn whether they are new, decode them once.

use std::fs::File;
use std::ops::ControlFlow;
use std::sync::Arc;
use std::time::Instant;

use futures::FutureExt;
use mekiki_domain::ids::read_sha256;
use mekiki_domain::job::Job;
use mekiki_domain::media_info::{Kind, MediaInfo, PrepareSettings};
use mekiki_domain::monitoring::Measure;
use mekiki_domain::pipeline::{PREPARE, Reading, SCENE, Stamp};
use mekiki_domain::plan::{Plan, Stage};
use mekiki_domain::results::StepResult;
use mekiki_media::Output;
use mekiki_steps::Runnable;
use mekiki_store::objects::ObjectError;
use mekiki_store::{Identity, JobProgress, NewResult, Original, Store, layout};
use mekiki_workflows::medium::Prepared;
use tokio::sync::mpsc;
use tokio::task::spawn_blocking;

use crate::CpuActivities;
use crate::meter::{Account, compute};
use crate::step_error::StepError;

impl CpuActivities {
    pub(crate) async fn read_and_decode(&self, job: &Job) -> Result<Prepared, StepError> {
        let (store, pipeline) = (&self.runner.store, self.runner.pipeline(&job.pipeline).await?);
        let Some(work) = store.work(job, &pipeline).await? else { return superseded(store, job).await };
        let mut plan = pipeline.plan(&work.revisions, work.follows_up);
        // Any activity on the GPU queue makes them.
        if plan.iter().all(|stage| stage.built_in.is_empty()) && self.runner.lacks_prompts(&pipeline).await? {
            plan.push(Stage { built_in: vec![SCENE.into()], external: Vec::new() });
        }
        if let Some(info) = work.info.as_ref().filter(|_| !pipeline.is_due(PREPARE, &work.revisions)) {
            let stored = pipeline.stamp(PREPARE, work.revisions[PREPARE]);
            if plan.is_empty() || (info.kind == Kind::Photo && has_preview(store, job, &stored).await?) {
                return Ok(Prepared::Plan(plan));
            }
        }
        // Only now is it a run of the step.
        Account::of(job, PREPARE)
            .timed(self.runner.slots, self.decode_and_save(job, &pipeline, work, plan).boxed())
            .await
    }

    async fn decode_and_save(
        &self,
        job: &Job,
        pipeline: &Runnable,
        work: JobProgress,
        plan: Plan,
    ) -> Result<Prepared, StepError> {
        let store = &self.runner.store;
        let stamp = pipeline.stamp(PREPARE, pipeline.revision(PREPARE, &work.revisions));
        let began = Instant::now();
        let (original, mut file) = open_any(store, &work.originals).await?;
        if original.sha256.is_none() {
            let sha256;
            (file, sha256) = compute("hashing", move || read_sha256(&file).map(|sha256| (file, sha256)))
                .await?
                .map_err(ObjectError::Unreadable)?;
            if let Identity::Gone = store.identify(job, original, &sha256).await? {
                return Ok(Prepared::Superseded);
            }
        }
        let file = Arc::new(file);
        let info = self.decode(job, pipeline.prepare.clone(), work.orientation, &stamp, file.clone()).await?;
        let mut external = plan.iter().flat_map(|stage| &stage.external);
        if external
            .any(|step| pipeline.external(&step.name).is_some_and(|it| it.reads.contains(&Reading::Sound)))
            && let (Kind::Video, Some(seconds)) = (info.kind, info.duration)
        {
            let decoders = self.decoders.clone();
            if let Some(wav) = spawn_blocking(move || decoders.sound(&file, seconds)).await?? {
                store.objects.put_file(&layout::sound(job), wav).await?;
            }
        }
        if let Some(pair_id) = &info.pair_id
            && !store.pair(job, pair_id, &info).await?
        {
            return superseded(store, job).await;
        }
        let result = NewResult {
            step: PREPARE,
            revision: stamp.revision,
            took: began.elapsed(),
            result: StepResult::of(&info),
        };
        match store.save_result(job, pipeline, result).await? {
            true => Ok(Prepared::Plan(plan)),
            false => superseded(store, job).await,
        }
    }

    /// Frames go to the store as they come, so a long video never sits in memory.
    async fn decode(
        &self,
        job: &Job,
        settings: PrepareSettings,
        orientation: Option<u8>,
        stamp: &Stamp,
        file: Arc<File>,
    ) -> Result<MediaInfo, StepError> {
        let (sender, mut outputs) = mpsc::channel(2);
        let decoders = self.decoders.clone();
        let decoding =
            spawn_blocking(move || {
                decoders.prepare(&file, &settings, orientation, &mut |output| match sender
                    .blocking_send(output)
                {
                    Ok(()) => ControlFlow::Continue(()),
                    Err(_) => ControlFlow::Break(()),
                })
            });
        let objects = &self.runner.store.objects;
        // Only the end says whether the first frame is a photo's, and whether there is a medium at all.
        let (mut first_frame, mut poster, mut thumbnail) = (None, None, None);
        while let Some(output) = outputs.recv().await {
            match output {
                Output::Frame { index: 0, jpeg } => first_frame = Some(jpeg),
                Output::Frame { index, jpeg } => {
                    objects.put(&layout::video_frame(job, index), jpeg.into()).await?
                }
                Output::Poster(jpeg) => poster = Some(jpeg),
                Output::Thumbnail(jpeg) => thumbnail = Some(jpeg),
                Output::Progress => {}
            }
        }
        let info = decoding.await??;
        // A video's frames go once it is published.
        let kept = [if info.kind == Kind::Photo { &first_frame } else { &poster }, &thumbnail];
        Account::of(job, PREPARE)
            .add(Measure::StoredBytes, kept.into_iter().flatten().map(|jpeg| jpeg.len() as u64).sum());
        let pictures = [
            (layout::frame(job, stamp, info.kind, 0), first_frame),
            (layout::preview(job.album_id, job.medium_id, stamp), poster),
            (layout::thumbnail(job.album_id, job.medium_id, stamp), thumbnail),
        ];
        for (key, jpeg) in pictures {
            if let Some(jpeg) = jpeg {
                objects.put(&key, jpeg.into()).await?;
            }
        }
        Ok(info)
    }
}

async fn superseded(store: &Store, job: &Job) -> Result<Prepared, StepError> {
    store.clear_unwanted_pictures(job).await?;
    Ok(Prepared::Superseded)
}

async fn has_preview(store: &Store, job: &Job, prepared: &Stamp) -> Result<bool, ObjectError> {
    match store.objects.size(&layout::preview(job.album_id, job.medium_id, prepared)).await {
        Err(ObjectError::Missing) => Ok(false),
        found => found.map(|_| true),
    }
}

/// Any copy will do. Where none opens, an outage is the better guess, since it costs no attempt.
pub(crate) async fn open_any<'a>(
    store: &Store,
    originals: &'a [Original],
) -> Result<(&'a Original, File), ObjectError> {
    let mut worst = ObjectError::Missing;
    for original in originals {
        let if_whole =
            |file: File| match file.metadata().map_err(ObjectError::Unreadable)?.len() == original.size {
                true => Ok(file),
                false => Err(ObjectError::Changed),
            };
        match store.objects.open(&original.place).await.and_then(if_whole) {
            Ok(file) => return Ok((original, file)),
            Err(error) if !worst.is_outage() => worst = error,
            Err(_) => {}
        }
    }
    Err(worst)
}
