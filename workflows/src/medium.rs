//! The workflow that analyses one medium with one pipeline.

use std::time::Duration;

use mekiki_domain::ids::{AlbumId, MediumId};
use mekiki_domain::job::Job;
use mekiki_domain::plan::{ExternalStep, Plan, Stage};
use serde::{Deserialize, Serialize};
use temporalio_common::RetryPolicy;
use temporalio_common::data_converters::RawValue;
use temporalio_common::error::TimeoutType;
use temporalio_macros::{activity_definitions, workflow, workflow_methods};
use temporalio_sdk::activities::ActivityError;
use temporalio_sdk::workflows::{join, join_all};
use temporalio_sdk::{
    ActivityCloseTimeouts, ActivityExecutionError, ActivityOptions, ApplicationFailure, LocalActivityOptions,
    WorkflowContext, WorkflowResult,
};

use crate::{CPU_QUEUE, GPU_QUEUE, for_ever, options};

const MINUTE: Duration = Duration::from_secs(60);
/// Enough to fetch and decode the largest video allowed. Heartbeats catch a dead worker far sooner.
const PREPARE_TIMEOUT: Duration = MINUTE.saturating_mul(6 * 60);
const MODEL_TIMEOUT: Duration = MINUTE.saturating_mul(60);
/// A longer wait is a timer, so that an outage does not keep every workflow task open.
const LONGEST_LOCAL_BACKOFF: Duration = Duration::from_secs(2);
const LOCAL_TIMEOUT: Duration = MINUTE.saturating_mul(5);
/// Two minutes in all, which outlast a restart of the API. Then the medium fails, and is retried as any other.
const EXTERNAL_ATTEMPTS: u32 = 8;
/// How a retry policy names that timeout.
const NO_HEARTBEAT: &str = "TemporalTimeout:Heartbeat";
/// Ends a workflow that no worker takes. The reconciler starts it again if it is still wanted.
const LONGEST_QUEUEING: Duration = MINUTE.saturating_mul(24 * 60);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Prepared {
    Plan(Plan),
    Superseded,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct StepsOfJob {
    pub job: Job,
    pub steps: Vec<String>,
}

/// All that a worker of the operator's own gets from Temporal.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ExternalTask {
    /// Where in the API it finds the frames.
    pub path: String,
    pub step: String,
    pub pipeline: String,
    pub album_id: AlbumId,
    pub medium_id: MediumId,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    Published,
    /// A shadow's results are stored.
    Saved,
    /// The medium was deleted, turned out to be part of another, or wants a later generation.
    Superseded,
}

pub struct Steps;

/// The types by which an implementation names the declaration that it fulfils.
pub mod declared {
    pub use super::steps::*;
}

#[activity_definitions]
impl Steps {
    #[activity(name = "prepare")]
    pub fn prepare(_job: Job) -> Result<Prepared, ActivityError> {
        unimplemented!()
    }

    /// An activity costs Temporal as much CPU as a small model does, so a stage's steps share one.
    #[activity(name = "run_steps")]
    pub fn run_steps(_steps: StepsOfJob) -> Result<(), ActivityError> {
        unimplemented!()
    }

    /// The operator's own. Its result goes to the API, and what it returns is not read.
    #[activity(name = "analyze")]
    pub fn analyze(_task: ExternalTask) -> Result<RawValue, ActivityError> {
        unimplemented!()
    }

    /// Counts the failure of an `analyze`, whose worker cannot reach Postgres.
    #[activity(name = "record_failure")]
    pub fn record_failure(_steps: StepsOfJob) -> Result<(), ActivityError> {
        unimplemented!()
    }

    #[activity(name = "best_shot")]
    pub fn best_shot(_job: Job) -> Result<Outcome, ActivityError> {
        unimplemented!()
    }
}

#[workflow]
#[derive(Default)]
pub struct AnalyzeMedium;

#[workflow_methods]
impl AnalyzeMedium {
    #[run(name = "AnalyzeMedium")]
    pub async fn run(ctx: &mut WorkflowContext<Self>, job: Job) -> WorkflowResult<Outcome> {
        let prepare = options(CPU_QUEUE, PREPARE_TIMEOUT, "Read metadata and decode");
        let prepared = match ctx.execute_activity(Steps::prepare, job.clone(), prepare).await {
            // The SDK would try to read it for ever. A new run asks again.
            Err(ActivityExecutionError::Serialization(error)) => Err(ApplicationFailure::new(error))?,
            prepared => prepared?,
        };
        let Prepared::Plan(plan) = prepared else { return Ok(Outcome::Superseded) };
        for Stage { built_in, external } in plan {
            let external = join_all(external.into_iter().map(|step| run_external(ctx, &job, step)));
            let (built_in, external) = join!(run_built_in(ctx, &job, built_in), external);
            external.into_iter().fold(built_in, Result::and)?;
        }
        Ok(ctx
            .execute_local_activity(Steps::best_shot, job, local("Rank, group into a burst and publish"))
            .await?)
    }
}

