//! The changes that an application is told of.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::ids::{AlbumId, EventId, KeepsakeId, MediumId};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Change {
    /// The medium has its first analysis.
    Published,
    /// Its analysis, its capture time or its files changed.
    Republished,
    /// One of its faces is taken for another person, or for nobody.
    Regrouped,
    /// It joined or left a burst, or became or stopped being the best shot.
    BurstChanged,
    /// It turned out to be part of another medium, whose record its id answers with.
    Merged,
    Rejected,
    /// It kept failing, and waits for an operator.
    Parked,
    Deleted,
    /// The album went, with all its media.
    AlbumDeleted,
    /// A movie or a photobook has a new file.
    KeepsakeReady,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Event {
    /// The same in the feed and in every delivery of the webhook.
    pub id: EventId,
    #[serde(rename = "type")]
    pub change: Change,
    pub album_id: AlbumId,
    pub medium_id: Option<MediumId>,
    pub keepsake_id: Option<KeepsakeId>,
    pub timestamp: Timestamp,
}
