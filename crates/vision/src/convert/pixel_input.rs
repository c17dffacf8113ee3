//! Moves a model's [`Encoding`] into its graph. A device is then sent bytes, a quarter the size of floats.

use super::Result;
use super::onnx::{Dimension, FLOAT, Graph, Node, Shape, Tensor, UINT8, Value};
use crate::pixels::Encoding;

/// It then takes RGB bytes of shape `[N, height, width, 3]`.
pub(super) fn add(graph: &mut Graph, encoding: Encoding) -> Result<()> {
    let planes = graph.inputs.pop().ok_or("it has no input")?.name;
    let [bytes, floats, planar, order, ordered, gains, scaled, offsets] =
        ["bytes", "floats", "planar", "order", "ordered", "gains", "scaled", "offsets"]
            .map(|part| format!("pixels/{part}"));
    let dims = [None, None, None, Some(3)].map(|length| Dimension { length, name: None });
    let mut input = Value::of_floats(&bytes, Some(Shape { dims: dims.into() }));
    input.kind.tensor.element = UINT8;
    graph.inputs.push(input);
    graph.constants.extend([
        Tensor::of_ints(&order, &encoding.0.map(|(channel, _, _)| channel as i64)),
        Tensor::of_floats(&gains, &[3, 1, 1], &encoding.0.map(|(_, gain, _)| gain)),
        Tensor::of_floats(&offsets, &[3, 1, 1], &encoding.0.map(|(_, _, offset)| offset)),
    ]);
    let encode = [
        Node::new("Cast", &[&bytes]).int("to", FLOAT.into()).giving(&floats),
        Node::new("Transpose", &[&floats]).ints("perm", &[0, 3, 1, 2]).giving(&planar),
        Node::new("Gather", &[&planar, &order]).int("axis", 1).giving(&ordered),
        Node::new("Mul", &[&ordered, &gains]).giving(&scaled),
        Node::new("Add", &[&scaled, &offsets]).giving(&planes),
    ];
    graph.nodes.splice(..0, encode);
    Ok(())
}
