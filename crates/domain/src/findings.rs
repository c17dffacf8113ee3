//! What the models find in one frame. Boxes and points are in pixels of the upright original.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::geometry::Rect;

/// A unit vector. Only those of one model can be compared.
pub type Embedding = Vec<f32>;

/// The cells along each side of a [`View::layout`]. This coarse a grid survives a hand's drift.
pub const LAYOUT_SIDE: usize = 6;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Face {
    #[serde(rename = "box")]
    pub rect: Rect,
    pub score: f32,
    /// From 0 to 1, as are `smile`, `sharpness` and `turn`. For this and `smile`, 0.4 to 0.6 means unknown.
    pub eyes_open: f32,
    pub smile: f32,
    /// A face of few pixels counts as blurred.
    pub sharpness: f32,
    /// 0 looks straight at the camera and 1 is a full profile. A tilt within the picture is no turn.
    pub turn: f32,
    /// Degrees clockwise within the picture. It is there only beyond 45, as for someone lying down.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub roll: Option<f32>,
    /// The second within a video.
    pub at: Option<f64>,
}

impl Face {
    pub fn known_eyes_open(&self) -> Option<f32> {
        if_known(self.eyes_open)
    }

    pub fn known_smile(&self) -> Option<f32> {
        if_known(self.smile)
    }
}

/// A face that cannot be read gets about an even chance, which says nothing either way.
fn if_known(chance: f32) -> Option<f32> {
    (!(0.4..=0.6).contains(&chance)).then_some(chance)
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
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub classes: Vec<(u16, f32)>,
    /// Its brightness, in a 6×6 grid. Empty where the embedding holds that.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub layout: Vec<u8>,
    /// Which of the step's embeddings is this frame's, where words can be compared with those.
    pub embedding: Option<u8>,
    /// From 0 to 1, as are the rest.
    pub sharpness: f32,
    /// How bright the brightest hundredth of the frame is.
    pub highlights: f32,
    /// The share of the frame that is burnt out.
    pub clipped: f32,
}

/// Of two embeddings, the cosine of the angle between them; 0 if their lengths show different models.
/// It is summed in lanes, which lets the compiler vectorise it.
pub fn similarity(a: &[f32], b: &[f32]) -> f32 {
    const LANES: usize = 16;
    if a.len() != b.len() {
        return 0.0;
    }
    let ((a_blocks, a_rest), (b_blocks, b_rest)) = (a.as_chunks::<LANES>(), b.as_chunks::<LANES>());
    let mut sums = [0.0; LANES];
    for (a, b) in a_blocks.iter().zip(b_blocks) {
        for lane in 0..LANES {
            sums[lane] += a[lane] * b[lane];
        }
    }
    let mut quarters = [0.0; 4];
    for lane in 0..4 {
        quarters[lane] = (sums[lane] + sums[lane + 4]) + (sums[lane + 8] + sums[lane + 12]);
    }
    let mut total = (quarters[0] + quarters[2]) + (quarters[1] + quarters[3]);
    for (a, b) in a_rest.iter().zip(b_rest) {
        total += a * b;
    }
    total
}

pub fn unit_vector(mut values: Vec<f32>) -> Embedding {
    let length = values.iter().map(|value| value * value).sum::<f32>().sqrt().max(f32::MIN_POSITIVE);
    values.iter_mut().for_each(|value| *value /= length);
    values
}

/// The similarity of two of these is the correlation of the values.
pub fn centred(values: &[impl Into<f32> + Copy]) -> Embedding {
    let mean = values.iter().map(|&value| value.into()).sum::<f32>() / values.len() as f32;
    unit_vector(values.iter().map(|&value| value.into() - mean).collect())
}

/// What is in a picture, then its brightness in a coarse grid. The similarity of two is a weighted mean of
/// the two correlations.
pub fn likeness(content: &[f32], layout: &[u8], layout_share: f32) -> Embedding {
    let weighed = |unit: Embedding, share: f32| unit.into_iter().map(move |value| value * share.sqrt());
    unit_vector(
        weighed(centred(content), 1.0 - layout_share).chain(weighed(centred(layout), layout_share)).collect(),
    )
}

/// Keeps three decimals: no model is surer than that.
pub fn round_score(score: f32) -> f32 {
    (score * 1e3).round() / 1e3
}
