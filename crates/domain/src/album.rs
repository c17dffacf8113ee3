//! An album is one family: the unit of access, bursts, fairness and deletion.

use jiff::Timestamp;
use jiff::tz::TimeZone;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::access::BucketFolder;
use crate::ids::AlbumId;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Album {
    pub id: AlbumId,
    /// Unique.
    pub name: String,
    pub external_id: Option<String>,
    /// The IANA zone of media that name none themselves.
    pub timezone: String,
    /// Where the album's own keys may register S3 objects.
    pub source_folder: Option<BucketFolder>,
    /// Whether faces are grouped into people. Without it, no face embedding is kept.
    pub recognition: bool,
    pub created_at: Timestamp,
}

impl Album {
    pub fn zone(&self) -> Result<TimeZone, jiff::Error> {
        TimeZone::get(&self.timezone)
    }
}
