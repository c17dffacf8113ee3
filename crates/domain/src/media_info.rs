//! What a file says about itself: the result of the prepare step.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::capture::EmbeddedDates;
use crate::geometry::Size;
use crate::notes::Notes;

/// The largest file that is accepted: above an hour of a phone's 4K video at 30 frames a second.
pub const MAX_FILE_BYTES: u64 = 20_000_000_000;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct MediaInfo {
    pub kind: Kind,
    /// Decided by the bytes, never by the name.
    pub mime_type: String,
    /// Upright and full size, in stored pixels. Frames have the displayed shape, which differs in
    /// anamorphic video, so each axis has its own scale.
    pub size: Size,
    /// Seconds.
    pub duration: Option<f64>,
    pub dates: EmbeddedDates,
    pub location: Option<Location>,
    /// Make and model.
    pub camera: Option<String>,
    pub origin: Origin,
    /// The identifier that the two halves of a Live Photo share.
    pub pair_id: Option<String>,
    /// A photo whose file is cut short, so that part of the picture is missing.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub damaged: bool,
    /// A video that every browser plays without a copy.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub plays_as_is: bool,
    /// Digests that new metadata leaves unchanged: of its decoded pixels, and of its thumbnail.
    #[serde(default)]
    pub pixels: Vec<String>,
    #[serde(default, skip_serializing_if = "Notes::is_empty")]
    pub notes: Notes,
    /// EXIF's value, where the picture is not stored upright.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub orientation: Option<u8>,
    /// Each frame's second, in order. A photo has the one frame `None`.
    pub frames: Vec<Option<f64>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    Photo,
    Video,
}

/// What made a file, as far as its own bytes tell.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Origin {
    /// Or anything that does not show itself to be one of the others.
    #[default]
    Camera,
    /// A screenshot or a screen recording.
    Screen,
    /// One of mekiki's own movies.
    Mekiki,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Location {
    pub lat: f64,
    pub lon: f64,
}

impl Location {
    /// `None` off the globe, and at 0,0, which cameras write when they have no fix.
    pub fn new(lat: f64, lon: f64) -> Option<Self> {
        (lat.abs() <= 90.0 && lon.abs() <= 180.0 && (lat, lon) != (0.0, 0.0)).then_some(Self { lat, lon })
    }
}

/// Why a medium has no analysis.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema, thiserror::Error)]
#[error("{message}")]
pub struct Cause {
    /// Stable, in snake case.
    pub code: String,
    pub message: String,
}

impl Cause {
    pub fn new(code: &str, message: impl ToString) -> Self {
        Self { code: code.to_owned(), message: message.to_string() }
    }
}

/// A pipeline's choices for the prepare step.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct PrepareSettings {
    /// The most pixels in a photo's frame. A panorama gets more.
    pub photo_pixels: u32,
    /// The most pixels in a video's frame.
    pub video_pixels: u32,
    /// The longest gap between a video's samples, while `max_frames` allows.
    pub sample_seconds: f64,
    /// The most samples of one video.
    pub max_frames: u32,
}

impl Default for PrepareSettings {
    fn default() -> Self {
        Self {
            // Photos of 8 to 16 MP fit at half scale, the cheapest to decode.
            photo_pixels: 2048 * 2048,
            video_pixels: 1280 * 720,
            // Whoever is on screen for 3 s is in a sample.
            sample_seconds: 2.0,
            // Five minutes at that rate, longer than nearly every family clip.
            max_frames: 150,
        }
    }
}
