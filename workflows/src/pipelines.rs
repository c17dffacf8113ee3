//! The workflow that tries a new pipeline on a GPU worker before it is registered.

use mekiki_domain::pipeline::Tables;
use temporalio_macros::{activity_definitions, workflow, workflow_methods};
use temporalio_sdk::activities::ActivityError;
use temporalio_sdk::{WorkflowContext, WorkflowResult};

use crate::{GPU_QUEUE, PATIENCE, options};

pub struct Trials;

/// The types by which an implementation names the declaration that it fulfils.
pub mod declared {
    pub use super::trials::*;
}

#[activity_definitions]
impl Trials {
    /// What is wrong with it, if anything.
    #[activity(name = "try_pipeline")]
    pub fn try_pipeline(_pipeline: Tables) -> Result<Option<String>, ActivityError> {
        unimplemented!()
    }
}

#[workflow]
#[derive(Default)]
pub struct CheckPipeline;

#[workflow_methods]
impl CheckPipeline {
    #[run(name = "CheckPipeline")]
    pub async fn run(ctx: &mut WorkflowContext<Self>, pipeline: Tables) -> WorkflowResult<Option<String>> {
        let trial = options(GPU_QUEUE, PATIENCE, "Load the models and try them on samples");
        Ok(ctx.execute_activity(Trials::try_pipeline, pipeline, trial).await?)
    }
}
