//! A pipeline is a named, immutable set of steps. What a step's settings mean is up to its kind.

use std::collections::BTreeMap;
use std::ops::Deref;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use utoipa::ToSchema;

use crate::media_info::PrepareSettings;

/// The stable pipeline of a new installation.
pub const DEFAULT_PIPELINE: &str = "standard-2";
pub const BUILT_IN_PIPELINES: [&str; 4] = ["standard-1", "lite-1", DEFAULT_PIPELINE, "lite-2"];

/// Decodes the frames that all steps read. Its result is stored as a step's is.
pub const PREPARE: &str = "prepare";
/// The steps whose results decide people, bursts and keepsakes. Each is named after its kind.
pub const FACES: &str = "faces";
pub const POSE: &str = "pose";
pub const SCENE: &str = "scene";
pub const CORE_STEPS: [&str; 3] = [FACES, POSE, SCENE];

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Pipeline {
    pub name: String,
    pub prepare: PrepareSettings,
    /// By name. Null leaves a step out.
    #[serde(flatten)]
    #[schema(value_type = BTreeMap<String, Value>)]
    pub steps: BTreeMap<String, Option<Step>>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Step {
    /// For `faces`, `pose` and `scene`, the name says it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub kind: Option<String>,
    /// The steps that run before it, and whose results it gets.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub needs: Vec<String>,
    /// Whether a medium is published without it when it is late.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub optional: bool,
    #[serde(flatten)]
    #[schema(value_type = BTreeMap<String, Value>)]
    pub settings: Map<String, Value>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct ModelFile {
    pub file: String,
    pub sha256: String,
}

/// A pipeline with the versions that its steps got when it was registered. Results are stored by
/// these, so nothing computes them again.
#[derive(Clone, Debug, PartialEq, Deserialize)]
pub struct Registered {
    pub definition: Pipeline,
    /// By step, with `prepare`.
    pub versions: BTreeMap<String, String>,
}

impl Pipeline {
    pub fn steps(&self) -> impl Iterator<Item = (&str, &Step)> {
        self.steps.iter().filter_map(|(name, step)| Some((name.as_str(), step.as_ref()?)))
    }

    pub fn step(&self, name: &str) -> Option<&Step> {
        self.steps.get(name)?.as_ref()
    }

    /// `prepare`, and every step without which a medium is not published.
    pub fn required_steps(&self) -> impl Iterator<Item = &str> {
        [PREPARE].into_iter().chain(self.steps().filter(|(_, step)| !step.optional).map(|(name, _)| name))
    }

    pub fn models(&self) -> impl Iterator<Item = ModelFile> {
        self.steps().flat_map(|(_, step)| step.models())
    }
}

impl Step {
    pub fn of(settings: &impl Serialize) -> Self {
        // Through text, since `json!` would widen 0.52 to 0.5199999809265137.
        let settings = serde_json::to_string(settings).and_then(|text| serde_json::from_str(&text));
        Self { settings: settings.expect("settings are an object"), ..Self::default() }
    }

    pub fn kind<'a>(&'a self, name: &'a str) -> &'a str {
        self.kind.as_deref().unwrap_or(name)
    }

    /// The operator's own task queue, for a step that runs on one.
    pub fn queue(&self) -> Option<&str> {
        self.settings.get("queue")?.as_str()
    }

    pub fn models(&self) -> impl Iterator<Item = ModelFile> {
        // A list of two texts would be read as a model too.
        self.settings
            .values()
            .filter(|setting| setting.is_object())
            .filter_map(|setting| ModelFile::deserialize(setting).ok())
    }
}

/// Identifies a result and its stored pictures among the step's other results.
#[derive(Clone, Debug, PartialEq, Deserialize)]
pub struct Stamp {
    pub version: String,
    pub revision: i32,
}

impl Registered {
    pub fn stamp(&self, step: &str, revision: i32) -> Stamp {
        Stamp { version: self.versions[step].clone(), revision }
    }

    pub fn setting<T: serde::de::DeserializeOwned>(&self, step: &str, key: &str) -> Option<T> {
        T::deserialize(self.step(step)?.settings.get(key)?).ok()
    }

    pub fn all_versions(&self) -> Vec<&str> {
        self.versions.values().map(String::as_str).collect()
    }
}

impl Deref for Registered {
    type Target = Pipeline;

    fn deref(&self) -> &Pipeline {
        &self.definition
    }
}

/// For names that become part of addresses, workflow ids and metrics.
pub fn check_name(what: &str, name: &str) -> Result<(), String> {
    let plain = |c: char| c.is_ascii_alphanumeric() || "-_.".contains(c);
    match (1..=64).contains(&name.len()) && name.chars().all(plain) && !name.trim_matches('.').is_empty() {
        true => Ok(()),
        false => Err(format!("{what} must be 1 to 64 letters, digits, dots, dashes or underscores")),
    }
}
