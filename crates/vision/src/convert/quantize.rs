//! Rounds parts of a graph to 8-bit integers, in which a CPU multiplies two to four times as fast. Each value that has a
//! [`Range`] is rounded and restored, and so are the weights that multiply it. The runtimes fuse those steps into their integer kernels.

use std::collections::HashMap;
use std::iter::zip;
use std::mem::take;

use super::builder::GraphBuilder;
use super::onnx::{Graph, INT8, Node, Tensor, UINT8};
use super::ranges::{Range, Ranges};
use super::{Result, transposed};

/// Without VNNI, x86 adds the products of two neighbouring weights in 16 bits, which saturate past 255 × 128.
/// Rounding adds up to one, so this keeps every sum exact, and the same on all CPUs.
const LARGEST_PAIR: f32 = 127.0;

/// Any two weights of a filter may be neighbours, and [`round_filter`] moves each by up to one.
const LARGEST_IN_A_FILTER: f32 = 63.0;

/// Keeps the bias of a filter that is all but empty within 32 bits.
const LEAST_WEIGHT_SCALE: f32 = 1e-6;

struct Quantizer<'a> {
    builder: GraphBuilder,
    ranges: &'a Ranges,
    /// What stands for each value that has been rounded so far.
    rounded: HashMap<String, String>,
}

pub fn to_integers(mut graph: Graph, ranges: &Ranges) -> Result<Graph> {
    let nodes = take(&mut graph.nodes);
    let mut quantizer =
        Quantizer { builder: GraphBuilder::extending(graph, "integers/"), ranges, rounded: HashMap::new() };
    nodes.into_iter().try_for_each(|node| quantizer.rewrite(node))?;
    Ok(quantizer.builder.graph)
}

impl Quantizer<'_> {
    fn rewrite(&mut self, mut node: Node) -> Result<()> {
        let range = node.inputs.first().and_then(|x| self.ranges.get(x));
        match (node.operator.as_str(), &node.inputs[..], range) {
            ("MatMul", [x, weights], Some(range)) => {
                let matrix = self.builder.graph.take_constant(weights)?;
                let product = self.product(x, range, matrix.floats(), matrix.dims[1] as usize);
                self.builder.name(&product, &node.outputs[0]);
                return Ok(());
            }
            ("Gemm", [x, weights, bias], Some(range)) if node.int_attribute("transB") == Some(1) => {
                let matrix = self.builder.graph.take_constant(weights)?;
                let columns = transposed(&matrix.floats(), matrix.dims[1] as usize);
                let product = self.product(x, range, columns, matrix.dims[0] as usize);
                node = Node::new("Add", &[&product, bias]).giving(&node.outputs[0]);
            }
            ("Conv", [_, weights, ..], Some(_)) => node.inputs[1] = self.filters(weights)?,
            _ => {}
        }
        node.inputs.iter_mut().for_each(|input| *input = self.round(input));
        self.builder.graph.nodes.push(node);
        Ok(())
    }

    /// A value without a range stays as it is.
    fn round(&mut self, value: &str) -> String {
        let (Some(range), builder) = (self.ranges.get(value), &mut self.builder) else { return value.into() };
        let round = || {
            let evened = (!range.gains.is_empty()).then(|| {
                let gains = Vec::from_iter((0..range.gains.len()).map(|channel| range.gain(channel)));
                let gains = builder.floats(&[gains.len() as i64], &gains);
                builder.add(Node::new("Mul", &[value, &gains]))
            });
            let step = (range.greatest - range.least) / f32::from(u8::MAX);
            let zero =
                builder.constant(Tensor::of_raw("", &[], UINT8, vec![(-range.least / step).round() as u8]));
            let step = builder.floats(&[], &[step]);
            let bytes =
                builder.add(Node::new("QuantizeLinear", &[evened.as_deref().unwrap_or(value), &step, &zero]));
            builder.add(Node::new("DequantizeLinear", &[&bytes, &step, &zero]))
        };
        self.rounded.entry(value.into()).or_insert_with(round).clone()
    }

    /// `matrix` has a row for each channel of `x`.
    fn product(&mut self, x: &str, range: &Range, mut matrix: Vec<f32>, columns: usize) -> String {
        let mut float_rows = Vec::new();
        for (channel, row) in matrix.chunks_mut(columns).enumerate() {
            if range.in_floats.contains(&channel) {
                float_rows.extend(row.iter_mut().map(take));
            }
            let gain = range.gain(channel);
            row.iter_mut().for_each(|weight| *weight /= gain);
        }
        let mut scales = vec![LEAST_WEIGHT_SCALE; columns];
        for pair in matrix.chunks(2 * columns) {
            let (first, second) = pair.split_at(columns);
            for (scale, (a, b)) in zip(&mut scales, zip(first, second.iter().chain(std::iter::repeat(&0.0))))
            {
                *scale = scale.max(a.abs().max(b.abs()).max((a + b).abs()) / LARGEST_PAIR);
            }
        }
        let steps =
            zip(&matrix, scales.iter().cycle()).map(|(weight, scale)| (weight / scale).round() as i8 as u8);
        let weights =
            self.weights(&[(matrix.len() / columns) as i64, columns as i64], steps.collect(), 1, &scales);
        let (rounded, builder) = (self.round(x), &mut self.builder);
        let product = builder.add(Node::new("MatMul", &[&rounded, &weights]));
        if float_rows.is_empty() {
            return product;
        }
        let channels = builder.ints(&Vec::from_iter(range.in_floats.iter().map(|&channel| channel as i64)));
        let huge = builder.add(Node::new("Gather", &[x, &channels]).int("axis", -1));
        let float_rows = builder.floats(&[range.in_floats.len() as i64, columns as i64], &float_rows);
        let rest = builder.add(Node::new("MatMul", &[&huge, &float_rows]));
        builder.add(Node::new("Add", &[&product, &rest]))
    }

    fn filters(&mut self, name: &str) -> Result<String> {
        let filters = self.builder.graph.take_constant(name)?;
        let (floats, length) = (filters.floats(), filters.dims[1..].iter().product::<i64>() as usize);
        let (steps, scales): (Vec<_>, Vec<_>) = floats.chunks(length).map(round_filter).unzip();
        Ok(self.weights(&filters.dims, steps.concat(), 0, &scales))
    }

    fn weights(&mut self, dims: &[i64], steps: Vec<u8>, axis: i64, scales: &[f32]) -> String {
        let (builder, count) = (&mut self.builder, [scales.len() as i64]);
        let steps = builder.constant(Tensor::of_raw("", dims, INT8, steps));
        let zeros = builder.constant(Tensor::of_raw("", &count, INT8, vec![0; scales.len()]));
        let scales = builder.floats(&count, scales);
        builder.add(Node::new("DequantizeLinear", &[&steps, &scales, &zeros]).int("axis", axis))
    }
}

/// Its steps and their scale. Each weight takes up the rounding error of the one before. Neighbours read similar
/// values, so their errors cancel: against plain rounding, that halves the error of ResNet-18's logits.
fn round_filter(weights: &[f32]) -> (Vec<u8>, f32) {
    let largest = weights.iter().fold(0.0, |largest, weight| weight.abs().max(largest));
    let (scale, mut owed) = ((largest / LARGEST_IN_A_FILTER).max(LEAST_WEIGHT_SCALE), 0.0);
    let steps = weights.iter().map(|weight| {
        let exact = weight / scale + owed;
        owed = exact - exact.round();
        exact.round() as i8 as u8
    });
    (steps.collect(), scale)
}
