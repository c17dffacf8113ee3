//! The workflows that Temporal Schedules run. Each works from Postgres alone.

use std::time::Duration;

use temporalio_common::{Priority, RetryPolicy};
use temporalio_macros::{activity_definitions, workflow, workflow_methods};
use temporalio_sdk::activities::ActivityError;
use temporalio_sdk::{ActivityOptions, WorkflowContext, WorkflowResult};

use crate::{HEARTBEAT_TIMEOUT, RENDER_QUEUE, priority};

pub struct Chores;

/// The types by which an implementation names the declaration that it fulfils.
pub mod declared {
    pub use super::chores::*;
}

#[activity_definitions]
impl Chores {
    #[activity(name = "start_due_media")]
    pub fn start_due_media() -> Result<u64, ActivityError> {
        unimplemented!()
    }

    #[activity(name = "start_due_keepsakes")]
    pub fn start_due_keepsakes() -> Result<u64, ActivityError> {
        unimplemented!()
    }

    #[activity(name = "tidy")]
    pub fn tidy() -> Result<(), ActivityError> {
        unimplemented!()
    }
}

/// Starts what was stored but never started, was lost, or has failed and is due again.
#[workflow]
#[derive(Default)]
pub struct Reconcile;

#[workflow_methods]
impl Reconcile {
    #[run(name = "Reconcile")]
    pub async fn run(ctx: &mut WorkflowContext<Self>, _input: ()) -> WorkflowResult<u64> {
        Ok(ctx.execute_activity(Chores::start_due_media, (), once("Start media that are due")).await?)
    }
}

/// Removes deleted objects, broken-off uploads and old events.
#[workflow]
#[derive(Default)]
pub struct Tidy;

#[workflow_methods]
impl Tidy {
    #[run(name = "Tidy")]
    pub async fn run(ctx: &mut WorkflowContext<Self>, _input: ()) -> WorkflowResult<()> {
        Ok(ctx.execute_activity(Chores::tidy, (), once("Remove what is no longer needed")).await?)
    }
}

/// Starts the movies and photobooks of the periods that have just ended.
#[workflow]
#[derive(Default)]
pub struct PlanKeepsakes;

#[workflow_methods]
impl PlanKeepsakes {
    #[run(name = "PlanKeepsakes")]
    pub async fn run(ctx: &mut WorkflowContext<Self>, _input: ()) -> WorkflowResult<u64> {
        // On the render queue, where choosing takes no upload's slot.
        let mut options = once("Choose items for the albums that are due");
        options.task_queue = Some(RENDER_QUEUE.to_owned());
        Ok(ctx.execute_activity(Chores::start_due_keepsakes, (), options).await?)
    }
}

/// The schedule's next run is the retry.
fn once(summary: &str) -> ActivityOptions {
    ActivityOptions::with_start_to_close_timeout(Duration::from_secs(600))
        .heartbeat_timeout(HEARTBEAT_TIMEOUT)
        .retry_policy(RetryPolicy::builder().maximum_attempts(1).build())
        .priority(Priority::builder().priority_key(priority::UPKEEP).build())
        .summary(summary.to_owned())
        .build()
}
