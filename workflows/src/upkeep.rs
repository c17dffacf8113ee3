//! The workflows that Temporal Schedules run. Each works from Postgres alone.

use std::time::Duration;

use temporalio_common::{Priority, RetryPolicy};
use temporalio_macros::{activity_definitions, workflow, workflow_methods};
use temporalio_sdk::activities::ActivityError;
use temporalio_sdk::workflows::join_all;
use temporalio_sdk::{ActivityOptions, WorkflowContext, WorkflowResult};

use crate::{HEARTBEAT_TIMEOUT, priority};

/// Keeps a history short. The next run continues.
const PLANNING_ROUNDS: usize = 20;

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

    #[activity(name = "watch_canary")]
    pub fn watch_canary() -> Result<(), ActivityError> {
        unimplemented!()
    }

    /// How many planners the albums that are due can keep busy.
    #[activity(name = "count_planners")]
    pub fn count_planners() -> Result<u64, ActivityError> {
        unimplemented!()
    }

    /// Plans for a short while, and returns how many keepsakes it made.
    #[activity(name = "plan_keepsakes")]
    pub fn plan_keepsakes() -> Result<u64, ActivityError> {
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

/// Rolls a canary back if it is past a bound.
#[workflow]
#[derive(Default)]
pub struct WatchCanary;

#[workflow_methods]
impl WatchCanary {
    #[run(name = "WatchCanary")]
    pub async fn run(ctx: &mut WorkflowContext<Self>, _input: ()) -> WorkflowResult<()> {
        Ok(ctx.execute_activity(Chores::watch_canary, (), once("Judge the canary")).await?)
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
        let mut made = 0;
        for _ in 0..PLANNING_ROUNDS {
            let planners = ctx
                .execute_activity(Chores::count_planners, (), once("Count the albums that are due"))
                .await?;
            if planners == 0 {
                break;
            }
            let plan = |_| {
                let mut options = once("Choose items for the albums that are due");
                options.priority = Some(Priority::builder().priority_key(priority::BULK).build());
                ctx.execute_activity(Chores::plan_keepsakes, (), options)
            };
            made += join_all((0..planners).map(plan)).await.into_iter().sum::<Result<u64, _>>()?;
        }
        Ok(made)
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
