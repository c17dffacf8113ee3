//! Subjects, and keypoints for the people among them.

use mekiki_domain::comparison::{Agreement, Check, Pair};
use mekiki_domain::findings::{Bodies, Face};
use mekiki_domain::monitoring::Measure;
use mekiki_domain::person::Anchor;
use mekiki_domain::picture::Frame;
use mekiki_domain::pipeline::{FACES, POSE, PoseFamily, PoseSettings};
use mekiki_domain::results::{Outputs, StepResult};
use mekiki_vision::{Engine, VisionError};
use serde_json::Value;

use crate::kind::{within, without};
use crate::{Kind, LocalKind, Observation, Samples, checks};

impl LocalKind for PoseSettings {
    const MODELS: &[&str] = &["detector", "landmarks"];

    type Finding = Bodies;

    fn run(&self, engine: &Engine, frame: &Frame, needed: &Outputs) -> Result<Bodies, VisionError> {
        let mut faces: Vec<Face> = needed.read(FACES).unwrap_or_default();
        faces.retain(|face| face.at == frame.at);
        engine.pose(self, frame, &faces)
    }

    fn combine(&self, findings: Vec<Bodies>) -> StepResult {
        let mut all = Bodies::default();
        for bodies in findings {
            all.subjects.extend(bodies.subjects);
            all.poses.extend(bodies.poses);
        }
        StepResult::of(&all)
    }

    fn judge_trial(&self, samples: &Samples<Bodies>) -> Result<(), String> {
        match samples.portraits().iter().all(|bodies| score_of(bodies, "person") > 0.0) {
            true => Ok(()),
            false => Err("it finds no person in a sample portrait".into()),
        }
    }

    fn trial_mark(&self, samples: &Samples<Bodies>) -> Option<f32> {
        let shown = samples.all().into_iter().zip(["person", "person", "cat", "cup"]);
        Some(shown.map(|(bodies, label)| score_of(bodies, label) / 4.0).sum())
    }
}

impl Kind for PoseSettings {
    const NAME: &str = POSE;
    const REVISION: i32 = 1;

    type Output = Bodies;

    fn check(&self) -> Result<(), String> {
        within("min_score", self.min_score, 0.0..=1.0)?;
        within("max_poses", self.max_poses as f64, 1.0..=64.0)
    }

    fn versioned(&self) -> Value {
        without(self, if self.family == PoseFamily::default() { &["family"] } else { &[] })
    }

    fn observe(bodies: Bodies) -> Vec<Observation> {
        bodies
            .subjects
            .iter()
            .map(|subject| Observation::Value(Measure::SubjectScore, subject.score))
            .collect()
    }

    fn difference(before: Bodies, after: Bodies) -> f64 {
        let [before, after] =
            [before, after].map(|bodies| Vec::from_iter(bodies.subjects.iter().map(Anchor::from)));
        Agreement::between(&before, &after).share_changed()
    }

    fn compare(&self, _: &Self, _: &str, pairs: &[Pair]) -> Vec<Check> {
        checks::pose::checks(pairs)
    }
}

fn score_of(bodies: &Bodies, label: &str) -> f32 {
    bodies
        .subjects
        .iter()
        .filter(|subject| subject.label == label)
        .map(|subject| subject.score)
        .fold(0.0, f32::max)
}
