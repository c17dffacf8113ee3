//! Deterministic orchestration, the declarations of its activities, and the client that starts it.
//!
//! Payloads carry ids and versions only: no pixels, embeddings, file names or places.

mod client;
pub mod medium;
mod setup;
pub mod upkeep;

use std::time::Duration;

pub use crate::client::{Launch, Temporal, TemporalConfig, TemporalError};
pub use crate::setup::SEARCH_ATTRIBUTES;

/// Workflow tasks, decoding and publishing.
pub const CPU_QUEUE: &str = "mekiki-cpu";
/// The models.
pub const GPU_QUEUE: &str = "mekiki-gpu";

/// How often a running activity says that its worker is alive.
pub const HEARTBEAT_INTERVAL: Duration = Duration::from_secs(4);
/// How long the work of a dead worker waits before another takes it.
const HEARTBEAT_TIMEOUT: Duration = Duration::from_secs(15);

/// Temporal serves lower numbers first; 3 is its default.
mod priority {
    pub const UPKEEP: u32 = 1;
    pub const UPLOAD: u32 = 3;
    pub const BULK: u32 = 4;
}
