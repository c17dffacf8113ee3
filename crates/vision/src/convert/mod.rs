//! Turns each maker's file into an ONNX graph with a free batch dimension and planar input.

mod builder;
mod flatbuffer;
mod onnx;
mod resnet;
mod rewrite;
#[cfg(test)]
mod tests;
mod tflite;

use std::path::Path;

use mekiki_domain::pipeline::ModelFile;
use prost::Message;

use self::builder::GraphBuilder;
use self::onnx::Node;

/// Part of a cached graph's name. Raise it when a conversion changes.
const REVISION: u32 = 1;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// The name under which the result of [`to_onnx`] is cached.
pub(crate) fn cached_name(model: &ModelFile, outputs: &[usize]) -> String {
    let outputs: Vec<_> = outputs.iter().map(usize::to_string).collect();
    format!("{}.r{REVISION}.{}.onnx", model.sha256, outputs.join("-"))
}

/// Keeps the `outputs` at these positions, and only what they need.
pub(crate) fn to_onnx(file: &str, bytes: &[u8], outputs: &[usize]) -> Result<Vec<u8>> {
    let mut model = match Path::new(file).extension().and_then(|extension| extension.to_str()) {
        Some("onnx") => onnx::Model::decode(bytes)?,
        Some("tflite") => tflite::translate(bytes)?,
        Some("safetensors") => resnet::assemble(bytes)?,
        _ => return Err("only .onnx, .tflite and .safetensors files are read".into()),
    };
    rewrite::for_inference(&mut model.graph, outputs)?;
    Ok(model.encode_to_vec())
}

/// The smallest graph that shows whether a device can convolve.
pub(crate) fn probe() -> Vec<u8> {
    let mut graph = GraphBuilder::new([1, 1, 1]);
    let weights = graph.floats(&[1, 1, 1, 1], &[2.0]);
    let doubled = graph.add(Node::new("Conv", &[builder::INPUT, &weights]));
    graph.finish(&[doubled]).encode_to_vec()
}
