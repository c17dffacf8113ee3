//! Finds the [`Ranges`] of a model's values, by running it in floats on real inputs.

use std::iter::zip;
use std::path::Path;

use prost::Message;

use super::builder::UNNAMED;
use super::onnx::{Graph, Node, Value};
use super::ranges::{GAIN_STEPS, Range, Ranges};
use super::{Recipe, Result};
use crate::runtime::{Backend, Tensor};

/// Of each run, so many of a convolution's values are looked at. Clamping the rarest leaves finer steps for the rest.
const SAMPLED: usize = 4001;

/// A channel that is this many times as large as 99% of the others stays in floats.
const HUGE: f32 = 3.0;

/// Gains even out the channels by this power of their sizes, and the weights by the rest. See Xiao and others, "SmoothQuant".
const SMOOTHING: f32 = 0.75;

/// The values that are to be integers.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Part {
    /// All that convolutions, sums and pooling read.
    Convolutions,
    /// The input of the last layer.
    LastLayer,
    /// The inputs of those linear layers that a transformer's graph has named.
    Encoder,
}

/// The least and the greatest of each channel.
type Extremes = Vec<[f32; 2]>;

pub(crate) fn measure(
    backend: &dyn Backend,
    (file, path, recipe): (&str, &Path, Recipe),
    part: Part,
    inputs: &[Tensor],
) -> Result<Ranges> {
    let mut model = super::in_floats(file, path, recipe)?;
    let mut names = Vec::from_iter(model.graph.nodes.iter().flat_map(|node| part.read_by(node)).cloned());
    names.sort();
    names.dedup();
    model.graph.outputs = names.iter().map(|name| Value::of_floats(name, None)).collect();
    let (session, graph) = (backend.open(&model.encode_to_vec())?, model.graph);
    let mut seen = vec![Extremes::new(); names.len()];
    for input in inputs {
        let outputs = session
            .run(&[(&graph.inputs[0].name, input)], &Vec::from_iter(names.iter().map(String::as_str)))?;
        for (extremes, Tensor { shape, values }) in zip(&mut seen, outputs) {
            let values = values.into_floats();
            let (channels, stride) = match part {
                Part::Convolutions => (1, values.len().div_ceil(SAMPLED) | 1),
                Part::LastLayer => (1, 1),
                Part::Encoder => (shape[shape.len() - 1], 1),
            };
            extremes.resize(channels, [0.0; 2]);
            for (index, value) in values.into_iter().step_by(stride).enumerate() {
                let [least, greatest] = &mut extremes[index % channels];
                [*least, *greatest] = [least.min(value), greatest.max(value)];
            }
        }
    }
    let mut ranges = Ranges::new();
    for (name, extremes) in zip(names, seen) {
        ranges.insert(name.clone(), fit(&graph, &name, &extremes)?);
    }
    // Pooling runs on integers only if it needs no new scale.
    for pool in graph.nodes.iter().filter(|node| node.operator == "MaxPool") {
        ranges.extend(ranges.get(&pool.inputs[0]).map(|range| (pool.outputs[0].clone(), range.clone())));
    }
    Ok(ranges)
}

impl Part {
    fn read_by(self, node: &Node) -> &[String] {
        match (self, node.operator.as_str()) {
            (Self::Convolutions, "Add") => &node.inputs,
            (Self::Convolutions, "Conv" | "MaxPool" | "GlobalAveragePool") | (Self::LastLayer, "Gemm") => {
                &node.inputs[..1]
            }
            (Self::Encoder, "MatMul") if !node.inputs[0].starts_with(UNNAMED) => &node.inputs[..1],
            _ => &[],
        }
    }
}

fn fit(graph: &Graph, value: &str, extremes: &Extremes) -> Result<Range> {
    let sizes = Vec::from_iter(extremes.iter().map(|[least, greatest]| greatest.max(-least)));
    let mut range = Range::default();
    if graph.maker(value, "Gelu").is_some() {
        // Gains did no better here, and would cost a pass over the largest values.
        let largest = HUGE * quantile(&sizes, 0.99);
        range.in_floats = (0..sizes.len()).filter(|&channel| sizes[channel] > largest).collect();
    } else if sizes.len() > 1 {
        // A channel that was small in these inputs may not be so in others.
        let (weights, usual) = (largest_weights(graph, value, sizes.len())?, quantile(&sizes, 0.5));
        let shrinkings = Vec::from_iter(
            zip(sizes, weights)
                .map(|(size, weight)| size.max(usual).powf(SMOOTHING) / weight.powf(1.0 - SMOOTHING)),
        );
        let usual = quantile(&shrinkings, 0.5);
        range.gains = shrinkings.iter().map(|it| (GAIN_STEPS * (usual / it).log2()).round() as i8).collect();
    }
    for (channel, [least, greatest]) in extremes.iter().enumerate() {
        if !range.in_floats.contains(&channel) {
            range.least = range.least.min(least * range.gain(channel));
            range.greatest = range.greatest.max(greatest * range.gain(channel));
        }
    }
    // Outward to hundredths, which hides the last bits in which CPUs differ.
    (range.least, range.greatest) =
        ((range.least * 100.0).floor() / 100.0, (range.greatest * 100.0).ceil() / 100.0);
    Ok(range)
}

/// For each channel of a value, over all the matrices that it is multiplied by.
fn largest_weights(graph: &Graph, value: &str, channels: usize) -> Result<Vec<f32>> {
    let mut largest = vec![f32::MIN_POSITIVE; channels];
    for product in graph.nodes.iter().filter(|node| node.operator == "MatMul" && node.inputs[0] == value) {
        let matrix = graph.constant(&product.inputs[1])?.floats();
        for (largest, row) in zip(&mut largest, matrix.chunks(matrix.len() / channels)) {
            *largest = row.iter().fold(*largest, |largest, weight| largest.max(weight.abs()));
        }
    }
    Ok(largest)
}

fn quantile(values: &[f32], share: f32) -> f32 {
    *values.to_vec().select_nth_unstable_by((share * values.len() as f32) as usize, f32::total_cmp).1
}
