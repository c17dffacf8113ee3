//! Faces, with their expressions, embeddings and portraits.

use mekiki_domain::comparison::{Agreement, Check, Pair, identities};
use mekiki_domain::findings::{Embedding, Face, similarity};
use mekiki_domain::monitoring::Measure;
use mekiki_domain::person::Anchor;
use mekiki_domain::picture::Frame;
use mekiki_domain::pipeline::{FACES, FacesSettings};
use mekiki_domain::results::{Outputs, StepResult};
use mekiki_vision::{Engine, VisionError};
use serde_json::{Value, json};

use crate::kind::{within, without};
use crate::{Kind, LocalKind, Observation, Samples, checks};

/// Each has one at most, but a low `min_score` is allowed.
const MOST_FACES_IN_A_SAMPLE: usize = 12;

impl LocalKind for FacesSettings {
    const MODELS: &[&str] = &["detector", "embedder", "mesh", "subjects"];

    /// Each with its portrait, the largest first.
    type Finding = Vec<(Face, Embedding, Vec<u8>)>;

    fn run(&self, engine: &Engine, frame: &Frame, _: &Outputs) -> Result<Self::Finding, VisionError> {
        let with_portrait = |(face, embedding): (Face, _)| {
            let portrait = mekiki_media::portrait(frame, face.rect);
            (face, embedding, portrait)
        };
        Ok(engine.faces(self, frame)?.into_iter().map(with_portrait).collect())
    }

    fn combine(&self, findings: Vec<Self::Finding>) -> StepResult {
        let (faces, embeddings, portraits): (Vec<_>, _, _) = findings.into_iter().flatten().collect();
        StepResult { portraits, ..StepResult::of(&faces).with_embeddings(&self.embedder.sha256, embeddings) }
    }

    fn judge_trial(&self, samples: &Samples<Self::Finding>) -> Result<(), String> {
        let [Some((smiling, one, _)), Some((serious, other, _))] =
            samples.portraits().map(|faces| faces.first())
        else {
            return Err("it finds no face in a sample portrait".into());
        };
        let alike = similarity(one, other);
        if samples.all().iter().any(|faces| faces.len() > MOST_FACES_IN_A_SAMPLE) {
            Err("its detector finds faces all over a sample picture".into())
        } else if alike > self.grouping.lowest_merge {
            Err(format!("its embedder takes two strangers for one person (cosine {alike:.2})"))
        } else if smiling.smile <= serious.smile {
            Err("its mesh does not tell a smile from a serious face".into())
        } else {
            Ok(())
        }
    }

    fn trial_mark(&self, samples: &Samples<Self::Finding>) -> Option<f32> {
        Some(samples.portraits().into_iter().filter_map(|faces| Some(faces.first()?.0.score / 2.0)).sum())
    }
}

impl Kind for FacesSettings {
    const NAME: &str = FACES;
    const REVISION: i32 = 1;

    type Output = Vec<Face>;

    fn check(&self) -> Result<(), String> {
        within("min_score", self.min_score, 0.0..=1.0)?;
        within("max_faces", self.max_faces as f64, 1.0..=256.0)?;
        for (name, threshold) in json!(self.grouping).as_object().into_iter().flatten() {
            within(&format!("grouping.{name}"), threshold.as_f64().unwrap_or(f64::NAN), 0.0..=1.0)?;
        }
        Ok(())
    }

    fn versioned(&self) -> Value {
        let left_out: &[_] = match (&self.subjects, self.always_rotate) {
            (None, _) => &["grouping", "always_rotate", "subjects"],
            (Some(_), true) => &["grouping", "always_rotate"],
            (Some(_), false) => &["grouping"],
        };
        without(self, left_out)
    }

    fn observe(faces: Vec<Face>) -> Vec<Observation> {
        let scores = faces.iter().map(|face| Observation::Value(Measure::FaceScore, face.score));
        scores.chain([Observation::Value(Measure::FacesPerPhoto, faces.len() as f32)]).collect()
    }

    fn difference(before: Vec<Face>, after: Vec<Face>) -> f64 {
        let [before, after] = [before, after].map(|faces| Vec::from_iter(faces.iter().map(Anchor::from)));
        Agreement::between(&before, &after).share_changed()
    }

    fn compare(&self, baseline: &Self, _: &str, pairs: &[Pair]) -> Vec<Check> {
        let mut checks = checks::faces::checks(pairs);
        checks.extend(identities::checks(pairs, [baseline.grouping, self.grouping]));
        checks
    }
}
