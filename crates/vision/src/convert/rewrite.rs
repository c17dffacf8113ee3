//! Changes to an ONNX graph that keep its results and make it faster to load and to run.

use std::collections::HashSet;
use std::iter::zip;
use std::mem::take;

use super::Result;
use super::onnx::{Dimension, Graph, INT8, Node, Tensor};

pub fn for_inference(graph: &mut Graph, outputs: &[usize]) -> Result<()> {
    // Further inputs are weights. Listed there they could be overridden, and would not be folded.
    graph.inputs.truncate(1);
    for node in take(&mut graph.nodes) {
        match (node.operator.as_str(), node.inputs.len(), node.outputs.len()) {
            ("DequantizeLinear", 3, 1) => dequantize_blocks(graph, node)?,
            ("PRelu", 2, 1) => prelu_as_convolutions(graph, node)?,
            ("Reshape", 2, 1) => reshape_any_batch(graph, node),
            _ => graph.nodes.push(node),
        }
    }
    super::focus::fold(graph);
    free_batch(graph)?;
    keep_only(graph, outputs)
}

/// Expands weights that were quantised in blocks along their rows, which the runtime would
/// otherwise do at every call.
fn dequantize_blocks(graph: &mut Graph, node: Node) -> Result<()> {
    let Some(block @ 1..) = node.int_attribute("block_size") else {
        graph.nodes.push(node);
        return Ok(());
    };
    let [values, scales, zeros] = [0, 1, 2].map(|index| graph.constant(&node.inputs[index]));
    let (values, scales, zeros) = (values?, scales?.floats(), zeros?);
    let along_rows = node.int_attribute("axis").unwrap_or(1) + 1 == values.dims.len() as i64;
    let Some(&row @ 1..) = values.dims.last().filter(|_| along_rows && values.element == INT8) else {
        return Err("only 8-bit blocks along the last axis are supported".into());
    };
    let blocks = values.raw.chunks(row as usize).flat_map(|row| row.chunks(block as usize));
    let mut floats = Vec::with_capacity(values.raw.len());
    for (block, (scale, &zero)) in zip(blocks, zip(scales, &zeros.raw)) {
        floats.extend(block.iter().map(|&value| (f32::from(value as i8) - f32::from(zero as i8)) * scale));
    }
    let expanded = Tensor::of_floats(&node.outputs[0], &values.dims, &floats);
    graph.constants.push(expanded);
    Ok(())
}

/// PRelu leaves the runtime's blocked layout, at the cost of two reorders. `x + (1 − a)·relu(−x)`
/// is the same function, and fuses into two depthwise convolutions that stay inside it.
fn prelu_as_convolutions(graph: &mut Graph, node: Node) -> Result<()> {
    let (x, result) = (&node.inputs[0], &node.outputs[0]);
    let slopes = graph.constant(&node.inputs[1])?;
    let [channels @ (2..), 1, 1] = slopes.dims[..] else {
        graph.nodes.push(node);
        return Ok(());
    };
    let rest: Vec<f32> = slopes.floats().iter().map(|slope| 1.0 - slope).collect();
    let [minus_one, rest_name, negated, below_zero, correction] =
        ["minus_one", "rest", "negated", "below_zero", "correction"].map(|part| format!("{result}/{part}"));
    graph.constants.push(Tensor::of_floats(&minus_one, &[channels, 1, 1, 1], &vec![-1.0; rest.len()]));
    graph.constants.push(Tensor::of_floats(&rest_name, &[channels, 1, 1, 1], &rest));
    graph.nodes.extend([
        Node::new("Conv", &[x, &minus_one]).int("group", channels).giving(&negated),
        Node::new("Relu", &[&negated]).giving(&below_zero),
        Node::new("Conv", &[&below_zero, &rest_name]).int("group", channels).giving(&correction),
        Node::new("Add", &[&correction, x]).giving(result),
    ]);
    Ok(())
}

/// An export for one picture writes a batch size of 1 into its target shapes; 0 means "unchanged".
fn reshape_any_batch(graph: &mut Graph, mut node: Node) {
    if let (Err(_), Ok(target)) = (graph.constant(&node.inputs[0]), graph.constant(&node.inputs[1]))
        && let [1, rest @ ..] = &target.ints()[..]
    {
        node.inputs[1] = format!("{}/shape", node.outputs[0]);
        graph.constants.push(Tensor::of_ints(&node.inputs[1], &[&[0], rest].concat()));
    }
    graph.nodes.push(node);
}

/// Whether the graph can then really run at another size shows only in a trial.
pub fn free_size(graph: &mut Graph) {
    let shapes = graph.inputs.iter_mut().filter_map(|input| input.kind.tensor.shape.as_mut());
    for (side, name) in zip(shapes.flat_map(|shape| &mut shape.dims).skip(2), ["height", "width"]) {
        *side = Dimension { length: None, name: Some(name.into()) };
    }
}

fn free_batch(graph: &mut Graph) -> Result<()> {
    let input = graph.inputs.first_mut().ok_or("it has no input")?;
    let batch = input.kind.tensor.shape.as_mut().and_then(|shape| shape.dims.first_mut());
    *batch.ok_or("its input has no shape")? = Dimension { length: None, name: Some("batch".into()) };
    graph.outputs.iter_mut().for_each(|output| output.kind.tensor.shape = None);
    Ok(())
}

pub fn keep_only(graph: &mut Graph, outputs: &[usize]) -> Result<()> {
    let kept: Option<_> = outputs.iter().map(|&index| graph.outputs.get(index).cloned()).collect();
    graph.outputs = kept.ok_or("it has too few outputs")?;
    let mut needed: HashSet<_> = graph.outputs.iter().map(|output| output.name.clone()).collect();
    for node in take(&mut graph.nodes).into_iter().rev() {
        if node.outputs.iter().any(|output| needed.contains(output)) {
            needed.extend(node.inputs.iter().cloned());
            graph.nodes.push(node);
        }
    }
    graph.nodes.reverse();
    graph.constants.retain(|constant| needed.contains(&constant.name));
    Ok(())
}
