//! Labels from any model, the likeliest first.

use std::collections::BTreeSet;

use mekiki_domain::comparison::{Check, Pair};
use mekiki_domain::findings::round_score;
use mekiki_domain::picture::Frame;
use mekiki_domain::results::Label;
use mekiki_domain::results::{Outputs, StepResult};
use mekiki_vision::settings::GraphSettings;
use mekiki_vision::sigmoid;
use mekiki_vision::{Engine, GraphOutput, VisionError};
use serde::{Deserialize, Serialize};

use super::graph::{self, Combine, GraphKind};
use crate::kind::{share_not_in_both, within};
use crate::{Form, Kind, LocalKind, Observation, checks};

pub(super) const LONGEST_LABEL: usize = 200;

#[derive(Serialize, Deserialize)]
pub struct Classifier {
    #[serde(flatten)]
    graph: GraphSettings,
    /// In the order of the model's output.
    labels: Vec<String>,
    #[serde(default)]
    activation: Activation,
    /// Less likely labels are dropped.
    #[serde(default = "even_odds")]
    min_score: f32,
    /// By default a video has each label that any of its frames has.
    #[serde(default = "highest")]
    combine: Combine,
}

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Activation {
    /// One label is right, so the likeliest is kept whatever its score.
    #[default]
    Softmax,
    /// Each label is a yes or a no.
    Sigmoid,
    /// The model gives the scores itself.
    None,
}

impl LocalKind for Classifier {
    const MODELS: &[&str] = &["model"];

    /// A score for each label.
    type Finding = Vec<f32>;

    fn run(&self, engine: &Engine, frame: &Frame, _: &Outputs) -> Result<Vec<f32>, VisionError> {
        self.read(engine.graph(&self.graph, frame)?)
    }

    fn combine(&self, frames: Vec<Vec<f32>>) -> StepResult {
        let score = |index: usize| self.combine.of(frames.iter().map(|scores| scores[index]));
        let mut scored =
            Vec::from_iter(self.labels.iter().enumerate().map(|(index, label)| (label, score(index))));
        scored.sort_by(|a, b| b.1.total_cmp(&a.1));
        // Several classes may share a label.
        let mut seen = BTreeSet::new();
        scored.retain(|&(label, score)| {
            let is_kept_anyway = seen.is_empty() && self.activation == Activation::Softmax;
            (score >= self.min_score || is_kept_anyway) && seen.insert(label)
        });
        let labels = scored
            .into_iter()
            .map(|(label, score)| Label { label: label.clone(), score: round_score(score) });
        StepResult::of(&Vec::from_iter(labels))
    }
}

impl Kind for Classifier {
    const NAME: &str = "classifier";
    const REVISION: i32 = 1;

    type Output = Vec<Label>;

    fn check(&self) -> Result<(), String> {
        graph::check(&self.graph)?;
        within("min_score", self.min_score, 0.0..=1.0)?;
        let is_plain = |label: &String| {
            (1..=LONGEST_LABEL).contains(&label.trim().len()) && !label.contains(char::is_control)
        };
        if self.labels.is_empty() || !self.labels.iter().all(is_plain) {
            return Err(format!(
                "labels needs at least one label, and each has 1 to {LONGEST_LABEL} bytes of text"
            ));
        }
        Ok(())
    }

    fn form(&self) -> Form<'_> {
        Form::Labels(&self.labels)
    }

    fn labels(output: Vec<Label>) -> Vec<String> {
        output.into_iter().map(|found| found.label).collect()
    }

    fn observe(output: Vec<Label>) -> Vec<Observation> {
        vec![Observation::Category(output.into_iter().next().map_or("none".into(), |found| found.label))]
    }

    fn difference(before: Vec<Label>, after: Vec<Label>) -> f64 {
        share_not_in_both(Self::labels(before), Self::labels(after))
    }

    fn compare(&self, _: &Self, step: &str, pairs: &[Pair]) -> Vec<Check> {
        self.judge(step, pairs.iter().filter_map(|pair| pair.outputs(step)).collect())
    }
}

impl GraphKind for Classifier {
    fn graph(&self) -> &GraphSettings {
        &self.graph
    }

    fn read(&self, output: GraphOutput) -> Result<Vec<f32>, VisionError> {
        let values = graph::values(&self.graph, output, self.labels.len(), "a value for each label")?;
        Ok(match self.activation {
            Activation::Softmax => softmax(&values),
            Activation::Sigmoid => values.into_iter().map(sigmoid).collect(),
            Activation::None => values,
        })
    }

    /// A label that it no longer has is not missed.
    fn judge(&self, step: &str, outputs: Vec<[Vec<Label>; 2]>) -> Vec<Check> {
        let known =
            |output| Self::labels(output).into_iter().filter(|label| self.labels.contains(label)).collect();
        checks::labels::kept(step, &Vec::from_iter(outputs.into_iter().map(|sides| sides.map(known))))
    }
}

fn softmax(logits: &[f32]) -> Vec<f32> {
    let highest = logits.iter().copied().fold(f32::MIN, f32::max);
    let powers = logits.iter().map(|logit| (logit - highest).exp());
    let total: f32 = powers.clone().sum();
    powers.map(|power| power / total).collect()
}

fn even_odds() -> f32 {
    0.5
}

fn highest() -> Combine {
    Combine::Max
}
