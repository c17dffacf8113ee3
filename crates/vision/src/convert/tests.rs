use super::builder::INPUT;
use super::onnx::{INT8, Tensor};
use super::*;
use crate::Device;
use crate::runtime::{Input, Runtime};
use crate::tests::{folders, standard};

/// Runs two inputs as one batch.
fn run(graph: &[u8]) -> Vec<Vec<Vec<f32>>> {
    let inputs = [[-2.0, 3.0, -4.0, 5.0], [1.0, -1.0, 0.0, -8.0]]
        .map(|values| Input { shape: [2, 1, 2], values: values.into() });
    Runtime::start(Device::Cpu).unwrap().open_bytes(graph).unwrap().run(&inputs.each_ref()).unwrap()
}

fn operators(graph: &[u8]) -> Vec<String> {
    onnx::Model::decode(graph).unwrap().graph.nodes.into_iter().map(|node| node.operator).collect()
}

#[test]
fn prelu_is_rewritten_to_the_same_function() {
    let mut graph = GraphBuilder::new([2, 1, 2]);
    let slopes = graph.floats(&[2, 1, 1], &[-0.25, 1.5]);
    let result = graph.add(Node::new("PRelu", &[INPUT, &slopes]));
    let original = graph.finish(&[result]).encode_to_vec();
    let rewritten = to_onnx("net.onnx", &original, &[0]).unwrap();
    assert_eq!(operators(&rewritten), ["Conv", "Relu", "Conv", "Add"]);
    assert_eq!(run(&rewritten), run(&original));
}

#[test]
fn a_fixed_batch_is_freed_and_unused_outputs_are_dropped() {
    let mut graph = GraphBuilder::new([2, 1, 2]);
    let shape = graph.ints(&[1, -1]);
    let outputs =
        [graph.add(Node::new("Sigmoid", &[INPUT])), graph.add(Node::new("Reshape", &[INPUT, &shape]))];
    let mut model = graph.finish(&outputs);
    model.graph.inputs[0].kind.tensor.shape.as_mut().unwrap().dims[0].length = Some(1);
    let rewritten = to_onnx("net.onnx", &model.encode_to_vec(), &[1]).unwrap();
    assert_eq!(operators(&rewritten), ["Reshape"]);
    assert_eq!(run(&rewritten), [[[-2.0, 3.0, -4.0, 5.0]], [[1.0, -1.0, 0.0, -8.0]]]);
}

#[test]
fn blocks_are_dequantised_row_by_row_with_a_short_last_block() {
    let bytes = |name: &str, dims: [i64; 2], values: &[i8]| Tensor {
        name: name.into(),
        dims: dims.into(),
        element: INT8,
        raw: values.iter().map(|&value| value as u8).collect(),
        ..Tensor::default()
    };
    let mut graph = GraphBuilder::new([1, 1, 1]);
    let scales = graph.floats(&[2, 2], &[1.0, 2.0, 3.0, 4.0]);
    let weights =
        graph.add(Node::new("DequantizeLinear", &["values", &scales, "zeros"]).int("block_size", 2));
    let mut graph = graph.finish(std::slice::from_ref(&weights)).graph;
    graph
        .constants
        .extend([bytes("values", [2, 3], &[1, -128, 3, 4, 5, 6]), bytes("zeros", [2, 2], &[1, 0, 0, -1])]);
    rewrite::for_inference(&mut graph, &[0]).unwrap();
    assert_eq!(graph.constant(&weights).unwrap().floats(), [0.0, -129.0, 6.0, 12.0, 15.0, 28.0]);
}

#[test]
fn files_that_are_cut_short_or_of_another_kind_are_errors() {
    let mesh = folders().read(&standard().faces.mesh).unwrap();
    for length in [0, 3, 40, 5000, mesh.len() / 2] {
        for file in ["net.tflite", "net.onnx", "net.safetensors", "net.pt"] {
            assert!(to_onnx(file, &mesh[..length], &[0]).is_err(), "{file} of {length} bytes");
        }
    }
}
