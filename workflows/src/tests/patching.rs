//! Workers with a patched workflow take over from this release's, without a stop.

use std::time::Duration;

use mekiki_domain::job::Job;
use temporalio_macros::{workflow, workflow_methods};
use temporalio_sdk::{WorkflowContext, WorkflowResult};

use super::server::{Answers, Server, job, replays, worker_options};
use crate::medium::{Steps, StepsOfJob};
use crate::{CPU_QUEUE, GPU_QUEUE, options};

/// A next release, which waits a moment before the models run.
#[workflow]
#[derive(Default)]
struct PatchedAnalyzeMedium;

#[workflow_methods]
impl PatchedAnalyzeMedium {
    #[run(name = "AnalyzeMedium")]
    async fn run(ctx: &mut WorkflowContext<Self>, job: Job) -> WorkflowResult<()> {
        let on = |queue| options(queue, Duration::from_secs(600), "");
        ctx.execute_activity(Steps::prepare, job.clone(), on(CPU_QUEUE)).await?;
        if ctx.patched("wait-a-moment") {
            ctx.timer(Duration::from_millis(1)).await;
        }
        Ok(ctx
            .execute_activity(Steps::run_steps, StepsOfJob { job, steps: Vec::new() }, on(GPU_QUEUE))
            .await?)
    }
}

#[tokio::test]
async fn workflows_in_flight_finish_as_they_began_and_the_others_take_the_patch() {
    let server = Server::start().await;
    let (in_flight, not_begun) = (job("p"), job("p"));
    server.with_worker(CPU_QUEUE, server.begin(&in_flight)).await;

    let mut patched = worker_options(CPU_QUEUE);
    patched.register_activities(Answers::default()).register_workflow::<PatchedAnalyzeMedium>().unwrap();
    let finish = async {
        server.begin(&not_begun).await;
        for (job, is_patched) in [(&in_flight, false), (&not_begun, true)] {
            assert!(server.succeeds(&job.workflow_id()).await);
            let history = server.history(&job.workflow_id()).await;
            assert_eq!(["core_patch", "TimerStarted"].map(|text| history.contains(text)), [is_patched; 2]);
        }
    };
    Box::pin(server.with_worker(GPU_QUEUE, Box::pin(server.with_options(patched, finish)))).await;
    assert!(!replays(&server.history(&not_begun.workflow_id()).await).await, "code without the patch");
}
