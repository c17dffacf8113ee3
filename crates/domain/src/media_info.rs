//! What a file says about itself: the result of the prepare step.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::capture::EmbeddedDates;
use crate::geometry::Size;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct MediaInfo {
    pub kind: Kind,
    /// Decided by the bytes, never by the name.
    pub mime_type: String,
    /// Upright and full size.
    pub size: Size,
    /// Seconds.
    pub duration: Option<f64>,
    pub dates: EmbeddedDates,
    pub location: Option<Location>,
    /// Make and model.
    pub camera: Option<String>,
    /// The identifier that the two halves of a Live Photo share.
    pub pair_id: Option<String>,
    /// Each frame's second, in order. A photo has the one frame `None`.
    pub frames: Vec<Option<f64>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    Photo,
    Video,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Location {
    pub lat: f64,
    pub lon: f64,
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
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct PrepareSettings {}
