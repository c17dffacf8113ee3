//! A pipeline is a named, immutable choice of models and settings for each step.

use serde::{Deserialize, Serialize};

use crate::ids::sha256_hex;
use crate::media_info::PrepareSettings;

pub const DEFAULT_PIPELINE: &str = "standard-1";
pub const BUILT_IN_PIPELINES: [&str; 2] = [DEFAULT_PIPELINE, "lite-1"];

/// Noted with every result. Raise it when a code change alters what a step returns.
pub const CODE_REVISION: i32 = 1;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Pipeline {
    pub name: String,
    pub prepare: PrepareSettings,
    pub faces: FacesSettings,
    pub pose: Option<PoseSettings>,
    pub scene: SceneSettings,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Step {
    Prepare,
    Faces,
    Pose,
    Scene,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct ModelFile {
    pub file: String,
    pub sha256: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FacesSettings {
    pub detector: ModelFile,
    pub embedder: ModelFile,
    pub mesh: ModelFile,
    /// Less certain faces are dropped.
    pub min_score: f32,
    /// In one frame. The largest are kept.
    pub max_faces: usize,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PoseSettings {
    pub detector: ModelFile,
    pub landmarks: ModelFile,
    /// Less certain subjects are dropped.
    pub min_score: f32,
    /// In one frame. The largest people get keypoints; the rest stay subjects.
    pub max_poses: usize,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SceneSettings {
    pub classifier: ModelFile,
}

impl Step {
    pub fn name(self) -> &'static str {
        match self {
            Step::Prepare => "prepare",
            Step::Faces => "faces",
            Step::Pose => "pose",
            Step::Scene => "scene",
        }
    }
}

impl Pipeline {
    /// The steps that read frames.
    pub fn model_steps(&self) -> Vec<Step> {
        let pose = self.pose.as_ref().map(|_| Step::Pose);
        [Some(Step::Faces), pose, Some(Step::Scene)].into_iter().flatten().collect()
    }

    /// A digest of all that decides a step's result: its models, its settings and its frames.
    pub fn version(&self, step: Step) -> String {
        let own = match step {
            Step::Prepare => serde_json::Value::Null,
            Step::Faces => serde_json::json!(self.faces),
            Step::Pose => serde_json::json!(self.pose),
            Step::Scene => serde_json::json!(self.scene),
        };
        let mut all = serde_json::json!([step, self.prepare, own]);
        all.sort_all_objects();
        sha256_hex(all.to_string())[..16].to_owned()
    }
}
