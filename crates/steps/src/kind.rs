//! What every kind of step provides, and what a local one adds.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;

use mekiki_domain::comparison::{Basis, Check, Pair, Rule, Share};
use mekiki_domain::monitoring::Measure;
use mekiki_domain::picture::Frame;
use mekiki_domain::results::{Outputs, StepResult};
use mekiki_vision::{Engine, VisionError};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::Samples;

/// It is implemented by the kind's settings, as a pipeline file gives them.
pub trait Kind: Serialize + DeserializeOwned + Send + Sync + 'static {
    const NAME: &str;
    /// Raise it when a change to the code alters the output. A backfill then runs this kind again,
    /// with the steps that need it, and nothing else.
    const REVISION: i32;

    /// What is stored for a medium.
    type Output: DeserializeOwned;

    /// Refuses settings that no worker should be asked to run.
    fn check(&self) -> Result<(), String>;

    /// The settings that decide the output. A change to any other reuses stored results.
    fn versioned(&self) -> Value {
        json!(self)
    }

    /// What `[decisions]` can read in its output.
    fn form(&self) -> Form<'_> {
        Form::Any
    }

    /// The labels that `search --label` matches.
    fn labels(_output: Self::Output) -> Vec<String> {
        Vec::new()
    }

    /// What drift is measured on.
    fn observe(output: Self::Output) -> Vec<Observation>;

    /// From 0, the same, to 1.
    fn difference(before: Self::Output, after: Self::Output) -> f64;

    /// The figures by which a verdict is given on it, against the same step of another pipeline.
    fn compare(&self, _baseline: &Self, step: &str, pairs: &[Pair]) -> Vec<Check> {
        let alike = pairs.iter().filter_map(|pair| pair.outputs(step));
        let alike = alike.map(|[before, after]| Share::from_iter([1.0 - Self::difference(before, after)]));
        let rule = Rule {
            topic: step,
            name: "alike",
            meaning: "how alike the results are",
            basis: Basis::Agreement,
            tolerance: 0.5,
        };
        Vec::from_iter(rule.of_agreement(alike))
    }
}

/// A kind that mekiki's own workers run.
pub trait LocalKind: Kind {
    /// The settings that name model files.
    const MODELS: &[&str] = &[];

    /// What it finds in one frame.
    type Finding: Send;

    /// `needed` has the outputs of the steps that this one needs. It may block.
    fn run(&self, engine: &Engine, frame: &Frame, needed: &Outputs) -> Result<Self::Finding, VisionError>;

    /// Runs after the last frame, for work that depends on all of them. It may block.
    fn finish(&self, _engine: &Engine, _findings: &mut [Self::Finding]) -> Result<(), VisionError> {
        Ok(())
    }

    /// There is a finding for each frame, in order, and at least one.
    fn combine(&self, findings: Vec<Self::Finding>) -> StepResult;

    /// Judges what it found in the sample pictures, before its pipeline is registered.
    fn judge_trial(&self, _samples: &Samples<Self::Finding>) -> Result<(), String> {
        Ok(())
    }

    /// How surely it found what the samples show, from 0 to 1. A step that does better with red and blue swapped is refused.
    fn trial_mark(&self, _samples: &Samples<Self::Finding>) -> Option<f32> {
        None
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Form<'a> {
    /// Only a result shows it.
    Any,
    Number,
    /// Some of these.
    Labels(&'a [String]),
    /// Nothing that a decision reads.
    Other,
}

#[derive(Debug, PartialEq)]
pub enum Observation {
    Value(Measure, f32),
    /// One of few. It becomes a metric's label, so it must say nothing of one medium in particular.
    Category(String),
}

pub(crate) fn within(name: &str, value: impl Into<f64>, range: RangeInclusive<f64>) -> Result<(), String> {
    match range.contains(&value.into()) {
        true => Ok(()),
        false => Err(format!("{name} must be from {} to {}", range.start(), range.end())),
    }
}

pub(crate) fn without(settings: &impl Serialize, keys: &[&str]) -> Value {
    let mut settings = json!(settings);
    if let Some(settings) = settings.as_object_mut() {
        settings.retain(|key, _| !keys.contains(&key.as_str()));
    }
    settings
}

/// The share of all that is in only one of two lists.
pub(crate) fn share_not_in_both<T: Ord>(
    before: impl IntoIterator<Item = T>,
    after: impl IntoIterator<Item = T>,
) -> f64 {
    let (before, after) = (BTreeSet::from_iter(before), BTreeSet::from_iter(after));
    before.symmetric_difference(&after).count() as f64 / before.union(&after).count().max(1) as f64
}
