//! When a medium was taken.

use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::TimeZone;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

/// The dates inside a file, and the time zone of its GPS position.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct EmbeddedDates {}

/// What one upload says about the time, apart from its bytes.
#[derive(Clone, Debug, PartialEq)]
pub struct UploadDates {
    /// The file's name, without folders.
    pub name: String,
    /// From a Google Takeout sidecar.
    pub sidecar: Option<Timestamp>,
    pub modified: Option<Timestamp>,
    pub uploaded: Timestamp,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Captured {
    /// The wall clock, in whole seconds.
    #[schema(value_type = String, example = "2024-05-03T14:52:07")]
    pub local: DateTime,
    #[schema(example = "+09:00")]
    pub offset: String,
    pub source: String,
}

impl Captured {
    /// Whether the time is known to the second, as a burst needs.
    pub fn is_exact(&self) -> bool {
        false
    }
}

/// `uploads` holds at least one; their order does not matter.
pub fn capture_time(_embedded: &EmbeddedDates, uploads: &[UploadDates], album_zone: &TimeZone) -> Captured {
    let zoned = uploads[0].uploaded.to_zoned(album_zone.clone());
    Captured { local: zoned.datetime(), offset: zoned.strftime("%:z").to_string(), source: "upload".into() }
}
