//! The changes that an application is told of.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::ids::{AlbumId, EventId, KeepsakeId, MediumId, PersonId};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Change {
    /// The medium has its first analysis.
    Published,
    /// Its analysis, its capture time, its place or the video half of its Live Photo changed.
    Republished,
    /// It gained or lost an upload, which may change its `file` and `external_id`, or `missing` changed.
    UploadsChanged,
    /// It was favoured or pinned, or no longer is.
    Marked,
    Hidden,
    Unhidden,
    /// The `person` or the `age_months` of one of its faces changed.
    Regrouped,
    /// It joined or left a burst, became or stopped being the best shot, or is the best of one that changed size.
    BurstChanged,
    /// It turned out to be part of another medium, whose record its id answers with.
    Merged,
    Rejected,
    /// It kept failing, and waits for an operator.
    Parked,
    Deleted,
    /// A person is new, has another name, birth date or cover, is no longer hidden, or joined or left the list.
    PersonChanged,
    PersonHidden,
    PersonDeleted,
    /// The album's settings changed.
    AlbumChanged,
    /// The album went, with all its media.
    AlbumDeleted,
    /// A movie or a photobook has a new file.
    KeepsakeReady,
    /// A movie or a photobook is new, was edited, lost its file, or failed.
    KeepsakeChanged,
    KeepsakeDeleted,
}

impl Change {
    /// What it is to a reader for whom hidden things do not exist.
    pub fn without_hiding(self) -> Self {
        match self {
            Self::Hidden => Self::Deleted,
            Self::Unhidden => Self::Published,
            Self::PersonHidden => Self::PersonDeleted,
            other => other,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Event {
    /// The same in the feed and in every delivery of the webhook.
    pub id: EventId,
    #[serde(rename = "type")]
    pub change: Change,
    pub album_id: AlbumId,
    pub album_external_id: Option<String>,
    pub medium_id: Option<MediumId>,
    /// Of the medium's uploads at that time, or just before it was deleted.
    pub external_ids: Vec<String>,
    pub keepsake_id: Option<KeepsakeId>,
    pub person_id: Option<PersonId>,
    pub timestamp: Timestamp,
}

/// What the webhook posts.
#[derive(Serialize, ToSchema)]
pub struct WebhookMessage {
    #[serde(rename = "type")]
    change: Change,
    timestamp: Timestamp,
    data: WebhookData,
}

#[derive(Serialize, ToSchema)]
struct WebhookData {
    album_id: AlbumId,
    album_external_id: Option<String>,
    medium_id: Option<MediumId>,
    /// Of the medium's uploads at that time, or just before it was deleted.
    external_ids: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    keepsake_id: Option<KeepsakeId>,
    #[serde(skip_serializing_if = "Option::is_none")]
    person_id: Option<PersonId>,
}

impl From<Event> for WebhookMessage {
    fn from(event: Event) -> Self {
        let Event { album_id, album_external_id, medium_id, external_ids, keepsake_id, person_id, .. } =
            event;
        let data =
            WebhookData { album_id, album_external_id, medium_id, external_ids, keepsake_id, person_id };
        Self { change: event.change, timestamp: event.timestamp, data }
    }
}
