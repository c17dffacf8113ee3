//! The default models that run in 8-bit integers on the CPU, and the range of each such value.
//!
//! The example `calibrate` writes the tables. BlazePose, and SFace's convolutions, lost too much accuracy
//! in 8 bits. YuNet gained no speed.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::siglip::Tower;
use crate::files::{RESNET_DIGEST, SFACE_DIGEST, SIGLIP_DIGEST};

/// By the value's name in the converted graph.
pub(crate) type Ranges = BTreeMap<String, Range>;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Range {
    /// Values beyond these two are clamped.
    pub least: f32,
    pub greatest: f32,
    /// What each channel is first multiplied by, in [`GAIN_STEPS`] for each doubling. The weights undo it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub gains: Vec<i8>,
    /// The few channels that are too large for the range, in order.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub in_floats: Vec<usize>,
}

pub(crate) const GAIN_STEPS: f32 = 4.0;

impl Range {
    pub fn gain(&self, channel: usize) -> f32 {
        self.gains.get(channel).map_or(1.0, |&steps| (f32::from(steps) / GAIN_STEPS).exp2())
    }
}

/// [`Ranges`] as JSON, for the files that were measured.
pub(crate) fn of(sha256: &str, tower: Option<Tower>) -> Option<&'static str> {
    match (sha256, tower) {
        (RESNET_DIGEST, None) => Some(include_str!("ranges/resnet.json")),
        (SFACE_DIGEST, None) => Some(include_str!("ranges/sface.json")),
        (SIGLIP_DIGEST, Some(Tower::Text)) => Some(include_str!("ranges/siglip-text.json")),
        (SIGLIP_DIGEST, Some(_)) => Some(include_str!("ranges/siglip-pictures.json")),
        _ => None,
    }
}
