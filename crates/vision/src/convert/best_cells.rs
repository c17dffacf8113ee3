//! Cuts a model's outputs down to the cells that score best, so that a device sends back far less.

use std::ops::Range;

use super::builder::GraphBuilder;
use super::onnx::{Graph, INT64, Node, Value};

/// Outputs that each have some channels for every cell of one grid.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Grid {
    /// Each one's position and channels.
    pub outputs: &'static [(usize, usize)],
    /// A cell's score is the greatest of these channels of these outputs.
    pub scores: &'static [(usize, Range<usize>)],
    /// Whether the outputs have a plane for each channel, and not a row for each cell.
    pub is_planar: bool,
    pub most_cells: usize,
}

/// Each grid also gets a further output: the numbers of the cells that were kept.
pub(super) fn keep(graph: Graph, grids: &[Grid]) -> Graph {
    let mut builder = GraphBuilder::extending(graph, "cells/");
    for grid in grids {
        let (cell_axis, channel_axis) = if grid.is_planar { (2, 1) } else { (1, 2) };
        let shape = |batch, cells, channels| match grid.is_planar {
            true => [batch, channels, cells],
            false => [batch, cells, channels],
        };
        for &(position, channels) in grid.outputs {
            let output = builder.graph.outputs[position].name.clone();
            builder.graph.outputs[position].name = builder.reshape(&output, &shape(0, -1, channels as i64));
        }
        let scores = Vec::from_iter(grid.scores.iter().map(|(position, channels)| {
            let output = builder.graph.outputs[*position].name.clone();
            builder.slice(&output, channel_axis, channels.clone(), 1)
        }));
        let scores =
            builder.add(Node { inputs: scores, ..Node::new("Concat", &[]) }.int("axis", channel_axis as i64));
        let scores = builder.add(Node::new("ReduceMax", &[&scores]).ints("axes", &[channel_axis as i64]));
        // A small grid has fewer cells than are kept of a large one.
        let first_cells = builder.slice(&scores, cell_axis, 0..grid.most_cells, 1);
        let lengths = builder.add(Node::new("Shape", &[&first_cells]));
        let count = builder.slice(&lengths, 0, cell_axis..cell_axis + 1, 1);
        let [_, kept] = builder.greatest(&scores, cell_axis, &count);
        for &(position, channels) in grid.outputs {
            let (output, widened) =
                (builder.graph.outputs[position].name.clone(), builder.ints(&shape(1, 1, channels as i64)));
            let places = builder.add(Node::new("Expand", &[&kept, &widened]));
            let gather = Node::new("GatherElements", &[&output, &places]).int("axis", cell_axis as i64);
            builder.graph.outputs[position].name = builder.add(gather);
        }
        let mut numbers = Value::of_floats(&kept, None);
        numbers.kind.tensor.element = INT64;
        builder.graph.outputs.push(numbers);
    }
    builder.graph
}
