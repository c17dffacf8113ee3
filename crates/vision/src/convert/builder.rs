//! Writes an ONNX graph, node by node.

use std::ops::Range;

use super::onnx::{Dimension, Graph, Model, Node, Opset, Shape, Tensor, Value};

pub const INPUT: &str = "input";
/// Starts the name of a value that was given none.
pub const UNNAMED: &str = "value";

/// As a length in the input's shape: the caller of the graph chooses.
pub const FREE: i64 = -1;

pub struct GraphBuilder {
    pub graph: Graph,
    /// Starts each name that it gives.
    prefix: &'static str,
}

impl GraphBuilder {
    /// A graph whose one input has these channels, rows and columns.
    pub fn new([channels, height, width]: [i64; 3]) -> Self {
        Self::taking(&[FREE, channels, height, width])
    }

    pub fn taking(shape: &[i64]) -> Self {
        let dims =
            shape.iter().map(|&length| Dimension { length: (length != FREE).then_some(length), name: None });
        let input = Value::of_floats(INPUT, Some(Shape { dims: dims.collect() }));
        Self::extending(Graph { name: "mekiki".into(), inputs: vec![input], ..Graph::default() }, "")
    }

    /// No name in the graph may start with `prefix`.
    pub fn extending(graph: Graph, prefix: &'static str) -> Self {
        Self { graph, prefix }
    }

    /// Like all that adds to the graph, returns the new value's name.
    pub fn add(&mut self, node: Node) -> String {
        let name = format!("{}{UNNAMED}{}", self.prefix, self.graph.nodes.len());
        self.graph.nodes.push(node.giving(&name));
        name
    }

    /// Renames a value that nothing reads yet.
    pub fn name(&mut self, value: &str, name: &str) -> String {
        let outputs = self.graph.nodes.iter_mut().flat_map(|node| &mut node.outputs);
        outputs.filter(|output| *output == value).for_each(|output| *output = name.to_owned());
        name.to_owned()
    }

    pub fn floats(&mut self, dims: &[i64], values: &[f32]) -> String {
        self.constant(Tensor::of_floats("", dims, values))
    }

    pub fn ints(&mut self, values: &[i64]) -> String {
        self.constant(Tensor::of_ints("", values))
    }

    pub fn constant(&mut self, tensor: Tensor) -> String {
        let name = format!("{}constant{}", self.prefix, self.graph.constants.len());
        self.graph.constants.push(Tensor { name: name.clone(), ..tensor });
        name
    }

    /// A length of 0 stays as it was, and one of −1 takes what is left.
    pub fn reshape(&mut self, x: &str, shape: &[i64]) -> String {
        let shape = self.ints(shape);
        self.add(Node::new("Reshape", &[x, &shape]))
    }

    pub fn transpose(&mut self, x: &str, order: &[i64]) -> String {
        self.add(Node::new("Transpose", &[x]).ints("perm", order))
    }

    pub fn slice(&mut self, x: &str, axis: usize, part: Range<usize>, step: usize) -> String {
        let [start, end, axis, step] = [part.start, part.end, axis, step].map(|it| self.ints(&[it as i64]));
        self.add(Node::new("Slice", &[x, &start, &end, &axis, &step]))
    }

    /// The `count` greatest values along an axis, from the greatest down, and their places.
    pub fn greatest(&mut self, x: &str, axis: usize, count: &str) -> [String; 2] {
        let values = self.add(Node::new("TopK", &[x, count]).int("axis", axis as i64));
        let places = format!("{values}/places");
        self.graph.nodes.last_mut().expect("it was just added").outputs.push(places.clone());
        [values, places]
    }

    pub fn finish(mut self, outputs: &[String]) -> Model {
        self.graph.outputs = outputs.iter().map(|name| Value::of_floats(name, None)).collect();
        Model { ir_version: 7, graph: self.graph, opsets: vec![Opset { domain: String::new(), version: 13 }] }
    }
}
