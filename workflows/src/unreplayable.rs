//! Ending the workflows of an earlier release that this one cannot replay. Temporal would keep them open for ever.

use futures::TryStreamExt;
use jiff::{SignedDuration, Timestamp};
use temporalio_client::errors::WorkflowInteractionError;
use temporalio_client::{WorkflowExecutionInfo, WorkflowTerminateOptions};
use temporalio_common::protos::temporal::api::enums::v1::EventType;
use temporalio_common::protos::temporal::api::history::v1::{History, HistoryEvent};
use temporalio_sdk::workflow_replayer::WorkflowReplayFailure::{Nondeterminism, WorkflowTaskFailure};
use temporalio_sdk::workflow_replayer::{WorkflowReplayError, WorkflowReplayer, WorkflowReplayerOptions};
use tokio::runtime::Handle;
use tokio::task::spawn_blocking;

use crate::{CPU_QUEUE, Temporal, TemporalError};

/// The time of the upgrade is not from Temporal's clock.
const CLOCK_DIFFERENCE: SignedDuration = SignedDuration::from_secs(60);

impl Temporal {
    /// Of those that began before the upgrade. Returns how many it ended.
    pub async fn end_unreplayable(&self, upgraded_at: Timestamp) -> Result<u64, TemporalError> {
        let (client, before, mut ended) = (self.client().await?, upgraded_at + CLOCK_DIFFERENCE, 0);
        let query =
            format!("TaskQueue = '{CPU_QUEUE}' AND ExecutionStatus = 'Running' AND StartTime < '{before}'");
        let mut running = client.list_workflows(query, Default::default());
        while let Some(listed) = running.try_next().await.map_err(TemporalError::of)? {
            let run = WorkflowExecutionInfo::builder().namespace(self.namespace()).workflow_id(listed.id());
            let run = run.run_id(listed.run_id()).build().bind_untyped(client.clone());
            let events = unless_gone(run.fetch_history(Default::default()).into_events().await)?;
            if let Some(fault) = replay_fault(events.unwrap_or_default()).await? {
                let why = WorkflowTerminateOptions::builder().reason(fault).build();
                ended += u64::from(unless_gone(run.terminate(why).await)?.is_some());
            }
        }
        Ok(ended)
    }
}

/// Why this release's code does not fit the history, if it does not.
pub(crate) async fn replay_fault(mut events: Vec<HistoryEvent>) -> Result<Option<String>, TemporalError> {
    // What follows the commands of the last completed task is no replay: it has yet to happen.
    let is = |kind| move |event: &HistoryEvent| event.event_type() == kind;
    let Some(completed) = events.iter().rposition(is(EventType::WorkflowTaskCompleted)) else {
        return Ok(None);
    };
    if let Some(next) = events[completed..].iter().position(is(EventType::WorkflowTaskScheduled)) {
        events.truncate(completed + next);
    }
    let mut options = WorkflowReplayerOptions::new().build();
    crate::register_all!(options).map_err(TemporalError::of)?;
    let replay =
        async move || WorkflowReplayer::new(options)?.replay_workflow(History { events }.into()).await;
    // A replay is not `Send`.
    match spawn_blocking(|| Handle::current().block_on(replay())).await.map_err(TemporalError::of)? {
        Err(WorkflowReplayError::Replay(
            Nondeterminism { message, .. } | WorkflowTaskFailure { message, .. },
        )) => Ok(Some(message)),
        // A fault of the replayer itself says nothing of the workflow.
        Err(WorkflowReplayError::Replay(_)) => Ok(None),
        replayed => replayed.map(|()| None).map_err(TemporalError::of),
    }
}

/// A workflow may end after it was listed.
fn unless_gone<T>(outcome: Result<T, WorkflowInteractionError>) -> Result<Option<T>, TemporalError> {
    match outcome {
        Err(WorkflowInteractionError::NotFound(_)) => Ok(None),
        outcome => outcome.map(Some).map_err(TemporalError::of),
    }
}
