//! The workflow that analyses one medium with one pipeline.

use std::time::Duration;

use mekiki_domain::job::Job;
use mekiki_domain::pipeline::Step;
use serde::{Deserialize, Serialize};
use temporalio_macros::{activity_definitions, workflow, workflow_methods};
use temporalio_sdk::activities::ActivityError;

use temporalio_sdk::{ActivityExecutionError, LocalActivityOptions, WorkflowContext, WorkflowResult};

use crate::{CPU_QUEUE, GPU_QUEUE, for_ever, options};

const MINUTE: Duration = Duration::from_secs(60);
/// Enough to fetch and decode the largest video allowed. Heartbeats catch a dead worker far sooner.
const PREPARE_TIMEOUT: Duration = MINUTE.saturating_mul(6 * 60);
const MODEL_TIMEOUT: Duration = MINUTE.saturating_mul(60);
/// A longer wait is a timer, so that an outage does not keep every workflow task open.
const LONGEST_LOCAL_BACKOFF: Duration = Duration::from_secs(2);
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

    /// An activity costs Temporal as much CPU as a small model does, so the scene step shares this one.
    #[activity(name = "faces_and_scene")]
    pub fn faces_and_scene(_job: Job) -> Result<(), ActivityError> {
        unimplemented!()
    }

    #[activity(name = "pose")]
    pub fn pose(_job: Job) -> Result<(), ActivityError> {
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
        let on_gpu = |summary| options(GPU_QUEUE, MODEL_TIMEOUT, summary);
        let faces_and_scene = async {
            if steps.contains(&Step::Faces) || steps.contains(&Step::Scene) {
                ctx.execute_activity(
                    Steps::faces_and_scene,
                    job.clone(),
                    on_gpu("Find faces, and classify the scene"),
                )
                .await?;
            }
            Ok::<_, ActivityExecutionError>(())
        };
        let pose = async {
            if steps.contains(&Step::Pose) {
                ctx.execute_activity(Steps::pose, job.clone(), on_gpu("Find subjects and keypoints")).await?;
            }
            Ok(())
        };
        let (faces_and_scene, pose) = temporalio_sdk::workflows::join!(faces_and_scene, pose);
        faces_and_scene.and(pose)?;
        // Short, and needing no place in a queue, so it runs on the worker that runs this workflow.
        let publish = LocalActivityOptions::builder()
            .start_to_close_timeout(PUBLISH_TIMEOUT)
            .retry_policy(for_ever())
            .timer_backoff_threshold(LONGEST_LOCAL_BACKOFF)
            .summary("Rank, group into a burst and publish".to_owned());
        Ok(ctx.execute_local_activity(Steps::best_shot, job, publish.build()).await?)
    }
}
