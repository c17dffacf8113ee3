//! One number from any model.

use mekiki_domain::comparison::{Check, Pair, ranking};
use mekiki_domain::picture::Frame;
use mekiki_domain::results::{Outputs, StepResult};
use mekiki_vision::settings::GraphSettings;
use mekiki_vision::{Engine, GraphOutput, VisionError};
use serde::{Deserialize, Serialize};

use super::graph::{self, Combine, GraphKind};
use crate::{Form, Kind, LocalKind, Observation};

#[derive(Serialize, Deserialize)]
pub struct Score {
    #[serde(flatten)]
    graph: GraphSettings,
    #[serde(default = "mean")]
    combine: Combine,
}

impl LocalKind for Score {
    const MODELS: &[&str] = &["model"];

    type Finding = f32;

    fn run(&self, engine: &Engine, frame: &Frame, _: &Outputs) -> Result<f32, VisionError> {
        self.read(engine.graph(&self.graph, frame)?)
    }

    fn combine(&self, frames: Vec<f32>) -> StepResult {
        StepResult::of(&self.combine.of(frames.into_iter()))
    }
}

impl Kind for Score {
    const NAME: &str = "score";
    const REVISION: i32 = 1;

    type Output = f64;

    fn check(&self) -> Result<(), String> {
        graph::check(&self.graph)
    }

    fn form(&self) -> Form<'_> {
        Form::Number
    }

    /// A model's range is unknown, so a score counts by its first digit, as in 0.6 or 70.
    fn observe(score: f64) -> Vec<Observation> {
        let first_digit = if score.abs() < 0.05 { Ok(0.0) } else { format!("{score:.0e}").parse::<f32>() };
        first_digit.iter().map(|value| Observation::Category(value.to_string())).collect()
    }

    fn difference(before: f64, after: f64) -> f64 {
        ((before - after).abs() / before.abs().max(after.abs()).max(1.0)).min(1.0)
    }

    fn compare(&self, _: &Self, step: &str, pairs: &[Pair]) -> Vec<Check> {
        self.judge(step, pairs.iter().filter_map(|pair| pair.outputs(step)).collect())
    }
}

impl GraphKind for Score {
    fn graph(&self) -> &GraphSettings {
        &self.graph
    }

    fn read(&self, output: GraphOutput) -> Result<f32, VisionError> {
        Ok(graph::values(&self.graph, output, 1, "one number")?[0])
    }

    /// Two models' scales may differ, so only their order counts.
    fn judge(&self, step: &str, outputs: Vec<[f64; 2]>) -> Vec<Check> {
        Vec::from_iter(ranking::order(step, &outputs))
    }
}

fn mean() -> Combine {
    Combine::Mean
}
