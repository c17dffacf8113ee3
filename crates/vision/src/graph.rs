//! Runs an operator's model on a whole frame, or on each of its faces.

use mekiki_domain::findings::Face;
use mekiki_domain::picture::Frame;

use crate::VisionError;
use crate::pixels::{Beyond, Encoding, Mapping, Pyramid, Square, resized};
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

/// Each gets an upright square, `margin` times as large as its box. They share the model's batches.
pub(crate) fn run_on_faces(
    model: &Model,
    settings: &GraphSettings,
    frame: &Frame,
    faces: &[&Face],
    margin: f32,
) -> Result<Vec<GraphOutput>, VisionError> {
    let (size, pyramid) = (role(settings).trial_size, Pyramid::new(&frame.picture, frame.picture.size));
    let to_frame = Mapping::stretching(frame.original, frame.picture.size);
    let crops = faces.iter().map(|face| {
        let square = Square::around(to_frame.rect(face.rect), margin, face.roll.unwrap_or(0.0).to_radians());
        let patch = pyramid.patch(square, size.width.max(size.height) as usize, Beyond::NearestPixel);
        resized(&patch, size).into_owned()
    });
    let output = |mut outputs: Vec<_>| GraphOutput {
        values: outputs.swap_remove(0),
        shape: model.output_shapes[0].clone(),
    };
    Ok(model.run(crops)?.into_iter().map(output).collect())
}
