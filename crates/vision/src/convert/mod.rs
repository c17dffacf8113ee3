//! Turns each maker's file into an ONNX graph with a free batch dimension and planar input.

mod best_cells;
mod builder;
pub(crate) mod calibration;
mod flatbuffer;
mod focus;
mod halves;
mod onnx;
mod pixel_input;
mod quantize;
pub(crate) mod ranges;
mod resnet;
mod rewrite;
pub(crate) mod siglip;
#[cfg(test)]
mod tests;
mod tflite;
mod token_merging;
pub(crate) mod weights;

use std::fs;
use std::path::Path;

use mekiki_domain::pipeline::ModelFile;
use prost::Message;

pub(crate) use self::best_cells::Grid;
use self::builder::GraphBuilder;
use self::onnx::Node;
use self::siglip::Tower;
use self::weights::Weights;
use crate::pixels::Encoding;

/// Part of a cached graph's name. Raise it when a conversion or a range changes.
const REVISION: u32 = 3;

pub(crate) type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// What to make of a file.
#[derive(Clone, Copy, Default)]
pub(crate) struct Recipe<'a> {
    /// The outputs at these positions are kept, and only what they need.
    pub outputs: &'a [usize],
    /// Frees the input's height and width.
    pub any_size: bool,
    /// For a file that holds SigLIP's weights.
    pub tower: Option<Tower>,
    pub numbers: Numbers<'a>,
}

#[derive(Clone, Copy, Default)]
pub(crate) enum Numbers<'a> {
    #[default]
    Floats,
    Halves,
    /// With [`ranges::Ranges`] as JSON.
    Integers(&'a str),
}

/// The rewrites know only the parts of ONNX that the default models use, so any other ONNX file runs as it is.
pub(crate) fn is_needed(model: &ModelFile, recipe: Recipe) -> bool {
    crate::files::is_default(&model.sha256)
        || recipe.tower.is_some()
        || matches!(extension(Path::new(&model.file)), Some("tflite" | "safetensors"))
}

fn extension(file: &Path) -> Option<&str> {
    file.extension()?.to_str()
}

/// The name under which the result of [`to_onnx`] is cached.
pub(crate) fn cached_name(model: &ModelFile, recipe: Recipe) -> String {
    let outputs = Vec::from_iter(recipe.outputs.iter().map(usize::to_string)).join("-");
    let part = recipe.tower.map_or(outputs, |tower| format!("{tower:?}"));
    let size = if recipe.any_size { ".any-size" } else { "" };
    let numbers = match recipe.numbers {
        Numbers::Floats => "",
        Numbers::Halves => ".float16",
        Numbers::Integers(_) => ".int8",
    };
    format!("{}.r{REVISION}.{part}{size}{numbers}.onnx", model.sha256)
}

/// `file` is the model's own name, which tells its format.
pub(crate) fn to_onnx(file: &str, path: &Path, recipe: Recipe) -> Result<Vec<u8>> {
    let mut model = in_floats(file, path, recipe)?;
    model.graph = match recipe.numbers {
        Numbers::Floats => model.graph,
        Numbers::Halves => halves::to_halves(model.graph)?,
        Numbers::Integers(ranges) => quantize::to_integers(model.graph, &serde_json::from_str(ranges)?)?,
    };
    rewrite::keep_only(&mut model.graph, &Vec::from_iter(0..recipe.outputs.len()))?;
    Ok(model.encode_to_vec())
}

fn in_floats(file: &str, path: &Path, recipe: Recipe) -> Result<onnx::Model> {
    let mut model = match (recipe.tower, extension(Path::new(file))) {
        (Some(tower), _) => return siglip::assemble(&Weights::open(path)?, tower),
        (_, Some("tflite")) => tflite::translate(&fs::read(path)?)?,
        (_, Some("safetensors")) => resnet::assemble(&fs::read(path)?)?,
        _ => onnx::Model::decode(&fs::read(path)?[..])?,
    };
    rewrite::for_inference(&mut model.graph, recipe.outputs)?;
    if recipe.any_size {
        rewrite::free_size(&mut model.graph);
    }
    Ok(model)
}

/// A converted graph, changed so that little crosses to a device and back: it takes RGB bytes of
/// shape `[N, height, width, 3]`, and gives the best cells of its grids.
pub(crate) fn for_device(graph: &[u8], encoding: Encoding, grids: &[Grid]) -> Result<Vec<u8>> {
    let mut model = onnx::Model::decode(graph)?;
    pixel_input::add(&mut model.graph, encoding)?;
    model.graph = best_cells::keep(model.graph, grids);
    Ok(model.encode_to_vec())
}

/// The smallest graph that needs each library of a device: a convolution runs in cuDNN, a product in cuBLAS,
/// and the rest in ONNX Runtime's own kernels. Given 1, it gives [`PROBED`].
pub(crate) fn probe() -> Vec<u8> {
    let mut graph = GraphBuilder::taking(&[1; 4]);
    let (filter, matrix) = (graph.floats(&[1; 4], &[2.0]), graph.floats(&[1; 2], &[8.0]));
    let doubled = graph.add(Node::new("Conv", &[builder::INPUT, &filter]));
    let product = graph.add(Node::new("MatMul", &[&doubled, &matrix]));
    let root = graph.add(Node::new("Sqrt", &[&product]));
    graph.finish(&[root]).encode_to_vec()
}

pub(crate) const PROBED: f32 = 4.0;

fn transposed(matrix: &[f32], columns: usize) -> Vec<f32> {
    (0..columns).flat_map(|column| matrix[column..].iter().step_by(columns).copied()).collect()
}
