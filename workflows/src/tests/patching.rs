//! A step is added to the real medium workflow while workflows are in flight.

use std::cell::Cell;
use std::time::Duration;

use mekiki_domain::job::Job;
use temporalio_sdk::{ActivityExecutionError, WorkflowContext};

use super::server::{Answers, Server, eventually, job, replays};
use crate::medium::AnalyzeMedium;
use crate::{CPU_QUEUE, GPU_QUEUE, Launch, options};

#[derive(Clone, Copy)]
enum Release {
    Old,
    Patched,
    Unpatched,
}

thread_local! {
    /// Workflow code runs on its worker's thread, so this reaches no other test.
    static RELEASE: Cell<Release> = const { Cell::new(Release::Old) };
}

/// The medium workflow calls this between prepare and the models, in test builds only.
pub(crate) async fn added_step(
    ctx: &WorkflowContext<AnalyzeMedium>,
    job: &Job,
) -> Result<(), ActivityExecutionError> {
    let runs = match RELEASE.get() {
        Release::Old => false,
        Release::Patched => ctx.patched("add-caption"),
        Release::Unpatched => true,
    };
    if runs {
        ctx.execute_activity(
            Answers::caption,
            job.clone(),
            options(CPU_QUEUE, Duration::from_secs(60), "Caption"),
        )
        .await?;
    }
    Ok(())
}

#[tokio::test]
async fn a_patched_step_spares_workflows_in_flight_and_an_unpatched_one_does_not() {
    let server = Server::start().await;
    let start =
        async |job: &Job| eventually(async || server.temporal.start(job, Launch::First).await.is_ok()).await;
    let (in_flight, not_begun, later) = ([job("p"), job("p"), job("p")], job("p"), job("p"));

    // With no GPU worker, the old release leaves these waiting for their models.
    let begin = async {
        for job in &in_flight {
            start(job).await;
            eventually(async || server.history(&job.workflow_id()).await.contains(GPU_QUEUE)).await;
        }
    };
    server.with_worker(CPU_QUEUE, begin).await;
    start(&not_begun).await;

    RELEASE.set(Release::Patched);
    let finish = async {
        start(&later).await;
        for job in in_flight.iter().chain([&not_begun, &later]) {
            assert!(server.succeeds(&job.workflow_id()).await);
        }
    };
    Box::pin(server.with_worker(GPU_QUEUE, Box::pin(server.with_worker(CPU_QUEUE, finish)))).await;

    let (old, new) =
        (server.history(&in_flight[0].workflow_id()).await, server.history(&not_begun.workflow_id()).await);
    assert_eq!([old.contains("\"caption\""), new.contains("\"caption\"")], [false, true]);
    assert!(replays(&old).await && replays(&new).await);
    RELEASE.set(Release::Unpatched);
    assert!(!replays(&old).await);
}