type Context = WorkflowContext<AnalyzeMedium>;

async fn run_built_in(ctx: &Context, job: &Job, steps: Vec<String>) -> Result<(), ActivityExecutionError> {
    if steps.is_empty() {
        return Ok(());
    }
    let on_gpu = options(GPU_QUEUE, MODEL_TIMEOUT, &format!("Run {}", steps.join(", ")));
    ctx.execute_activity(Steps::run_steps, StepsOfJob { job: job.clone(), steps }, on_gpu).await
}

async fn run_external(
    ctx: &Context,
    job: &Job,
    mut step: ExternalStep,
) -> Result<(), ActivityExecutionError> {
    let (began, mut losses) = (ctx.workflow_time(), 0);
    let mut wait = step.wait_seconds.map(|seconds| Duration::from_secs(seconds.into()));
    let deadline = began.zip(wait).map(|(began, wait)| began + wait);
    let error = loop {
        let Err(error) = ask_worker(ctx, job, &step, wait).await else { return Ok(()) };
        losses += 1;
        wait =
            deadline.zip(ctx.workflow_time()).map(|(end, now)| end.duration_since(now).unwrap_or_default());
        let silence = error.as_timeout().filter(|timeout| timeout.timeout_type() == TimeoutType::Heartbeat);
        match silence.filter(|_| losses < EXTERNAL_ATTEMPTS && wait != Some(Duration::ZERO)) {
            // Its worker may be one that sends no heartbeats, and only needs longer.
            Some(silence) if silence.raw_last_heartbeat_details().is_none_or(<[_]>::is_empty) => {
                step.heartbeat_seconds = None
            }
            Some(_) => {}
            None => break error,
        }
    };
    if step.wait_seconds.is_some() {
        return Ok(());
    }
    if error.as_timeout().is_none_or(|timeout| timeout.timeout_type() != TimeoutType::ScheduleToStart) {
        let failed = StepsOfJob { job: job.clone(), steps: vec![step.name] };
        ctx.execute_local_activity(Steps::record_failure, failed, local("Count the failure")).await?;
    }
    Err(error)
}

/// Temporal retries all but a missing heartbeat.
async fn ask_worker(
    ctx: &Context,
    job: &Job,
    step: &ExternalStep,
    wait: Option<Duration>,
) -> Result<RawValue, ActivityExecutionError> {
    let start_to_close = Duration::from_secs(step.timeout_seconds.into());
    let retries =
        RetryPolicy::builder().maximum_attempts(EXTERNAL_ATTEMPTS).non_retryable_error_types([NO_HEARTBEAT]);
    let mut options = ActivityOptions::with_start_to_close_timeout(start_to_close)
        .task_queue(step.queue.clone())
        .schedule_to_start_timeout(LONGEST_QUEUEING)
        .maybe_heartbeat_timeout(step.heartbeat_seconds.map(|seconds| Duration::from_secs(seconds.into())))
        .retry_policy(retries.build())
        .summary(format!("Run {}", step.name))
        .build();
    if let Some(schedule_to_close) = wait {
        options.close_timeouts =
            ActivityCloseTimeouts::ScheduleAndStartToClose { schedule_to_close, start_to_close };
    }
    let &Job { album_id, medium_id, .. } = job;
    let task = ExternalTask {
        path: job.step_path(&step.name),
        step: step.name.clone(),
        pipeline: job.pipeline.clone(),
        album_id,
        medium_id,
    };
    ctx.execute_activity(Steps::analyze, task, options).await
}

/// For what is short and needs no place in a queue. It runs on the worker that runs the workflow.
fn local(summary: &str) -> LocalActivityOptions {
    LocalActivityOptions::builder()
        .start_to_close_timeout(LOCAL_TIMEOUT)
        .retry_policy(for_ever())
        .timer_backoff_threshold(LONGEST_LOCAL_BACKOFF)
        .summary(summary.to_owned())
        .build()
}
