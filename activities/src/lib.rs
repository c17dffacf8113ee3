//! The activities: load, call a library, save. `step_error` decides which errors retry.

mod canary;
mod chores;
mod frames;
mod meter;
mod people;
mod playback;
mod prepare;
mod prompts;
mod publish;
mod reconcile;
mod render;
mod runner;
mod step_error;
mod steps;
mod tasks;
mod trial;
mod waves;

use std::sync::Arc;

use futures::FutureExt;
use mekiki_domain::ids::{AlbumId, TaskId};
use mekiki_domain::job::Job;
use mekiki_domain::keepsake::{MusicDraft, RenderJob};
use mekiki_domain::monitoring::Measure;
use mekiki_domain::pipeline::{PREPARE, Tables};
use mekiki_domain::playback::PlaybackJob;
use mekiki_domain::trace::PUBLISH;
use mekiki_media::DecoderPool;
use mekiki_media::render::Renderer;
use mekiki_steps::Kinds;
use mekiki_store::Store;
use mekiki_vision::Engine;
use mekiki_workflows::Temporal;
use mekiki_workflows::keepsakes::declared as rendering;
use mekiki_workflows::medium::{Outcome, Prepared, StepsOfJob, declared as analysing};
use mekiki_workflows::people::declared as grouping;
use mekiki_workflows::pipelines::declared as trials;
use mekiki_workflows::playback::declared as copying;
use mekiki_workflows::tasks::declared as feeding;
use mekiki_workflows::upkeep::declared as upkeep;
use temporalio_macros::activities;
use temporalio_sdk::activities::{ActivityContext, ActivityError};
use tokio::sync::Mutex;

use crate::meter::Account;
pub use crate::meter::cpu_by_part;
use crate::runner::Runner;
use crate::step_error::{Attempt, StepError};
pub use crate::waves::WaveRunner;

/// What schedules, backfills and trials are booked to.
const UPKEEP: &str = "upkeep";

/// Temporal Cloud bills these for each run of a schedule, beside the workflow's start.
const ACTIONS_OF_A_SCHEDULE: u64 = 2;

async fn run_scheduled<T>(ctx: &ActivityContext, chore: Attempt<'_, T>) -> Result<T, ActivityError> {
    if ctx.info().activity_id == "1" {
        Account::shared(UPKEEP).add(Measure::Actions, ACTIONS_OF_A_SCHEDULE);
    }
    runner::run_chore(ctx, UPKEEP, chore).await
}

pub struct CpuActivities {
    runner: Runner,
    temporal: Temporal,
    decoders: Arc<DecoderPool>,
}

pub struct GpuActivities {
    runner: Runner,
    waves: WaveRunner,
    embedding_prompts: Mutex<()>,
}

pub struct RenderActivities {
    store: Store,
    renderer: Arc<Renderer>,
    /// Of the CPU worker that it is part of.
    worker_slots: usize,
}

impl RenderActivities {
    pub fn new(store: Store, renderer: Renderer, worker_slots: usize) -> Self {
        Self { store, renderer: Arc::new(renderer), worker_slots }
    }
}

impl CpuActivities {
    pub fn new(store: Store, temporal: Temporal, decoders: DecoderPool, kinds: Kinds, slots: usize) -> Self {
        Self { runner: Runner::new(store, kinds, slots), temporal, decoders: Arc::new(decoders) }
    }
}

impl GpuActivities {
    pub fn new(store: Store, engine: Arc<Engine>, kinds: Kinds, slots: usize) -> Self {
        Self {
            runner: Runner::new(store, kinds, slots),
            waves: WaveRunner::new(engine, slots),
            embedding_prompts: Mutex::default(),
        }
    }
}

#[activities]
impl CpuActivities {
    #[activity(definition = analysing::Prepare)]
    pub async fn prepare(self: Arc<Self>, ctx: ActivityContext, job: Job) -> Result<Prepared, ActivityError> {
        self.runner.run(&ctx, &job, PREPARE, self.read_and_decode(&job).boxed()).await
    }

    #[activity(definition = analysing::BestShot)]
    pub async fn best_shot(
        self: Arc<Self>,
        ctx: ActivityContext,
        job: Job,
    ) -> Result<Outcome, ActivityError> {
        let mut publish = publish::combine_and_publish(&self.runner, &job).boxed();
        if !job.shadow {
            publish = Account::of(&job, PUBLISH).timed(self.runner.slots, publish).boxed();
        }
        self.runner.run(&ctx, &job, PUBLISH, publish).await
    }

    #[activity(definition = analysing::RecordFailure)]
    pub async fn record_failure(
        self: Arc<Self>,
        ctx: ActivityContext,
        failed: StepsOfJob,
    ) -> Result<(), ActivityError> {
        runner::run_chore(
            &ctx,
            UPKEEP,
            self.runner.record_external_failure(&failed.job, &failed.steps.concat()).boxed(),
        )
        .await
    }

