//! The workflow that drives a backfill or an import.

use std::time::Duration;

use mekiki_domain::ids::TaskId;
use temporalio_macros::{activity_definitions, workflow, workflow_methods};
use temporalio_sdk::activities::ActivityError;
use temporalio_sdk::{ContinueAsNewOptions, WorkflowContext, WorkflowResult};

use crate::{CPU_QUEUE, options};

/// About a thousand events, far below the size at which a history slows Temporal down.
pub(crate) const FEEDINGS_A_RUN: usize = 100;

pub struct Feeding;

/// The types by which an implementation names the declaration that it fulfils.
pub mod declared {
    pub use super::feeding::*;
}

#[activity_definitions]
impl Feeding {
    /// The milliseconds until the next feeding. `None` once the task is done, paused or cancelled.
    #[activity(name = "feed_task")]
    pub fn feed_task(_task: TaskId) -> Result<Option<u64>, ActivityError> {
        unimplemented!()
    }
}

#[workflow]
#[derive(Default)]
pub struct RunTask;

#[workflow_methods]
impl RunTask {
    #[run(name = "RunTask")]
    pub async fn run(ctx: &mut WorkflowContext<Self>, task: TaskId) -> WorkflowResult<()> {
        for _ in 0..FEEDINGS_A_RUN {
            let feed = options(CPU_QUEUE, Duration::from_secs(1800), "Start the next media");
            let Some(pause) = ctx.execute_activity(Feeding::feed_task, task, feed).await? else {
                return Ok(());
            };
            ctx.timer(Duration::from_millis(pause)).await;
        }
        match ctx.continue_as_new(task, ContinueAsNewOptions::default())? {}
    }
}
