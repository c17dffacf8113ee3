//! The media that two pipelines have both analysed.

use std::collections::{BTreeMap, BTreeSet};

use jiff::civil::{Date, DateTime};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::Agreement;
use super::keepsakes::Named;
use crate::analysis::Analysis;
use crate::findings::Embedding;
use crate::ids::{AlbumId, BurstId, MediumId, PersonId, sha256_hex};
use crate::person::Anchor;
use crate::results::Outputs;

#[derive(Default)]
pub struct Sample {
    pub pairs: Vec<Pair>,
    /// Media that still wait for one of the pipelines.
    pub pending: u64,
    /// Media on which the candidate failed, by error code.
    pub errors: BTreeMap<String, u64>,
}

pub struct Pair {
    pub medium: Published,
    /// The baseline's, and the candidate's.
    pub sides: [Side; 2],
}

/// What is known of a medium apart from the two pipelines.
pub struct Published {
    pub album_id: AlbumId,
    pub medium_id: MediumId,
    pub file: String,
    pub day: Date,
    pub burst_id: Option<BurstId>,
    /// Only for a photo that can be in a burst.
    pub taken: Option<DateTime>,
    pub pinned: bool,
    /// The faces of people whom users have named or corrected.
    pub said: Vec<Said>,
}

#[derive(Clone, Copy)]
pub struct Said {
    pub anchor: Anchor,
    pub person_id: PersonId,
    pub is_them: bool,
}

/// One pipeline's results for one medium.
pub struct Side {
    pub analysis: Analysis,
    pub outputs: Outputs,
    pub embeddings: BTreeMap<String, Vec<Embedding>>,
    pub step_ms: BTreeMap<String, f64>,
}

/// All that a comparison reads of an external step's large output: its labels, and whether it equals another.
pub fn abridged(output: &Value) -> Value {
    let labels = output.as_array().into_iter().flatten().filter_map(|item| item["label"].as_str());
    let labels = BTreeSet::from_iter(labels).into_iter().map(|label| json!({"label": label}));
    labels.chain([sha256_hex(output.to_string()).into()]).collect()
}

impl Pair {
    /// `None` unless both sides have such an output.
    pub fn outputs<T: DeserializeOwned>(&self, step: &str) -> Option<[T; 2]> {
        let [before, after] =
            self.sides.each_ref().map(|side| T::deserialize(side.outputs.0.get(step)?).ok());
        Some([before?, after?])
    }

    pub fn named(&self) -> Named {
        Named { medium_id: self.medium.medium_id, file: self.medium.file.clone() }
    }

    /// Of a video: the frame in which the most faces and poses differ, or else the candidate's best second.
    pub fn differing_second(&self) -> Option<f64> {
        let anchors = self.sides.each_ref().map(|Side { analysis, .. }| {
            Vec::from_iter(
                analysis.faces.iter().map(Anchor::from).chain(analysis.poses.iter().map(Anchor::from)),
            )
        });
        let changes = |at: f64| {
            let [before, after] = anchors
                .each_ref()
                .map(|all| Vec::from_iter(all.iter().filter(|it| it.at == Some(at)).copied()));
            let Agreement { gained, lost, .. } = Agreement::between(&before, &after);
            (gained + lost, at)
        };
        let mut seconds = Vec::from_iter(anchors.iter().flatten().filter_map(|anchor| anchor.at));
        seconds.sort_by(f64::total_cmp);
        seconds.dedup();
        let most = seconds.into_iter().rev().map(changes).max_by_key(|(changes, _)| *changes);
        most.filter(|(changes, _)| *changes > 0).map(|(_, at)| at).or(self.sides[1].analysis.best_second)
    }
}

impl Side {
    pub fn embedding(&self, step: &str, index: usize) -> Option<&[f32]> {
        Some(self.embeddings.get(step)?.get(index)?)
    }
}
