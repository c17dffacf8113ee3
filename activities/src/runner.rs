//! What surrounds every activity: its log span, heartbeats, and the recording of its failure.

use std::collections::HashMap;
use std::panic::AssertUnwindSafe;
use std::sync::Arc;

use futures::{FutureExt, TryFutureExt};
use mekiki_domain::analysis::Prompts;
use mekiki_domain::job::Job;
use mekiki_domain::media_info::Cause;
use mekiki_domain::monitoring::Measure;
use mekiki_domain::trace::PAUSED;
use mekiki_steps::{Kinds, Runnable};
use mekiki_store::{Store, StoreError};
use mekiki_workflows::HEARTBEAT_INTERVAL;
use opentelemetry::trace::TraceContextExt;
use temporalio_sdk::ApplicationFailure;
use temporalio_sdk::activities::{ActivityContext, ActivityError};
use tokio::sync::Mutex;
use tracing::{Instrument, Span};

use crate::meter::{self, Account};
use crate::step_error::{Attempt, StepError};

/// A failure that may be an outage is left to Temporal's first, quick retries before it is judged.
const FIRST_JUDGED_ATTEMPT: u32 = 3;

pub(crate) struct Runner {
    pub store: Store,
    pub slots: usize,
    pub kinds: Kinds,
    pipelines: Mutex<HashMap<String, Arc<Runnable>>>,
    pub prompts: Mutex<HashMap<String, Arc<Prompts>>>,
}

impl Runner {
    pub fn new(store: Store, kinds: Kinds, slots: usize) -> Self {
        Self { store, slots, kinds, pipelines: Mutex::default(), prompts: Mutex::default() }
    }

    pub async fn pipeline(&self, name: &str) -> Result<Arc<Runnable>, StepError> {
        if let Some(pipeline) = self.pipelines.lock().await.get(name) {
            return Ok(pipeline.clone());
        }
        let unregistered =
            || StepError::Outage(Cause::new("pipeline", "no GPU worker has registered this pipeline yet"));
        let registered = self.store.pipeline(name).await?.ok_or_else(unregistered)?;
        let pipeline = Arc::new(self.kinds.load(registered).map_err(StoreError::LaterPipeline)?);
        self.pipelines.lock().await.insert(name.to_owned(), pipeline.clone());
        Ok(pipeline)
    }

    pub async fn run<T: Send>(
        &self,
        ctx: &ActivityContext,
        job: &Job,
        step: &str,
        work: Attempt<'_, T>,
    ) -> Result<T, ActivityError> {
        let attempt = ctx.info().attempt;
        let work =
            work.or_else(|failure| async move { Err(self.judge(job, attempt, failure).await?) }).boxed();
        let facts = self.store.job_facts(job).await.map_err(|error| report(error.into()))?;
        let trace = opentelemetry::Context::current().span().span_context().clone();
        let span = tracing::error_span!(
            "step",
            medium = %job.medium_id,
            name = %ctx.info().activity_type,
            album = %job.album_id,
            album_external_id = facts.album_external_id,
            external_ids = ?facts.external_ids,
            trace_id = trace.is_valid().then(|| display(trace.trace_id())),
        );
        // The medium stays pending with the results that it has, and the reconciler starts it again afterwards.
        if facts.album_paused && !job.shadow {
            span.in_scope(|| tracing::info!("its album is paused"));
            return Err(activity_error(PAUSED.to_owned(), false));
        }
        run_recorded(ctx, Account::of(job, step), span, work, |failure| self.record(job, failure)).await
    }

    /// The worker's own message stays in Temporal, with the failed activity.
    pub async fn record_external_failure(&self, job: &Job, step: &str) -> Result<(), StepError> {
        Account::of(job, step).add(Measure::StepErrors, 1);
        let message =
            format!("the worker of the step {step} kept failing; see the workflow {}", job.workflow_id());
        Ok(self.record(job, StepError::Failed(Cause::new("step_failed", message))).await?)
    }

    /// Work that keeps failing while other media succeed becomes this medium's failure.
    async fn judge(&self, job: &Job, attempt: u32, failure: StepError) -> Result<StepError, StoreError> {
        Ok(match failure {
            failure if attempt < FIRST_JUDGED_ATTEMPT => failure,
            // Ending a shadow costs its medium nothing, and a backfill waits for every shadow to end.
            StepError::Waiting(cause) | StepError::Suspect(cause) | StepError::Misfit(cause)
                if job.shadow =>
            {
                StepError::Failed(cause)
            }
            StepError::Misfit(cause) if self.store.has_served_others(job).await? => StepError::Failed(cause),
            StepError::Suspect(cause) | StepError::Misfit(cause) => {
                match self.store.suspect(job, &cause).await? {
                    true => StepError::Failed(cause),
                    false => StepError::Suspect(cause),
                }
            }
            failure => failure,
        })
    }

