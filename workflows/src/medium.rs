//! The workflow that analyses one medium with one pipeline.

use std::time::Duration;

use mekiki_domain::job::Job;
use mekiki_domain::pipeline::Step;
use serde::{Deserialize, Serialize};
use temporalio_macros::{activity_definitions, workflow, workflow_methods};
use temporalio_sdk::activities::ActivityError;
use temporalio_sdk::workflows::join_all;
use temporalio_sdk::{ActivityExecutionError, WorkflowContext, WorkflowResult};

use crate::{CPU_QUEUE, GPU_QUEUE, options};

const MINUTE: Duration = Duration::from_secs(60);
/// Enough to fetch and decode the largest video allowed. Heartbeats catch a dead worker far sooner.
const PREPARE_TIMEOUT: Duration = MINUTE.saturating_mul(6 * 60);
const MODEL_TIMEOUT: Duration = MINUTE.saturating_mul(60);
const PUBLISH_TIMEOUT: Duration = MINUTE.saturating_mul(5);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Prepared {
    /// The steps that have no result yet.
    Needs(Vec<Step>),
    Superseded,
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

    #[activity(name = "faces")]
    pub fn faces(_job: Job) -> Result<(), ActivityError> {
        unimplemented!()
    }

    #[activity(name = "pose")]
    pub fn pose(_job: Job) -> Result<(), ActivityError> {
        unimplemented!()
    }

    #[activity(name = "scene")]
    pub fn scene(_job: Job) -> Result<(), ActivityError> {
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
        let Prepared::Needs(steps) = ctx.execute_activity(Steps::prepare, job.clone(), prepare).await? else {
            return Ok(Outcome::Superseded);
        };
        #[cfg(test)]
        crate::tests::added_step(ctx, &job).await?;
        for finished in join_all(steps.into_iter().map(|step| run_model(ctx, step, job.clone()))).await {
            finished?;
        }
        let publish = options(CPU_QUEUE, PUBLISH_TIMEOUT, "Rank, group into a burst and publish");
        Ok(ctx.execute_activity(Steps::best_shot, job, publish).await?)
    }
}

async fn run_model(
    ctx: &WorkflowContext<AnalyzeMedium>,
    step: Step,
    job: Job,
) -> Result<(), ActivityExecutionError> {
    let on_gpu = |summary| options(GPU_QUEUE, MODEL_TIMEOUT, summary);
    match step {
        Step::Faces => ctx.execute_activity(Steps::faces, job, on_gpu("Find and describe faces")).await,
        Step::Pose => ctx.execute_activity(Steps::pose, job, on_gpu("Find subjects and keypoints")).await,
        Step::Scene => ctx.execute_activity(Steps::scene, job, on_gpu("Classify the scene")).await,
        Step::Prepare => Ok(()),
    }
}
