//! A pipeline is a named, immutable choice of models and settings for each step.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::ids::{is_sha256, sha256_hex};
use crate::media_info::PrepareSettings;

pub const DEFAULT_PIPELINE: &str = "standard-1";
pub const BUILT_IN_PIPELINES: [&str; 2] = [DEFAULT_PIPELINE, "lite-1"];

/// Noted with every result. Raise it when a code change alters what a step returns.
pub const CODE_REVISION: i32 = 1;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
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

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct ModelFile {
    pub file: String,
    pub sha256: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct FacesSettings {
    pub detector: ModelFile,
    pub embedder: ModelFile,
    pub mesh: ModelFile,
    /// Less certain faces are dropped.
    pub min_score: f32,
    /// In one frame. The largest are kept.
    pub max_faces: usize,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct PoseSettings {
    pub detector: ModelFile,
    pub landmarks: ModelFile,
    /// Less certain subjects are dropped.
    pub min_score: f32,
    /// In one frame. The largest people get keypoints; the rest stay subjects.
    pub max_poses: usize,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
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

    pub fn steps(&self) -> Vec<Step> {
        [Step::Prepare].into_iter().chain(self.model_steps()).collect()
    }

    pub fn versions(&self) -> Vec<String> {
        self.steps().into_iter().map(|step| self.version(step)).collect()
    }

    pub fn models(&self) -> Vec<&ModelFile> {
        let pose = self.pose.iter().flat_map(|pose| [&pose.detector, &pose.landmarks]);
        [&self.faces.detector, &self.faces.embedder, &self.faces.mesh, &self.scene.classifier]
            .into_iter()
            .chain(pose)
            .collect()
    }

    /// Refuses what no worker should be asked to run.
    pub fn check(&self) -> Result<(), String> {
        let plain = |c: char| c.is_ascii_alphanumeric() || "-_.".contains(c);
        if !(1..=64).contains(&self.name.len()) || !self.name.chars().all(plain) {
            return Err("name must be 1 to 64 letters, digits, dots, dashes or underscores".into());
        }
        if let Some(model) = self.models().into_iter().find(|model| !is_sha256(&model.sha256)) {
            return Err(format!("the digest of {} is not a SHA-256 in lower-case hexadecimal", model.file));
        }
        let (prepare, faces) = (&self.prepare, &self.faces);
        let mut settings = vec![
            ("prepare.photo_pixels", f64::from(prepare.photo_pixels), 1e4..=17e6),
            ("prepare.video_pixels", f64::from(prepare.video_pixels), 1e4..=9e6),
            ("prepare.sample_seconds", prepare.sample_seconds, 0.1..=60.0),
            ("prepare.max_frames", f64::from(prepare.max_frames), 1.0..=1000.0),
            ("faces.min_score", f64::from(faces.min_score), 0.0..=1.0),
            ("faces.max_faces", faces.max_faces as f64, 1.0..=256.0),
        ];
        if let Some(pose) = &self.pose {
            settings.push(("pose.min_score", f64::from(pose.min_score), 0.0..=1.0));
            settings.push(("pose.max_poses", pose.max_poses as f64, 1.0..=64.0));
        }
        match settings.into_iter().find(|(_, value, range)| !range.contains(value)) {
            Some((name, _, range)) => {
                Err(format!("{name} must be from {} to {}", range.start(), range.end()))
            }
            None => Ok(()),
        }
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