    #[activity(definition = grouping::Regroup)]
    pub async fn regroup(
        self: Arc<Self>,
        ctx: ActivityContext,
        album: AlbumId,
    ) -> Result<bool, ActivityError> {
        let regroup = people::regroup_album(&self.runner.store, album).boxed();
        runner::run_chore(
            &ctx,
            "regroup",
            Account::shared("regroup").timed(self.runner.slots, regroup).boxed(),
        )
        .await
    }

    #[activity(definition = rendering::CheckMusic)]
    pub async fn check_music(
        self: Arc<Self>,
        ctx: ActivityContext,
        draft: MusicDraft,
    ) -> Result<Option<String>, ActivityError> {
        runner::run_chore(&ctx, "render", self.find_music_fault(draft).boxed()).await
    }

    #[activity(definition = feeding::FeedTask)]
    pub async fn feed_task(
        self: Arc<Self>,
        ctx: ActivityContext,
        task: TaskId,
    ) -> Result<Option<u64>, ActivityError> {
        let pause =
            runner::run_chore(&ctx, UPKEEP, tasks::feed(&self.runner, &self.temporal, task).boxed()).await?;
        // The workflow's timer.
        Account::shared(UPKEEP).add(Measure::Actions, pause.is_some().into());
        Ok(pause.map(|pause| pause.as_millis() as u64))
    }

    #[activity(definition = upkeep::StartDueMedia)]
    pub async fn start_due_media(self: Arc<Self>, ctx: ActivityContext) -> Result<u64, ActivityError> {
        run_scheduled(&ctx, reconcile::start_due(&self.runner.store, &self.temporal).boxed()).await
    }

    #[activity(definition = upkeep::WatchCanary)]
    pub async fn watch_canary(self: Arc<Self>, ctx: ActivityContext) -> Result<(), ActivityError> {
        run_scheduled(&ctx, canary::watch(&self.runner).boxed()).await
    }

    #[activity(definition = upkeep::CountPlanners)]
    pub async fn count_planners(self: Arc<Self>, ctx: ActivityContext) -> Result<u64, ActivityError> {
        run_scheduled(&ctx, chores::count_planners(&self.runner.store).boxed()).await
    }

    #[activity(definition = upkeep::PlanKeepsakes)]
    pub async fn plan_keepsakes(self: Arc<Self>, ctx: ActivityContext) -> Result<u64, ActivityError> {
        run_scheduled(&ctx, chores::start_due_keepsakes(&self.runner.store, &self.temporal).boxed()).await
    }

    #[activity(definition = upkeep::Tidy)]
    pub async fn tidy(self: Arc<Self>, ctx: ActivityContext) -> Result<(), ActivityError> {
        run_scheduled(&ctx, chores::tidy(&self.runner.store).boxed()).await
    }
}

#[activities]
impl GpuActivities {
    #[activity(definition = trials::TryPipeline)]
    pub async fn try_pipeline(
        self: Arc<Self>,
        ctx: ActivityContext,
        pipeline: Tables,
    ) -> Result<Option<String>, ActivityError> {
        runner::run_chore(&ctx, UPKEEP, self.find_fault(pipeline).boxed()).await
    }

    #[activity(definition = analysing::RunSteps)]
    pub async fn run_steps(
        self: Arc<Self>,
        ctx: ActivityContext,
        wanted: StepsOfJob,
    ) -> Result<(), ActivityError> {
        let StepsOfJob { job, steps } = &wanted;
        let first = steps.first().map_or("", String::as_str);
        self.runner.run(&ctx, job, first, self.run_due_steps(job, steps).boxed()).await
    }
}

#[activities]
impl RenderActivities {
    #[activity(definition = rendering::Render)]
    pub async fn render(
        self: Arc<Self>,
        ctx: ActivityContext,
        job: RenderJob,
    ) -> Result<bool, ActivityError> {
        let record = async |failure| match &failure {
            StepError::Outage(_) => Ok(()),
            StepError::Rejected(cause) => self.store.fail_keepsake(&job, cause, false).await,
            StepError::Failed(cause)
            | StepError::Waiting(cause)
            | StepError::Suspect(cause)
            | StepError::Misfit(cause) => self.store.fail_keepsake(&job, cause, true).await,
        };
        let span = tracing::error_span!("render", keepsake = %job.keepsake_id);
        let account = Account::shared("render");
        let render = account.timed(self.worker_slots, self.render_keepsake(&job).boxed()).boxed();
        let size = runner::run_recorded(&ctx, account, span, render, record).await?;
        account.add(Measure::StoredBytes, size.unwrap_or(0));
        Ok(size.is_some())
    }

    #[activity(definition = copying::CopyForPlayback)]
    pub async fn copy_for_playback(
        self: Arc<Self>,
        ctx: ActivityContext,
        job: PlaybackJob,
    ) -> Result<(), ActivityError> {
        let account = Account::shared("render");
        let copy = account.timed(self.worker_slots, self.make_playback(job).boxed()).boxed();
        account.add(Measure::StoredBytes, runner::run_chore(&ctx, "render", copy).await?);
        Ok(())
    }
}
