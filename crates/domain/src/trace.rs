//! Where one medium is on its way through its pipeline.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::ids::{AlbumId, MediumId};
use crate::media_info::Cause;
use crate::monitoring::QueueDepth;
use crate::record::{Status, UploadIds};

/// The cause with which a workflow ends while its album is paused.
pub const PAUSED: &str = "paused";
/// The last step of every run.
pub const PUBLISH: &str = "best_shot";

/// A medium that is not finished.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[schema(as = WaitingMedium)]
pub struct Waiting {
    pub album_id: AlbumId,
    pub medium_id: MediumId,
    pub pipeline: String,
    /// Since it was queued.
    pub seconds: f64,
    /// Those that have no result, and need no other step first.
    pub steps: Vec<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Trace {
    pub album_id: AlbumId,
    pub album_external_id: Option<String>,
    pub album_paused: bool,
    pub medium_id: MediumId,
    pub uploads: Vec<UploadIds>,
    pub uploaded_at: Timestamp,
    /// Of its latest run. Its record may still show an earlier one's analysis.
    pub status: Status,
    pub error: Option<Cause>,
    pub pipeline: String,
    pub generation: i32,
    /// Runs that have failed.
    pub failures: i32,
    pub queued_at: Timestamp,
    pub retry_at: Option<Timestamp>,
    pub analyzed_at: Option<Timestamp>,
    #[serde(default)]
    pub workflow: WorkflowTrace,
    #[serde(default)]
    pub steps: Vec<StepTrace>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
pub struct WorkflowTrace {
    pub id: String,
    pub state: WorkflowState,
    /// In Temporal's UI, where that is configured.
    pub url: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum WorkflowState {
    Running,
    Ended,
    /// It has not been started, or Temporal no longer keeps it.
    Absent,
    /// Temporal does not answer.
    #[default]
    Unknown,
}

/// Times and attempts come from Temporal, and are null where it has none.
#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
pub struct StepTrace {
    pub name: String,
    pub state: StepState,
    pub queued_at: Option<Timestamp>,
    /// Of its latest attempt.
    pub started_at: Option<Timestamp>,
    pub ended_at: Option<Timestamp>,
    /// Those that have begun.
    pub attempts: Option<i32>,
    /// Why the last one that failed did.
    pub cause: Option<String>,
    /// Its own work, without the steps that shared its activity.
    pub milliseconds: Option<f32>,
    pub queue: Option<String>,
    /// While it waits there or runs.
    pub queue_now: Option<QueueDepth>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum StepState {
    #[default]
    NotStarted,
    /// It waits for a worker.
    Queued,
    Running,
    /// An attempt failed, and it waits for the next.
    Retrying,
    Done,
    Failed,
}

impl StepState {
    pub fn is_under_way(self) -> bool {
        matches!(self, Self::Queued | Self::Running | Self::Retrying)
    }
}
