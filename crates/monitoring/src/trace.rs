//! Joins what Postgres and Temporal each know of one medium's run.

use mekiki_domain::job::Job;
use mekiki_domain::pipeline::PREPARE;
use mekiki_domain::record::Status;
use mekiki_domain::trace::{PAUSED, PUBLISH, StepState, StepTrace, Trace, WorkflowState, WorkflowTrace};
use mekiki_store::{StoreError, Traced};
use mekiki_workflows::CPU_QUEUE;
use mekiki_workflows::queues::short_name;

use crate::Monitor;
use crate::health::PATIENCE;

impl Monitor {
    /// What Postgres knows is given even where Temporal does not answer.
    pub async fn trace(&self, Traced { trace, milliseconds }: Traced) -> Result<Trace, StoreError> {
        let Trace { album_id, medium_id, generation, .. } = trace;
        let id = Job {
            album_id,
            medium_id,
            pipeline: trace.pipeline.clone(),
            generation,
            bulk: false,
            shadow: false,
        }
        .workflow_id();
        let asked = tokio::time::timeout(PATIENCE, self.temporal.progress(&id)).await;
        let progress = asked.ok().and_then(Result::ok).unwrap_or_default();
        let pipeline = self.store.pipeline(&trace.pipeline).await?;
        let own_steps = pipeline.iter().flat_map(|pipeline| pipeline.steps());
        let step = |name: &str| {
            let scheduled = progress.steps.iter().rfind(|step| step.name == name);
            let scheduled = scheduled.filter(|step| step.cause.as_deref() != Some(PAUSED)).cloned();
            let step = scheduled.unwrap_or_else(|| StepTrace { name: name.to_owned(), ..Default::default() });
            // A step saves its own result, whatever becomes of the others in its activity.
            let milliseconds = milliseconds.get(name).copied();
            StepTrace { state: milliseconds.map_or(step.state, |_| StepState::Done), milliseconds, ..step }
        };
        let mut steps = Vec::from_iter([PREPARE].into_iter().chain(own_steps).chain([PUBLISH]).map(step));
        conclude(&trace, progress.state, &mut steps);
        for step in &mut steps {
            if let Some(queue) = step.queue.take() {
                if step.state.is_under_way() {
                    step.queue_now = self.depth(&queue).await;
                }
                step.queue = Some(short_name(&queue).to_owned());
            }
        }
        Ok(Trace { workflow: WorkflowTrace { id, state: progress.state, url: None }, steps, ..trace })
    }
}

/// Fills in what no activity shows. Publishing is a local one, of which Temporal shows nothing until it has ended.
fn conclude(trace: &Trace, workflow: WorkflowState, steps: &mut [StepTrace]) {
    let is_accounted_for =
        steps.iter().any(|step| step.state.is_under_way() || step.state == StepState::Failed);
    let next = match trace.status {
        Status::Analyzed => steps.last_mut(),
        _ if is_accounted_for => None,
        _ => steps.iter_mut().find(|step| step.state != StepState::Done),
    };
    let Some(next) = next else { return };
    match trace.status {
        Status::Analyzed => (next.state, next.ended_at) = (StepState::Done, trace.analyzed_at),
        Status::Rejected | Status::Failed => {
            (next.state, next.cause) =
                (StepState::Failed, trace.error.as_ref().map(|cause| cause.code.clone()))
        }
        // Between activities, the workflow itself needs a CPU worker.
        Status::Pending if workflow == WorkflowState::Running => {
            (next.state, next.queue) = (StepState::Queued, Some(CPU_QUEUE.to_owned()))
        }
        Status::Pending => {}
    }
}
