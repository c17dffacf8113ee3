//! YOLO's "focus" layer deals a picture's pixels into four smaller ones, stacks them and convolves
//! the stack. One convolution of twice the size and stride gives the same without the copies.

use super::onnx::{Graph, Node, Tensor};

/// Changes the graph's first convolution, if it is exactly such a layer.
pub fn fold(graph: &mut Graph) -> Option<()> {
    let index = graph.nodes.iter().position(|node| node.operator == "Conv")?;
    let (convolution, input) = (&graph.nodes[index], &graph.inputs.first()?.name);
    let [stack, weights, bias] = &convolution.inputs[..] else { return None };
    let stack = graph.maker(stack, "Concat").filter(|stack| stack.int_attribute("axis") == Some(1))?;
    let phases: Vec<_> = stack.inputs.iter().map(|part| phase(graph, part, input)).collect::<Option<_>>()?;
    let filters = graph.constant(weights).ok()?;
    let is_plain = convolution.attributes.iter().all(|attribute| match attribute.name.as_str() {
        "kernel_shape" => true,
        _ => attribute.text.is_none() && attribute.ints.iter().chain(&attribute.int).all(|&value| value == 1),
    });
    let is_padded = convolution.attributes.iter().any(|attribute| attribute.name == "pads");
    let (&[count, 12, 3, 3], 4, true) = (&filters.dims[..], phases.len(), is_plain && is_padded) else {
        return None;
    };
    let narrow = filters.floats();
    let mut wide = vec![[[[0.0; 6]; 6]; 3]; narrow.len().div_ceil(12 * 9)];
    for (index, weight) in narrow.into_iter().enumerate() {
        let (filter, channel, [down, across]) = (index / 108, index / 9 % 3, phases[index / 27 % 4]);
        wide[filter][channel][2 * (index / 3 % 3) + down][2 * (index % 3) + across] += weight;
    }
    let wide = wide.as_flattened().as_flattened().as_flattened();
    let wide = Tensor::of_floats(&format!("{weights}/wide"), &[count, 3, 6, 6], wide);
    let folded = Node::new("Conv", &[input, &wide.name, bias]).ints("strides", &[2; 2]).ints("pads", &[2; 4]);
    graph.nodes[index] = folded.giving(convolution.outputs.first()?);
    graph.constants.push(wide);
    Some(())
}

/// The first row and column, where `part` is every other row and column of `input`.
fn phase(graph: &Graph, part: &str, input: &str) -> Option<[usize; 2]> {
    let (rows, across) = every_other(graph, part, 3)?;
    let (source, down) = every_other(graph, rows, 2)?;
    (source == input).then_some([down, across])
}

/// What `value` was sliced from, and the slice's start.
fn every_other<'a>(graph: &'a Graph, value: &str, axis: i64) -> Option<(&'a str, usize)> {
    let (source, limits) = graph.maker(value, "Slice")?.inputs.split_first()?;
    let limits = limits.iter().map(|name| graph.constant(name).ok().map(Tensor::ints));
    match limits.collect::<Option<Vec<_>>>()?.concat()[..] {
        [start @ (0 | 1), i64::MAX, along, 2] if along == axis => Some((source, start as usize)),
        _ => None,
    }
}
