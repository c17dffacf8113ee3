//! The steps' results for one medium, as they are stored.

use std::collections::BTreeMap;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::ToSchema;

use crate::analysis::{ANALYSIS_REVISION, Analysis, Prompts, Rater, combine};
use crate::findings::{Bodies, Embedding, View};
use crate::media_info::{Kind, MediaInfo};
use crate::pipeline::{FACES, POSE, PREPARE, Pipeline, SCENE};

/// For each step that has a result, the revision of the code that made it.
pub type Revisions = BTreeMap<String, i32>;

/// Each step's output, by the step's name.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Outputs(pub BTreeMap<String, Value>);

/// What a step made of one medium.
#[derive(Clone, Debug, Default)]
pub struct StepResult {
    /// JSON.
    pub output: String,
    pub embeddings: Option<Embeddings>,
    /// A JPEG of each face in the output.
    pub portraits: Vec<Vec<u8>>,
}

#[derive(Clone, Debug)]
pub struct Embeddings {
    /// The SHA-256 of the model that made them.
    pub model: String,
    pub vectors: Vec<Embedding>,
}

/// One entry of a classifier's output.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Label {
    pub label: String,
    pub score: f32,
}

impl StepResult {
    pub fn of(output: &impl Serialize) -> Self {
        Self { output: serde_json::to_string(output).expect("an output is JSON"), ..Self::default() }
    }

    pub fn with_embeddings(self, model: &str, vectors: Vec<Embedding>) -> Self {
        Self { embeddings: Some(Embeddings { model: model.to_owned(), vectors }), ..self }
    }
}

impl Outputs {
    pub fn read<T: DeserializeOwned>(&self, step: &str) -> serde_json::Result<T> {
        T::deserialize(self.0.get(step).unwrap_or(&Value::Null))
    }

    /// Those that a step gets. The error names one that is missing.
    pub fn needed_by<'a>(&self, pipeline: &'a Pipeline, step: &str) -> Result<Self, &'a str> {
        let output = |name: &'a String| Ok((name.clone(), self.0.get(name).ok_or(name.as_str())?.clone()));
        pipeline.needs(step).iter().map(output).collect::<Result<_, _>>().map(Self)
    }

    pub fn bodies(&self) -> serde_json::Result<Bodies> {
        Ok(self.read::<Option<Bodies>>(POSE)?.unwrap_or_default())
    }

    /// `embeddings` are the scene step's. With `prompts`, the scenes come from those.
    pub fn combine(
        &self,
        pipeline: &Pipeline,
        embeddings: &[Embedding],
        prompts: Option<&Prompts>,
    ) -> serde_json::Result<(MediaInfo, Analysis)> {
        let (info, views): (MediaInfo, Vec<View>) = (self.read(PREPARE)?, self.read(SCENE)?);
        let rater = Rater::new(&pipeline.scene.classifier.sha256, &views, embeddings);
        let (given, decided) =
            pipeline.decisions.apply(self, info.duration.filter(|_| info.kind == Kind::Video));
        let mut analysis = combine(&info, self.read(FACES)?, self.bodies()?, &views, rater.as_ref(), given);
        analysis.decided = (!pipeline.decisions.is_empty()).then_some(decided);
        if let Some(prompts) = prompts {
            analysis.scenes = prompts.scenes(embeddings);
        }
        Ok((info, analysis))
    }
}

/// One number for several results, which is 1 while each is at its first revision and rises with any of them.
pub fn joint_revision(revisions: impl IntoIterator<Item = i32>) -> i32 {
    1 + revisions.into_iter().map(|revision| revision - 1).sum::<i32>()
}

/// That of a medium which this release publishes from results with these revisions.
pub fn published_revision(revisions: impl IntoIterator<Item = i32>) -> i32 {
    joint_revision(revisions.into_iter().chain([ANALYSIS_REVISION]))
}

/// `None` unless the output is a list of objects with a `label`, or has such a list for each face.
pub fn labels_in(output: &Value) -> Option<Vec<&str>> {
    let entries = output.as_array()?.iter();
    let items = entries.flat_map(|entry| entry.as_array().map_or(std::slice::from_ref(entry), Vec::as_slice));
    items.map(|item| item["label"].as_str()).collect()
}

/// How a step's label is stored, and searched for.
pub fn searchable_label(step: &str, label: &str) -> String {
    format!("{}:{}", step.trim(), label.trim()).to_lowercase()
}
