//! What the models find in one frame. Boxes and points are in pixels of the upright original.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::geometry::Rect;

/// A unit vector. Only those of one model can be compared.
pub type Embedding = Vec<f32>;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Face {
    #[serde(rename = "box")]
    pub rect: Rect,
    pub score: f32,
    /// From 0 to 1, as are `smile` and `sharpness`.
    pub eyes_open: f32,
    pub smile: f32,
    pub sharpness: f32,
    /// The second within a video.
    pub at: Option<f64>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Pose {
    #[serde(rename = "box")]
    pub rect: Rect,
    pub score: f32,
    /// COCO's 17, in COCO's order, each `[x, y, score]`.
    pub keypoints: Vec<[f32; 3]>,
    pub at: Option<f64>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Subject {
    pub label: String,
    #[serde(rename = "box")]
    pub rect: Rect,
    pub score: f32,
    pub at: Option<f64>,
}

/// The pose step's result.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Bodies {
    pub subjects: Vec<Subject>,
    pub poses: Vec<Pose>,
}

/// The scene step's result: one frame as a whole.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct View {
    pub at: Option<f64>,
}
