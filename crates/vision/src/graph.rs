//! Runs an operator's model on a whole frame.

use mekiki_domain::picture::Frame;

use crate::VisionError;
use crate::pixels::{Encoding, Pyramid};
use crate::runtime::{Model, Role, size};
use crate::settings::GraphSettings;

pub struct GraphOutput {
    pub values: Vec<f32>,
    /// As the model gives it for one picture.
    pub shape: Vec<usize>,
}

pub(crate) fn role(settings: &GraphSettings) -> Role {
    let [height, width] = settings.size.map(|side| side as usize);
    Role {
        encoding: Encoding::standardised(settings.mean, settings.std),
        trial_size: size(width, height),
        ..Role::PLAIN
    }
}

pub(crate) fn run(
    model: &Model,
    settings: &GraphSettings,
    frame: &Frame,
) -> Result<GraphOutput, VisionError> {
    let mut outputs = model.run_one(Pyramid::of(frame, role(settings).trial_size).small.into_owned())?;
    Ok(GraphOutput { values: outputs.swap_remove(0), shape: model.output_shapes[0].clone() })
}