    async fn record(&self, job: &Job, failure: StepError) -> Result<(), StoreError> {
        let count = |ended: bool, outcome| {
            if ended {
                meter::ended(job, outcome)
            }
        };
        match &failure {
            StepError::Outage(_) | StepError::Suspect(_) | StepError::Misfit(_) => Ok(()),
            StepError::Waiting(_) if job.shadow => Ok(()),
            StepError::Rejected(cause) | StepError::Failed(cause) if job.shadow => {
                self.store.end_shadow(job, Some(cause)).await
            }
            StepError::Waiting(cause) => self.store.note_waiting(job, cause).await,
            StepError::Rejected(cause) => {
                self.store.reject(job, cause).await.map(|ended| count(ended, "rejected"))
            }
            StepError::Failed(cause) => self.store.fail(job, cause).await.map(|ended| count(ended, "failed")),
        }
    }
}

/// For work whose failure has to reach Postgres before Temporal hears of it.
pub(crate) async fn run_recorded<T, F: Future<Output = Result<(), StoreError>>>(
    ctx: &ActivityContext,
    account: Account<'_>,
    span: Span,
    work: Attempt<'_, T>,
    record: impl FnOnce(StepError) -> F,
) -> Result<T, ActivityError> {
    let recorded = async {
        // Temporal would retry a panic for ever.
        let panicked =
            |_| Err(StepError::Failed(Cause::new("internal", "the step panicked; see the worker's log")));
        match AssertUnwindSafe(work).catch_unwind().await.unwrap_or_else(panicked) {
            Ok(output) => {
                tracing::debug!("done");
                Ok(output)
            }
            Err(failure) => Err(match record(failure.clone()).await {
                Ok(()) => report(failure),
                Err(error) => report(StepError::Outage(Cause::new("postgres", error))),
            }),
        }
    };
    with_heartbeats(ctx, account, recorded).instrument(span).await
}

pub(crate) async fn run_chore<T>(
    ctx: &ActivityContext,
    step: &'static str,
    chore: Attempt<'_, T>,
) -> Result<T, ActivityError> {
    with_heartbeats(ctx, Account::shared(step), async { chore.await.map_err(report) }).await
}

/// The log gets the message. Temporal gets the code alone, since a message may describe the file.
fn report(failure: StepError) -> ActivityError {
    let (cause, retry) = match failure {
        StepError::Outage(cause)
        | StepError::Waiting(cause)
        | StepError::Suspect(cause)
        | StepError::Misfit(cause) => {
            tracing::warn!(code = cause.code, "will retry: {cause}");
            (cause, true)
        }
        StepError::Rejected(cause) => {
            tracing::info!(code = cause.code, "rejected: {cause}");
            (cause, false)
        }
        StepError::Failed(cause) => {
            tracing::error!(code = cause.code, "failed: {cause}");
            (cause, false)
        }
    };
    activity_error(cause.code, retry)
}

fn activity_error(code: String, retry: bool) -> ActivityError {
    let failure = ApplicationFailure::builder(code.clone()).type_name(code).non_retryable(!retry);
    ActivityError::Application(Box::new(failure.build()))
}

/// An activity that ends within one interval, as a photo's do, sends none.
async fn with_heartbeats<T>(
    ctx: &ActivityContext,
    account: Account<'_>,
    work: impl Future<Output = Result<T, ActivityError>>,
) -> Result<T, ActivityError> {
    meter::waited(ctx.info());
    // A workflow's first activity answers for the workflow's start as well.
    account.add(Measure::Actions, 1 + u64::from(ctx.info().activity_id == "1" && ctx.info().attempt == 1));
    let beat = async {
        loop {
            tokio::time::sleep(HEARTBEAT_INTERVAL).await;
            ctx.record_heartbeat(()).await.ok();
            account.add(Measure::Actions, 1);
        }
    };
    tokio::select! {
        outcome = work => outcome,
        // The worker is stopping, or Temporal has given up on this attempt. Either way it runs again.
        () = ctx.cancelled() => Err(report(StepError::Outage(Cause::new("interrupted", "the attempt was interrupted")))),
        never = beat => never,
    }
}
