//! Deterministic orchestration, the declarations of its activities, and the client that starts it.
//!
//! Payloads carry ids and versions only: no pixels, embeddings, file names or places.

mod broken_off;
mod client;
pub mod keepsakes;
pub mod medium;
pub mod people;
pub mod pipelines;
pub mod playback;
mod progress;
pub mod queues;
mod schedules;
mod setup;
pub mod tasks;
#[cfg(test)]
mod tests;
mod unreplayable;
pub mod upkeep;

use std::time::Duration;

use temporalio_common::RetryPolicy;
use temporalio_sdk::{ActivityOptions, WorkerOptions, WorkflowRegistrationError};

pub use crate::client::{Launch, Temporal, TemporalConfig, TemporalError};
pub use crate::progress::Progress;
pub use crate::setup::SEARCH_ATTRIBUTES;

/// Workflow tasks, decoding and publishing.
pub const CPU_QUEUE: &str = "mekiki-cpu";
/// The models.
pub const GPU_QUEUE: &str = "mekiki-gpu";
/// Movies and photobooks, which have slots of their own so that no upload waits for one.
pub const RENDER_QUEUE: &str = "mekiki-render";

/// How often a running activity says that its worker is alive.
pub const HEARTBEAT_INTERVAL: Duration = Duration::from_secs(4);
/// How long the work of a dead worker waits before another takes it.
const HEARTBEAT_TIMEOUT: Duration = Duration::from_secs(15);

/// An outage retries without limit. This cap is the longest that work waits once it has ended.
const LONGEST_BACKOFF: Duration = Duration::from_secs(30);

/// A caller waits for the answer of a check, so those are the only workflows that give up.
const PATIENCE: Duration = Duration::from_secs(300);

/// Temporal serves lower numbers first; 3 is its default.
mod priority {
    pub const UPKEEP: u32 = 1;
    /// A check that a caller waits for.
    pub const CHECK: u32 = 2;
    pub const UPLOAD: u32 = 3;
    pub const BULK: u32 = 4;
    /// What nobody waits for.
    pub const BACKGROUND: u32 = 5;
}

/// What a medium caused is counted in Postgres and is not retryable. All else retries for ever.
fn for_ever() -> RetryPolicy {
    RetryPolicy::builder().maximum_interval(LONGEST_BACKOFF).build()
}

fn options(queue: &str, timeout: Duration, summary: &str) -> ActivityOptions {
    ActivityOptions::with_start_to_close_timeout(timeout)
        .task_queue(queue.to_owned())
        .heartbeat_timeout(HEARTBEAT_TIMEOUT)
        .retry_policy(for_ever())
        .summary(summary.to_owned())
        .build()
}

/// A macro, since a worker's options and a replayer's share no trait.
macro_rules! register_all {
    ($options:expr) => {
        (|| {
            $options.register_workflow::<$crate::medium::AnalyzeMedium>()?;
            $options.register_workflow::<$crate::people::RegroupAlbum>()?;
            $options.register_workflow::<$crate::keepsakes::MakeKeepsake>()?;
            $options.register_workflow::<$crate::keepsakes::CheckMusic>()?;
            $options.register_workflow::<$crate::playback::MakePlayback>()?;
            $options.register_workflow::<$crate::tasks::RunTask>()?;
            $options.register_workflow::<$crate::pipelines::CheckPipeline>()?;
            $options.register_workflow::<$crate::upkeep::Reconcile>()?;
            $options.register_workflow::<$crate::upkeep::Tidy>()?;
            $options.register_workflow::<$crate::upkeep::WatchCanary>()?;
            $options.register_workflow::<$crate::upkeep::PlanKeepsakes>().map(drop)
        })()
    };
}
use register_all;

pub fn register_workflows(options: &mut WorkerOptions) -> Result<(), WorkflowRegistrationError> {
    register_all!(options)
}
