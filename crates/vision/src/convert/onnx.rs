//! The part of ONNX's protobuf schema that image models use. Decoding drops all other fields,
//! among them the shapes of inner values, which would pin the batch size.

use prost::Message;

use super::Result;

pub const FLOAT: i32 = 1;
pub const UINT8: i32 = 2;
pub const INT8: i32 = 3;
pub const INT64: i32 = 7;
pub const FLOAT16: i32 = 10;

const FLOAT_ATTRIBUTE: i32 = 1;
const STRING_ATTRIBUTE: i32 = 3;
const INT_ATTRIBUTE: i32 = 2;
const INTS_ATTRIBUTE: i32 = 7;

#[derive(Clone, PartialEq, Message)]
pub struct Model {
    #[prost(int64, tag = "1")]
    pub ir_version: i64,
    #[prost(message, required, tag = "7")]
    pub graph: Graph,
    #[prost(message, repeated, tag = "8")]
    pub opsets: Vec<Opset>,
}

#[derive(Clone, PartialEq, Message)]
pub struct Opset {
    #[prost(string, tag = "1")]
    pub domain: String,
    #[prost(int64, tag = "2")]
    pub version: i64,
}

#[derive(Clone, PartialEq, Message)]
pub struct Graph {
    /// Each after those that it reads.
    #[prost(message, repeated, tag = "1")]
    pub nodes: Vec<Node>,
    #[prost(string, tag = "2")]
    pub name: String,
    #[prost(message, repeated, tag = "5")]
    pub constants: Vec<Tensor>,
    #[prost(message, repeated, tag = "11")]
    pub inputs: Vec<Value>,
    #[prost(message, repeated, tag = "12")]
    pub outputs: Vec<Value>,
}

#[derive(Clone, PartialEq, Message)]
pub struct Node {
    #[prost(string, repeated, tag = "1")]
    pub inputs: Vec<String>,
    #[prost(string, repeated, tag = "2")]
    pub outputs: Vec<String>,
    #[prost(string, tag = "4")]
    pub operator: String,
    #[prost(message, repeated, tag = "5")]
    pub attributes: Vec<Attribute>,
    #[prost(string, tag = "7")]
    pub domain: String,
}

#[derive(Clone, PartialEq, Message)]
pub struct Attribute {
    #[prost(string, tag = "1")]
    pub name: String,
    #[prost(float, optional, tag = "2")]
    pub float: Option<f32>,
    #[prost(int64, optional, tag = "3")]
    pub int: Option<i64>,
    #[prost(string, optional, tag = "4")]
    pub text: Option<String>,
    #[prost(message, optional, tag = "5")]
    pub tensor: Option<Tensor>,
    #[prost(float, repeated, tag = "7")]
    pub floats: Vec<f32>,
    #[prost(int64, repeated, tag = "8")]
    pub ints: Vec<i64>,
    #[prost(int32, tag = "20")]
    pub kind: i32,
}

/// Its values are either in `raw`, little-endian, or in the list for their type.
#[derive(Clone, PartialEq, Message)]
pub struct Tensor {
    #[prost(int64, repeated, tag = "1")]
    pub dims: Vec<i64>,
    #[prost(int32, tag = "2")]
    pub element: i32,
    #[prost(float, repeated, tag = "4")]
    pub float_list: Vec<f32>,
    #[prost(int32, repeated, tag = "5")]
    pub int32_list: Vec<i32>,
    #[prost(int64, repeated, tag = "7")]
    pub int64_list: Vec<i64>,
    #[prost(string, tag = "8")]
    pub name: String,
    #[prost(bytes = "vec", tag = "9")]
    pub raw: Vec<u8>,
}

#[derive(Clone, PartialEq, Message)]
pub struct Value {
    #[prost(string, tag = "1")]
    pub name: String,
    #[prost(message, required, tag = "2")]
    pub kind: Type,
}

#[derive(Clone, PartialEq, Message)]
pub struct Type {
    #[prost(message, required, tag = "1")]
    pub tensor: TensorType,
}

#[derive(Clone, PartialEq, Message)]
pub struct TensorType {
    #[prost(int32, tag = "1")]
    pub element: i32,
    #[prost(message, optional, tag = "2")]
    pub shape: Option<Shape>,
}

