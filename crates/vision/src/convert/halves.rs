//! Moves a graph's products with weights into 16-bit floats, for a GPU's tensor cores. Sums between layers stay in
//! 32 bits, since a transformer's can come near the largest 16-bit number.

use std::mem::take;

use half::f16;

use super::Result;
use super::builder::GraphBuilder;
use super::onnx::{FLOAT, FLOAT16, Graph, Node, Tensor};

pub fn to_halves(mut graph: Graph) -> Result<Graph> {
    let nodes = take(&mut graph.nodes);
    let mut builder = GraphBuilder::extending(graph, "halves/");
    for node in nodes {
        if node.operator != "MatMul" || builder.graph.constant(&node.inputs[1]).is_err() {
            builder.graph.nodes.push(node);
            continue;
        }
        let matrix = builder.graph.take_constant(&node.inputs[1])?;
        let halves = matrix.floats().into_iter().flat_map(|weight| f16::from_f32(weight).to_le_bytes());
        let halves = builder.constant(Tensor::of_raw("", &matrix.dims, FLOAT16, halves.collect()));
        let x = builder.add(Node::new("Cast", &[&node.inputs[0]]).int("to", FLOAT16.into()));
        let product = builder.add(Node::new("MatMul", &[&x, &halves]));
        builder
            .graph
            .nodes
            .push(Node::new("Cast", &[&product]).int("to", FLOAT.into()).giving(&node.outputs[0]));
    }
    Ok(builder.graph)
}
