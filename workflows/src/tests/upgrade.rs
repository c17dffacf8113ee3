//! An upgrade ends the workflows that it cannot replay, and no others.

use std::fs;
use std::time::Duration;

use jiff::{SignedDuration, Timestamp};
use mekiki_domain::job::Job;
use serde_json::{Value, json};
use temporalio_common::protos::temporal::api::enums::v1::EventType;
use temporalio_macros::{activities, workflow, workflow_methods};
use temporalio_sdk::activities::{ActivityContext, ActivityError};
use temporalio_sdk::{WorkflowContext, WorkflowResult};

use super::server::{Server, events, eventually, histories, job, worker_options};
use crate::unreplayable::replay_fault;
use crate::{CPU_QUEUE, GPU_QUEUE, Launch, options, register_workflows};

/// As in release 0.1.0, with an answer and an activity that this release does not know.
#[workflow]
#[derive(Default)]
struct OldAnalyzeMedium;

#[workflow_methods]
impl OldAnalyzeMedium {
    #[run(name = "AnalyzeMedium")]
    async fn run(ctx: &mut WorkflowContext<Self>, job: Job) -> WorkflowResult<()> {
        let on = |queue| options(queue, Duration::from_secs(600), "");
        ctx.execute_activity(OldAnswers::prepare, job.clone(), on(CPU_QUEUE)).await?;
        Ok(ctx.execute_activity(OldAnswers::pose, job, on(GPU_QUEUE)).await?)
    }
}

struct OldAnswers;

#[activities]
impl OldAnswers {
    #[activity(name = "prepare")]
    async fn prepare(_: ActivityContext, _job: Job) -> Result<Value, ActivityError> {
        Ok(json!({"needs": ["pose"]}))
    }

    #[activity(name = "pose")]
    async fn pose(_: ActivityContext, _job: Job) -> Result<(), ActivityError> {
        Ok(())
    }
}

#[tokio::test]
async fn the_reconciler_hears_of_those_that_were_ended_and_the_others_finish() {
    let (server, began) = (Server::start().await, Timestamp::now());
    let (temporal, [old, only_prepared, current]) = (&server.temporal, ["p"; 3].map(job));
    let mut old_worker = worker_options(CPU_QUEUE);
    old_worker.register_activities(OldAnswers).register_workflow::<OldAnalyzeMedium>().unwrap();
    server.with_options(old_worker, server.begin(&old)).await;

    // A worker that is stopping still answers, and the next release gets that answer.
    let mut both = worker_options(CPU_QUEUE);
    register_workflows(both.register_activities(OldAnswers)).unwrap();
    temporal.start(&only_prepared, Launch::First).await.unwrap();
    assert!(!server.with_options(both, server.succeeds(&only_prepared.workflow_id())).await);

    server.with_worker(CPU_QUEUE, server.begin(&current)).await;
    let long_ago = began - SignedDuration::from_hours(1);
    assert_eq!(temporal.end_unreplayable(long_ago).await.unwrap(), 0, "since then, only patches are used");
    assert_eq!(temporal.end_unreplayable(Timestamp::now()).await.unwrap(), 1);
    let ended = [old.clone(), only_prepared];
    eventually(async || temporal.broken_off_since(began).await.unwrap() == ended).await;

    let finish = async {
        assert!(temporal.start_if_lost(&old, Launch::Again).await.unwrap());
        for job in [&old, &current] {
            assert!(server.succeeds(&job.workflow_id()).await);
        }
    };
    Box::pin(server.with_worker(GPU_QUEUE, Box::pin(server.with_worker(CPU_QUEUE, finish)))).await;
}

#[tokio::test]
async fn a_recorded_workflow_is_kept_wherever_the_upgrade_finds_it() {
    for path in fs::read_dir(histories()).unwrap().map(|entry| entry.unwrap().path()) {
        let events = events(&fs::read_to_string(&path).unwrap()).await;
        for (end, next) in events.iter().enumerate() {
            // The other events are a task's commands, which are written together with its completion.
            let kind = next.event_type();
            let is_a_stop = kind.as_str_name().contains("_TASK_") && kind != EventType::ActivityTaskScheduled;
            if is_a_stop || kind == EventType::TimerFired {
                let fault = replay_fault(events[..end].to_vec()).await.unwrap();
                assert_eq!(fault, None, "{} before {kind:?}", path.display());
            }
        }
    }
}