#[derive(Clone, PartialEq, Message)]
pub struct Shape {
    #[prost(message, repeated, tag = "1")]
    pub dims: Vec<Dimension>,
}

/// A fixed length, or the name of a free one.
#[derive(Clone, PartialEq, Message)]
pub struct Dimension {
    #[prost(int64, optional, tag = "1")]
    pub length: Option<i64>,
    #[prost(string, optional, tag = "2")]
    pub name: Option<String>,
}

impl Graph {
    pub fn constant(&self, name: &str) -> Result<&Tensor> {
        let found = self.constants.iter().find(|constant| constant.name == name);
        found.ok_or_else(|| format!("{name} is not a constant").into())
    }

    /// An empty one takes its place, which [`keep_only`](super::rewrite::keep_only) drops.
    pub fn take_constant(&mut self, name: &str) -> Result<Tensor> {
        let found = self.constants.iter_mut().find(|constant| constant.name == name);
        Ok(std::mem::take(found.ok_or_else(|| format!("{name} is not a constant"))?))
    }

    /// The node that computes `value`, if it is of this kind.
    pub fn maker(&self, value: &str, operator: &str) -> Option<&Node> {
        self.nodes.iter().find(|node| node.operator == operator && node.outputs == [value])
    }
}

impl Node {
    pub fn new(operator: &str, inputs: &[&str]) -> Self {
        let inputs = inputs.iter().map(|&input| input.to_owned()).collect();
        Self { operator: operator.to_owned(), inputs, ..Self::default() }
    }

    pub fn giving(self, output: &str) -> Self {
        Self { outputs: vec![output.to_owned()], ..self }
    }

    pub fn int(self, name: &str, value: i64) -> Self {
        self.with(name, Attribute { kind: INT_ATTRIBUTE, int: Some(value), ..Attribute::default() })
    }

    pub fn float(self, name: &str, value: f32) -> Self {
        self.with(name, Attribute { kind: FLOAT_ATTRIBUTE, float: Some(value), ..Attribute::default() })
    }

    pub fn ints(self, name: &str, values: &[i64]) -> Self {
        self.with(name, Attribute { kind: INTS_ATTRIBUTE, ints: values.to_vec(), ..Attribute::default() })
    }

    pub fn text(self, name: &str, value: &str) -> Self {
        self.with(
            name,
            Attribute { kind: STRING_ATTRIBUTE, text: Some(value.into()), ..Attribute::default() },
        )
    }

    pub fn int_attribute(&self, name: &str) -> Option<i64> {
        self.attributes.iter().find(|attribute| attribute.name == name)?.int
    }

    fn with(mut self, name: &str, attribute: Attribute) -> Self {
        self.attributes.push(Attribute { name: name.to_owned(), ..attribute });
        self
    }
}

impl Tensor {
    pub fn of_floats(name: &str, dims: &[i64], values: &[f32]) -> Self {
        Self::of_raw(name, dims, FLOAT, values.iter().flat_map(|value| value.to_le_bytes()).collect())
    }

    pub fn of_raw(name: &str, dims: &[i64], element: i32, raw: Vec<u8>) -> Self {
        Self { name: name.to_owned(), dims: dims.to_vec(), element, raw, ..Self::default() }
    }

    pub fn of_ints(name: &str, values: &[i64]) -> Self {
        let (dims, int64_list) = (vec![values.len() as i64], values.to_vec());
        Self { name: name.to_owned(), dims, element: INT64, int64_list, ..Self::default() }
    }

    pub fn floats(&self) -> Vec<f32> {
        let raw = self.raw.as_chunks().0.iter().map(|&bytes| f32::from_le_bytes(bytes));
        raw.chain(self.float_list.iter().copied()).collect()
    }

    pub fn ints(&self) -> Vec<i64> {
        let raw = self.raw.as_chunks().0.iter().map(|&bytes| i64::from_le_bytes(bytes));
        raw.chain(self.int64_list.iter().copied()).collect()
    }
}

impl Value {
    pub fn of_floats(name: &str, shape: Option<Shape>) -> Self {
        Self { name: name.to_owned(), kind: Type { tensor: TensorType { element: FLOAT, shape } } }
    }
}
