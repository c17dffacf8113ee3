//! A classifier or a score that runs on every face.

use mekiki_domain::comparison::{Check, Pair, Share};
use mekiki_domain::findings::Face;
use mekiki_domain::picture::Frame;
use mekiki_domain::pipeline::FACES;
use mekiki_domain::results::{Outputs, StepResult};
use mekiki_vision::{Engine, VisionError};
use serde::{Deserialize, Serialize};

use super::graph::GraphKind;
use crate::kind::within;
use crate::{Form, Kind, LocalKind, Observation};

#[derive(Serialize, Deserialize)]
pub(crate) struct EachFace<K> {
    each: Each,
    /// The crop's side, against the longer side of the face's box.
    #[serde(default = "with_hair_and_chin")]
    margin: f32,
    #[serde(flatten)]
    model: K,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Each {
    Face,
}

impl<K: GraphKind> LocalKind for EachFace<K> {
    const MODELS: &[&str] = K::MODELS;

    type Finding = Vec<K::Finding>;

    fn run(&self, engine: &Engine, frame: &Frame, needed: &Outputs) -> Result<Self::Finding, VisionError> {
        let faces: Vec<Face> =
            needed.read(FACES).map_err(|error| VisionError::BadFrame(error.to_string()))?;
        let faces = Vec::from_iter(faces.iter().filter(|face| face.at == frame.at));
        let outputs = engine.graph_on_faces(self.model.graph(), frame, &faces, self.margin)?;
        outputs.into_iter().map(|output| self.model.read(output)).collect()
    }

    /// In the order of the faces.
    fn combine(&self, frames: Vec<Self::Finding>) -> StepResult {
        let outputs = frames.into_iter().flatten().map(|face| self.model.combine(vec![face]).output);
        StepResult { output: format!("[{}]", Vec::from_iter(outputs).join(",")), ..StepResult::default() }
    }
}

impl<K: GraphKind> Kind for EachFace<K> {
    const NAME: &str = K::NAME;
    const REVISION: i32 = K::REVISION;

    type Output = Vec<K::Output>;

    fn check(&self) -> Result<(), String> {
        within("margin", self.margin, 0.5..=4.0).and_then(|()| self.model.check())
    }

    fn form(&self) -> Form<'_> {
        match self.model.form() {
            Form::Number => Form::Other,
            labels => labels,
        }
    }

    fn labels(output: Self::Output) -> Vec<String> {
        let mut labels = Vec::from_iter(output.into_iter().flat_map(K::labels));
        // Or a crowd's first faces would use up the room for labels.
        labels.sort();
        labels.dedup();
        labels
    }

    fn observe(output: Self::Output) -> Vec<Observation> {
        output.into_iter().flat_map(K::observe).collect()
    }

    fn difference(before: Self::Output, after: Self::Output) -> f64 {
        if before.len() != after.len() {
            return 1.0;
        }
        let faces = before.into_iter().zip(after).map(|(before, after)| K::difference(before, after));
        Share::ratio([faces.collect()]).unwrap_or(0.0)
    }

    /// Face by face, in the media where both pipelines find as many.
    fn compare(&self, _: &Self, step: &str, pairs: &[Pair]) -> Vec<Check> {
        let media = pairs.iter().filter_map(|pair| pair.outputs::<Self::Output>(step));
        let alike = media.filter(|[before, after]| before.len() == after.len());
        let faces = alike.flat_map(|[before, after]| before.into_iter().zip(after).map(Into::into));
        self.model.judge(step, faces.collect())
    }
}

fn with_hair_and_chin() -> f32 {
    1.25
}
