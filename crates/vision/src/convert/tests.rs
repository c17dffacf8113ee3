use mekiki_domain::geometry::Size;
use mekiki_domain::ids::sha256_hex;
use mekiki_domain::picture::Picture;

use super::builder::INPUT;
use super::onnx::{INT8, INT64, Tensor};
use super::*;
use crate::pixels::{Planes, resized};
use crate::runtime::{Model, Role, Runtime, Sizes, size};
use crate::tests::{folders, open, sample, standard};
use crate::{Device, ModelFolders};

/// Runs two inputs as one batch.
fn run(graph: &[u8]) -> Vec<Vec<Vec<f32>>> {
    let inputs = [[-2.0, 3.0, -4.0, 5.0], [1.0, -1.0, 0.0, -8.0]]
        .map(|values| Planes { shape: [2, 1, 2], values: values.into() });
    open(graph).run(&inputs.each_ref()).unwrap()
}

fn convert(file: &str, bytes: &[u8], recipe: Recipe) -> Result<Vec<u8>> {
    let copy = tempfile::NamedTempFile::new()?;
    fs::write(&copy, bytes)?;
    to_onnx(file, copy.path(), recipe)
}

/// An operator's own model.
fn load(graph: GraphBuilder, output: String, role: &Role, runtime: &Runtime) -> Model {
    let (cache, bytes) = (tempfile::tempdir().unwrap(), graph.finish(&[output]).encode_to_vec());
    let folders = ModelFolders { given: None, cache: cache.path().into() };
    let file = ModelFile { file: "net.onnx".into(), sha256: sha256_hex(&bytes) };
    folders.install(&file, &bytes).unwrap();
    Model::load(runtime, &folders, &file, role, &Default::default()).unwrap()
}

fn keeping(outputs: &[usize]) -> Recipe<'_> {
    Recipe { outputs, ..Recipe::default() }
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
    let rewritten = convert("net.onnx", &original, keeping(&[0])).unwrap();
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
    let rewritten = convert("net.onnx", &model.encode_to_vec(), keeping(&[1])).unwrap();
    assert_eq!(operators(&rewritten), ["Reshape"]);
    assert_eq!(run(&rewritten), [[[-2.0, 3.0, -4.0, 5.0]], [[1.0, -1.0, 0.0, -8.0]]]);
}

#[test]
fn nodes_whose_values_have_ranges_run_in_integers_to_nearly_the_same_results() {
    let mut graph = GraphBuilder::new([2, 1, 2]);
    let (weights, bias) =
        (graph.floats(&[2, 2, 1, 1], &[0.5, -0.3, 0.0, 0.0]), graph.floats(&[2], &[0.2, 1.0]));
    let mixed = graph.add(Node::new("Conv", &[INPUT, &weights, &bias]));
    let sum = graph.add(Node::new("Add", &[&mixed, INPUT]));
    let positive = graph.add(Node::new("Relu", &[&sum]));
    let weights = graph.floats(&[2, 2, 1, 1], &[0.5, -0.3, 0.0, 0.0]);
    let unmeasured = graph.add(Node::new("Conv", &[&positive, &weights, &bias]));
    let original = graph.finish(&[unmeasured]).encode_to_vec();
    let ranges = r#"{"input": {"least": -8, "greatest": 5}, "value0": {"least": -1, "greatest": 3}}"#;
    let rewritten =
        convert("net.onnx", &original, Recipe { numbers: Numbers::Integers(ranges), ..keeping(&[0]) })
            .unwrap();
    let [round, restore] = ["QuantizeLinear", "DequantizeLinear"];
    assert_eq!(
        operators(&rewritten),
        [restore, round, restore, "Conv", round, restore, "Add", "Relu", "Conv"]
    );
    let [found, exact] = [rewritten, original].map(|graph| run(&graph).concat().concat());
    assert!(found.iter().zip(&exact).all(|(a, b)| (a - b).abs() < 0.05), "{found:?} is not {exact:?}");
}

#[test]
fn a_product_in_integers_undoes_its_gains_and_keeps_huge_channels_in_floats() {
    let mut graph = GraphBuilder::new([2, 1, 2]);
    let (row, matrix) = (graph.reshape(INPUT, &[0, 4]), graph.floats(&[4, 1], &[0.5, -0.3, 0.2, 1.0]));
    let product = graph.add(Node::new("MatMul", &[&row, &matrix]));
    let original = graph.finish(&[product]).encode_to_vec();
    let ranges = r#"{"value0": {"least": -2, "greatest": 1.5, "gains": [0, -4, -4, 0], "in_floats": [3]}}"#;
    let rewritten =
        convert("net.onnx", &original, Recipe { numbers: Numbers::Integers(ranges), ..keeping(&[0]) })
            .unwrap();
    let [found, exact] = [rewritten, original].map(|graph| run(&graph).concat().concat());
    assert!(
        found != exact && found.iter().zip(&exact).all(|(a, b)| (a - b).abs() < 0.03),
        "{found:?} is not {exact:?}"
    );
}

