//! Backfills and imports: long runs of low-priority work, fed to the workers at a set rate.

use std::time::Duration;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::ids::{AlbumId, TaskId};
use crate::media_info::Cause;
use crate::trace::Waiting;

/// A task feeds once in this time, or more seldom where its rate is under one a second.
const TICK: Duration = Duration::from_secs(1);
/// How many seconds of its rate may wait at the workers. It limits the work that continues after a pause.
const SECONDS_IN_FLIGHT: f64 = 5.0;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Task {
    pub id: TaskId,
    pub kind: TaskKind,
    pub state: TaskState,
    /// A backfill's target.
    pub pipeline: Option<String>,
    /// Set in a rollback's backfill, which takes only this pipeline's media.
    pub from_pipeline: Option<String>,
    pub album_id: Option<AlbumId>,
    /// Media a second, at most.
    pub rate: f64,
    /// A backfill's grows while it counts the albums, ahead of its work. Media may come and go after that.
    pub total: u64,
    /// Handed to the workers so far. This counts those `in_flight` and `failed`.
    pub started: u64,
    pub in_flight: u64,
    pub failed: u64,
    /// Entries of a manifest that could not be added, or albums that kept their embedding model
    /// because a medium failed or the new model contradicts their users.
    pub skipped: u64,
    pub created_at: Timestamp,
    /// Up to five of its unfinished media, the oldest first.
    pub oldest: Vec<Waiting>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum TaskKind {
    Backfill,
    Import,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum TaskState {
    Running,
    Paused,
    Cancelled,
    Done,
}

/// One line of an import's manifest.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct ManifestEntry {
    /// The album's `external_id`. A new one makes an album.
    pub album: String,
    /// The zone of an album that this makes; UTC by default.
    pub timezone: Option<String>,
    pub bucket: String,
    pub key: String,
    /// The upload's.
    pub external_id: Option<String>,
    /// When it was taken, in RFC 3339. It counts where the file itself has no date.
    pub taken: Option<Timestamp>,
    /// When the family says that it was taken, as for an upload. It corrects the file's own date.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub known_time: Option<String>,
    /// Where they say that it was taken, as for an upload.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub known_place: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct ManifestLine {
    pub line: u64,
    pub entry: ManifestEntry,
    /// Why it could not be added.
    pub problem: Option<Cause>,
}

impl Task {
    /// How many media to start now.
    pub fn budget(&self) -> u64 {
        let room = ((self.rate * SECONDS_IN_FLIGHT).ceil() as u64).saturating_sub(self.in_flight);
        room.min((self.rate as u64).max(1))
    }

    /// How long to wait after starting so many.
    pub fn pause_after(&self, started: u64) -> Duration {
        TICK.max(Duration::from_secs_f64(started as f64 / self.rate))
    }
}
