//! What a pipeline may set for its core steps and its external ones.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::ModelFile;
use super::thresholds::{RESNET_BURST_SIMILARITY, RESNET_DUPLICATES, SFACE_THRESHOLDS, SIGLIP_SEARCH};
use crate::analysis::SceneLabel;
use crate::keepsake::Duplicates;
use crate::people::Thresholds;
use crate::search::SearchThresholds;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FacesSettings {
    pub detector: ModelFile,
    pub embedder: ModelFile,
    pub mesh: ModelFile,
    /// A subject detector, which is asked about faces that the mesh does not fit.
    #[serde(default)]
    pub subjects: Option<ModelFile>,
    /// Whether every frame is also searched rotated. If not, a frame with upright faces is rotated only when
    /// `subjects` finds a body without a face.
    #[serde(default = "yes")]
    pub always_rotate: bool,
    /// Less certain faces are dropped.
    pub min_score: f32,
    /// In one frame. The largest are kept.
    pub max_faces: usize,
    /// For the embedder's similarities.
    #[serde(default = "default_thresholds")]
    pub grouping: Thresholds,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PoseSettings {
    #[serde(default)]
    pub family: PoseFamily,
    pub detector: ModelFile,
    pub landmarks: ModelFile,
    /// Less certain subjects are dropped.
    pub min_score: f32,
    /// In one frame. The largest people get keypoints; the rest stay subjects.
    pub max_poses: usize,
}

/// How the input of `landmarks` is made, and its outputs are read.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum PoseFamily {
    #[default]
    BlazePose,
    MoveNet,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SceneSettings {
    #[serde(default)]
    pub family: SceneFamily,
    pub classifier: ModelFile,
    /// Whether SigLIP merges a picture's alike parts as it goes, which takes a third less time.
    #[serde(default)]
    pub merge_tokens: bool,
    /// This and `labels` are for a family that also reads words.
    #[serde(default)]
    pub tokenizer: Option<ModelFile>,
    #[serde(default)]
    pub labels: BTreeMap<String, SceneLabel>,
    /// How alike two photos of one burst are at least, by this model's embedding.
    #[serde(default = "default_burst_similarity")]
    pub burst_similarity: f32,
    #[serde(default = "default_duplicates")]
    pub duplicates: Duplicates,
    #[serde(default = "default_search")]
    pub search: SearchThresholds,
}

impl SceneSettings {
    pub fn reads_words(&self) -> bool {
        self.tokenizer.is_some()
    }
}

/// How the input of `classifier` is made, and its outputs are read.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum SceneFamily {
    #[default]
    ImageNet,
    Siglip,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct External {
    /// The operator's own task queue.
    pub queue: String,
    /// The operator changes it when the worker's results change.
    pub version: String,
    #[serde(default = "ten_minutes")]
    pub timeout_seconds: u32,
    /// How long a medium waits for it, if it is optional.
    #[serde(default = "half_a_minute")]
    pub wait_seconds: u32,
    /// After so long without a heartbeat, its worker counts as lost. 0 asks for none.
    #[serde(default = "twenty_seconds")]
    pub heartbeat_seconds: u32,
    #[serde(default)]
    pub reads: BTreeSet<Reading>,
}

/// What an external step may read besides frames.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Reading {
    Sound,
    Original,
}

fn yes() -> bool {
    true
}

fn default_thresholds() -> Thresholds {
    SFACE_THRESHOLDS
}

fn default_burst_similarity() -> f32 {
    RESNET_BURST_SIMILARITY
}

fn default_duplicates() -> Duplicates {
    RESNET_DUPLICATES
}

fn default_search() -> SearchThresholds {
    SIGLIP_SEARCH
}

fn ten_minutes() -> u32 {
    600
}

fn half_a_minute() -> u32 {
    30
}

fn twenty_seconds() -> u32 {
    20
}