#[test]
fn the_measured_models_have_integer_weights_that_no_cpu_saturates_on() {
    let (classifier, embedder) = (&standard().resnet.classifier, &standard().faces.embedder);
    for (model, count) in [(classifier, 20), (embedder, 1)] {
        let recipe = Role::PLAIN.recipe(model, false);
        let graph =
            onnx::Model::decode(&convert(&model.file, &folders().read(model).unwrap(), recipe).unwrap()[..]);
        let mut weights = graph.unwrap().graph.constants;
        weights.retain(|tensor| tensor.element == INT8 && tensor.dims.len() > 1);
        assert_eq!(weights.len(), count);
        for Tensor { dims, raw, .. } in weights {
            let steps = Vec::from_iter(raw.iter().map(|&weight| i32::from(weight as i8)));
            let largest_pair = match dims[..] {
                [_, columns] => steps
                    .chunks(2 * columns as usize)
                    .flat_map(|rows| {
                        let (first, second) = rows.split_at(columns as usize);
                        first.iter().zip(second).map(|(a, b)| (a + b).abs())
                    })
                    .max(),
                _ => steps.iter().map(|weight| 2 * weight.abs()).max(),
            };
            assert!(255 * largest_pair.unwrap() <= i16::MAX.into(), "{largest_pair:?}");
        }
    }
}

/// Each graph fails on any picture but a black one: one asks for petabytes, and the other for a value that is not there.
#[test]
fn a_lack_of_memory_is_an_outage_and_any_other_failure_on_one_picture_is_that_pictures() {
    let on_cpu = || Runtime::start(Device::OnnxRuntime).unwrap();
    for runtime in [on_cpu(), on_cpu().with_fixed_shapes()] {
        for (operator, is_outage) in [("Expand", true), ("Gather", false)] {
            let mut graph = GraphBuilder::new([3, 1, 1]);
            let (brightest, huge) = (graph.add(Node::new("ReduceMax", &[INPUT])), graph.floats(&[], &[1e14]));
            let number = graph.add(Node::new("Mul", &[&brightest, &huge]));
            let (number, one) = (
                graph.add(Node::new("Cast", &[&number]).int("to", INT64.into())),
                graph.floats(&[1], &[1.0]),
            );
            let number = graph.reshape(&number, &[1]);
            let made = graph.add(Node::new(operator, &[&one, &number]));
            let sum = graph.add(Node::new("ReduceSum", &[&made]));
            let output = graph.add(Node::new("Add", &[INPUT, &sum]));
            let model = load(graph, output, &Role::PLAIN, &runtime);
            let error = model.run_one(Picture { size: size(1, 1), rgb: vec![9; 3] }).unwrap_err();
            assert_eq!(error.is_outage(), is_outage, "{error}");
        }
    }
}

#[test]
fn the_focus_layer_is_folded_into_the_same_function() {
    let detector = &standard().blazepose.detector;
    let original = folders().read(detector).unwrap();
    let folded = convert(&detector.file, &original, keeping(&[0])).unwrap();
    assert_eq!(operators(&folded)[0], "Conv");
    let input = Encoding::BGR_BYTES.planes(&resized(&sample("cat"), Size { width: 416, height: 416 }));
    let [found, exact] =
        [folded, original].map(|graph| open(&graph).run(&[&input]).unwrap().concat().concat());
    assert!(found.len() == exact.len() && found.iter().zip(exact).all(|(a, b)| (a - b).abs() < 1e-3));
}

#[test]
fn a_model_of_one_size_is_told_from_one_of_any_size() {
    let runtime = Runtime::start(Device::OnnxRuntime).unwrap();
    let role = Role {
        trial_size: size(4, 4),
        trial_outputs: &[48],
        sizes: Sizes::Grid { usual: &[], frequent: &[], smaller: Some(size(4, 2)) },
        ..Role::PLAIN
    };
    for (length, takes_any_size) in [(-1, true), (48, false)] {
        let mut graph = GraphBuilder::new([3, builder::FREE, builder::FREE]);
        let row = graph.reshape(INPUT, &[1, length]);
        assert_eq!(load(graph, row, &role, &runtime).fixed_size.is_none(), takes_any_size);
    }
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
            assert!(convert(file, &mesh[..length], keeping(&[0])).is_err(), "{file} of {length} bytes");
        }
    }
}
