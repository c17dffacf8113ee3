//! What a step expects of a model, and the trial run that checks it.

use mekiki_domain::geometry::Size;
use mekiki_domain::pipeline::ModelFile;

use super::PictureGraph;
use crate::VisionError;
use crate::convert::siglip::Tower;
use crate::convert::{Grid, Numbers, Recipe, ranges};
use crate::pixels::Encoding;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Role {
    pub encoding: Encoding,
    /// The positions of the outputs that the step reads.
    pub outputs: &'static [usize],
    /// A size that the model must accept.
    pub trial_size: Size,
    /// The fewest values that each output must then hold.
    pub trial_outputs: &'static [usize],
    pub sizes: Sizes,
    /// For a file that holds SigLIP's weights.
    pub tower: Option<Tower>,
    /// With fixed shapes, a converted graph gives only the best cells of these.
    pub grids: &'static [Grid],
}

/// The input sizes that a step can work with. With fixed shapes, it keeps to the `usual` ones.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Sizes {
    /// That of the trial.
    One,
    /// Also the model's own, where it has a fixed one.
    Any { usual: &'static [Size] },
    /// The same, and the outputs grow with the input's area. A model that takes the `smaller` size
    /// needs less padding. One that refuses it gets the size of the trial. The `frequent` sizes are
    /// those that OpenVINO compiles it for.
    Grid { usual: &'static [Size], frequent: &'static [Size], smaller: Option<Size> },
}

pub(crate) const fn size(width: usize, height: usize) -> Size {
    Size { width: width as u32, height: height as u32 }
}

impl Role {
    /// It takes one size, and its first output is read.
    pub const PLAIN: Self = Self {
        encoding: Encoding::RGB_BYTES,
        outputs: &[0],
        trial_size: size(1, 1),
        trial_outputs: &[1],
        sizes: Sizes::One,
        tower: None,
        grids: &[],
    };

    /// CUDA has no fast kernels for 8-bit integers.
    pub fn recipe(&self, model: &ModelFile, is_for_gpu: bool) -> Recipe<'static> {
        let numbers = match ranges::of(&model.sha256, self.tower) {
            Some(_) if is_for_gpu && self.tower.is_some() => Numbers::Halves,
            Some(ranges) if !is_for_gpu => Numbers::Integers(ranges),
            _ => Numbers::Floats,
        };
        let any_size = matches!(self.sizes, Sizes::Grid { smaller: Some(_), .. });
        Recipe { outputs: self.outputs, any_size, tower: self.tower, numbers }
    }

    pub(super) fn usual_sizes(&self) -> Vec<Size> {
        match self.sizes {
            Sizes::One => vec![self.trial_size],
            Sizes::Any { usual } | Sizes::Grid { usual, .. } => usual.to_vec(),
        }
    }

    /// Returns the outputs' shapes. A model in the wrong role must fail here, as an outage, and not be
    /// blamed on every frame.
    pub(super) fn check_fit(&self, graph: &PictureGraph, input: Size) -> Result<Vec<Vec<usize>>, String> {
        let shape = [3, input.height as usize, input.width as usize];
        graph.check_input(shape)?;
        let failed = |error: VisionError| {
            let other = || format!("a trial run on a picture of shape {shape:?} failed: {error}");
            graph.missing_input(&error.to_string()).unwrap_or_else(other)
        };
        let outputs = graph.run_blank(shape).map_err(failed)?;
        for ((output, &least), position) in outputs.iter().zip(self.trial_outputs).zip(self.outputs) {
            let (shape, count) =
                (&output.shape, output.shape.iter().product::<usize>() / graph.fixed_batch().unwrap_or(1));
            let (expected, fits) = match self.sizes {
                Sizes::Grid { .. } => {
                    let exact = least * input.area() as usize / self.trial_size.area() as usize;
                    (exact.to_string(), count == exact)
                }
                _ => (format!("at least {least}"), count >= least),
            };
            if !fits {
                return Err(format!(
                    "expected {expected} values for each picture in output {position}, found the shape {shape:?}"
                ));
            }
        }
        Ok(outputs.into_iter().map(|output| output.shape).collect())
    }
}
