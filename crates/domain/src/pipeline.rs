//! A pipeline is a named, immutable set of steps: a typed core, and extra steps by name.

mod settings;
mod tables;
pub mod thresholds;

use std::collections::BTreeMap;
use std::ops::Deref;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use utoipa::ToSchema;

pub use self::settings::{
    External, FacesSettings, PoseFamily, PoseSettings, Reading, SceneFamily, SceneSettings,
};
pub use self::tables::{Table, Tables};
use crate::decisions::Decisions;
use crate::media_info::PrepareSettings;

/// The stable pipeline of a new installation.
pub const DEFAULT_PIPELINE: &str = "standard-3";
pub const BUILT_IN_PIPELINES: [&str; 5] = ["standard-1", "lite-1", "standard-2", "lite-2", DEFAULT_PIPELINE];

/// Decodes the frames that all steps read. Its result is stored as a step's is.
pub const PREPARE: &str = "prepare";
/// The steps whose results decide people, bursts and keepsakes. Each is named after its kind.
pub const FACES: &str = "faces";
pub const POSE: &str = "pose";
pub const SCENE: &str = "scene";
pub const CORE_STEPS: [&str; 3] = [FACES, POSE, SCENE];
/// The kind of the steps that run on an operator's own workers.
pub const EXTERNAL: &str = "external";
/// The setting that has a local step run on each face.
pub const EACH: &str = "each";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Tables", into = "Tables")]
pub struct Pipeline {
    pub name: String,
    pub prepare: PrepareSettings,
    pub faces: FacesSettings,
    pub pose: Option<PoseSettings>,
    pub scene: SceneSettings,
    pub extra: BTreeMap<String, Extra>,
    pub decisions: Decisions,
    /// It has an entry for each step.
    needs: BTreeMap<String, Vec<String>>,
}

/// A step that an operator added.
#[derive(Clone, Debug, PartialEq)]
pub enum Extra {
    /// What its settings mean is up to its kind.
    Local { kind: String, settings: Map<String, Value> },
    /// A medium is published without an `optional` one when it is late.
    External { optional: bool, settings: External },
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct ModelFile {
    pub file: String,
    pub sha256: String,
}

/// A pipeline with the versions that its steps got when it was registered. Results are stored by
/// these, so nothing computes them again.
#[derive(Clone, Debug, PartialEq)]
pub struct Registered {
    pub definition: Pipeline,
    /// By step, with `prepare`.
    pub versions: BTreeMap<String, String>,
}

impl Pipeline {
    /// The names of the core and the extra steps.
    pub fn steps(&self) -> impl Iterator<Item = &str> {
        self.needs.keys().map(String::as_str)
    }

    /// The steps that run before this one, and whose results it gets.
    pub fn needs(&self, step: &str) -> &[String] {
        self.needs.get(step).map_or(&[], Vec::as_slice)
    }

    /// Those whose results another step gets.
    pub fn needed_steps(&self) -> Vec<&str> {
        self.needs.values().flatten().map(String::as_str).collect()
    }

    /// `prepare`, and every step without which a medium is not published.
    pub fn required_steps(&self) -> impl Iterator<Item = &str> {
        [PREPARE].into_iter().chain(self.steps().filter(|step| !self.is_optional(step)))
    }

    pub fn is_optional(&self, step: &str) -> bool {
        matches!(self.extra.get(step), Some(Extra::External { optional: true, .. }))
    }

    /// Those whose output is a list with an entry for each face.
    pub fn face_steps(&self) -> Vec<String> {
        let is_per_face =
            |step: &Extra| matches!(step, Extra::Local { settings, .. } if settings.contains_key(EACH));
        self.extra.iter().filter(|(_, step)| is_per_face(step)).map(|(name, _)| name.clone()).collect()
    }

    pub fn external(&self, step: &str) -> Option<&External> {
        match self.extra.get(step)? {
            Extra::External { settings, .. } => Some(settings),
            Extra::Local { .. } => None,
        }
    }
}

impl Extra {
    pub fn kind(&self) -> &str {
        match self {
            Self::Local { kind, .. } => kind,
            Self::External { .. } => EXTERNAL,
        }
    }
}

/// Identifies a result and its stored pictures among the step's other results.
#[derive(Clone, Debug, PartialEq)]
pub struct Stamp {
    pub version: String,
    pub revision: i32,
}

impl Registered {
    pub fn stamp(&self, step: &str, revision: i32) -> Stamp {
        Stamp { version: self.versions[step].clone(), revision }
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
