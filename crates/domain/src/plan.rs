//! What a workflow has to run for one medium. It holds names alone, since it passes through Temporal.

use serde::{Deserialize, Serialize};

/// Each stage starts when the one before has ended.
pub type Plan = Vec<Stage>;

/// Activities that run at the same time.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Stage {
    /// These share one activity on the GPU queue, which runs each after those that it needs.
    pub built_in: Vec<String>,
    pub external: Vec<ExternalStep>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ExternalStep {
    pub name: String,
    pub queue: String,
    /// For one attempt.
    pub timeout_seconds: u32,
    /// How long until the workflow continues without it. `None` waits for ever.
    pub wait_seconds: Option<u32>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub heartbeat_seconds: Option<u32>,
}
