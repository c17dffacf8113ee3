//! What the kinds that run an operator's model share.

use mekiki_domain::comparison::Check;
use mekiki_vision::settings::GraphSettings;
use mekiki_vision::{GraphOutput, VisionError};
use serde::{Deserialize, Serialize};

use crate::LocalKind;
use crate::kind::within;

/// A kind whose model takes any one picture.
pub(crate) trait GraphKind: LocalKind {
    fn graph(&self) -> &GraphSettings;

    fn read(&self, output: GraphOutput) -> Result<Self::Finding, VisionError>;

    /// From each picture's output in the baseline and in the candidate.
    fn judge(&self, step: &str, outputs: Vec<[Self::Output; 2]>) -> Vec<Check>;
}

/// How the numbers of a video's frames become one.
#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Combine {
    Max,
    Mean,
    Min,
}

impl Combine {
    pub fn of(self, values: impl ExactSizeIterator<Item = f32>) -> f32 {
        let count = values.len() as f32;
        match self {
            Self::Max => values.fold(f32::MIN, f32::max),
            Self::Mean => values.map(|value| value / count).sum(),
            Self::Min => values.fold(f32::MAX, f32::min),
        }
    }
}

pub(super) fn check(graph: &GraphSettings) -> Result<(), String> {
    graph.size.into_iter().try_for_each(|side| within("size", side, 1.0..=2048.0))?;
    graph.mean.into_iter().try_for_each(|mean| within("mean", mean, 0.0..=1.0))?;
    graph.std.into_iter().try_for_each(|deviation| within("std", deviation, 0.001..=1.0))
}

/// The model must give `count` values, for the reason in `why`.
pub(super) fn values(
    graph: &GraphSettings,
    output: GraphOutput,
    count: usize,
    why: &str,
) -> Result<Vec<f32>, VisionError> {
    match output {
        GraphOutput { values, .. } if values.len() == count => Ok(values),
        GraphOutput { shape, .. } => Err(VisionError::BadFrame(format!(
            "{}: expected an output of shape [N, {count}], {why}, found {shape:?}",
            graph.model.file
        ))),
    }
}
