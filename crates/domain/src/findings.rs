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
    /// From 0 to 1, as are `smile`, `sharpness` and `turn`.
    pub eyes_open: f32,
    pub smile: f32,
    /// A face of few pixels counts as blurred.
    pub sharpness: f32,
    /// 0 looks straight at the camera and 1 is a full profile. A tilt within the picture is no turn.
    pub turn: f32,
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
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct View {
    pub at: Option<f64>,
    /// The likeliest ImageNet classes, by index, each with its own chance of being there.
    pub classes: Vec<(u16, f32)>,
    /// From 0 to 1, as are the rest.
    pub sharpness: f32,
    /// How bright the brightest hundredth of the frame is.
    pub highlights: f32,
    /// The share of the frame that is burnt out.
    pub clipped: f32,
}

/// The cosine of the angle between two embeddings, or 0 if their lengths show different models.
pub fn similarity(a: &[f32], b: &[f32]) -> f32 {
    if a.len() == b.len() { a.iter().zip(b).map(|(a, b)| a * b).sum() } else { 0.0 }
}

/// Keeps three decimals: no model is surer than that.
pub fn round_score(score: f32) -> f32 {
    (score * 1e3).round() / 1e3
}
