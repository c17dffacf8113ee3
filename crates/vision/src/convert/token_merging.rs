//! Averages a transformer's most alike tokens, so that later layers have fewer to work on.
//! The method is from Bolya and others, "Token Merging: Your ViT But Faster".

use super::builder::GraphBuilder;
use super::onnx::{FLOAT, Node};
use super::siglip::WIDTH;

pub(super) struct Tokens {
    /// Of shape `[N, count, WIDTH]`.
    pub values: String,
    pub count: usize,
    /// How many patches each stands for, of shape `[N, count, 1]`. `None` while that is one.
    pub sizes: Option<String>,
}

impl Tokens {
    /// The softmax of attention's scores, in which a token counts once for each of its patches.
    /// `shape` lays the tokens along the scores' last axis.
    pub fn shares(&self, graph: &mut GraphBuilder, scores: &str, shape: &[i64]) -> String {
        let weighed = self.sizes.as_ref().map(|sizes| {
            let logarithms = graph.add(Node::new("Log", &[sizes]));
            let logarithms = graph.reshape(&logarithms, shape);
            graph.add(Node::new("Add", &[scores, &logarithms]))
        });
        graph.add(Node::new("Softmax", &[weighed.as_deref().unwrap_or(scores)]))
    }

    /// Each token at an even place picks the nearest one at an odd place. The `merged` nearest of these pairs become one
    /// token each. The paper compares the tokens' keys instead, which moves SigLIP's embedding half as far again.
    pub fn merge(self, graph: &mut GraphBuilder, merged: usize) -> Self {
        let (count, half, last_axis) = (self.count, self.count / 2, graph.ints(&[-1]));
        let halves =
            |graph: &mut GraphBuilder, x: &str| [0, 1].map(|first| graph.slice(x, 1, first..count, 2));
        let pick = |graph: &mut GraphBuilder, x: &str, places: &str| {
            graph.add(Node::new("GatherND", &[x, places]).int("batch_dims", 1))
        };

        // Minus the squared distance: 2 a·b − a² − b².
        let [even, odd] = halves(graph, &self.values);
        let [even_squares, odd_squares] =
            [&even, &odd].map(|x| graph.add(Node::new("ReduceSumSquare", &[x, &last_axis])));
        let [odd, odd_squares] = [odd, odd_squares].map(|x| graph.transpose(&x, &[0, 2, 1]));
        let products = graph.add(Node::new("MatMul", &[&even, &odd]));
        let doubled = graph.add(Node::new("Add", &[&products, &products]));
        let squares = graph.add(Node::new("Add", &[&even_squares, &odd_squares]));
        let alike = graph.add(Node::new("Sub", &[&doubled, &squares]));
        let [one, all] = [1, half as i64].map(|count| graph.ints(&[count]));
        let [likeness, partners] = graph.greatest(&alike, 2, &one);
        let [_, order] = graph.greatest(&likeness, 1, &all);
        let [going, staying] = [0..merged, merged..half].map(|part| graph.slice(&order, 1, part, 1));

        // A matrix of ones and zeros adds each token that goes to its partner. It is 1 − gap² where that is
        // positive, since CUDA has no kernel for this opset's `Equal`.
        let partners = graph.add(Node::new("Cast", &[&partners]).int("to", FLOAT.into()));
        let partners = pick(graph, &partners, &going);
        let partners = graph.transpose(&partners, &[0, 2, 1]);
        let places = graph.floats(&[half as i64, 1], &Vec::from_iter((0..half).map(|place| place as f32)));
        let gaps = graph.add(Node::new("Sub", &[&places, &partners]));
        let (squares, one) = (graph.add(Node::new("Mul", &[&gaps, &gaps])), graph.floats(&[], &[1.0]));
        let nearness = graph.add(Node::new("Sub", &[&one, &squares]));
        let joins = graph.add(Node::new("Relu", &[&nearness]));
        let sums = self.sums_and_sizes(graph);
        let [even, odd] = halves(graph, &sums);
        let (going, staying) = (pick(graph, &even, &going), pick(graph, &even, &staying));
        let gained = graph.add(Node::new("MatMul", &[&joins, &going]));
        let grown = graph.add(Node::new("Add", &[&odd, &gained]));
        let sums = graph.add(Node::new("Concat", &[&staying, &grown]).int("axis", 1));
        let [sums, sizes] = [0..WIDTH, WIDTH..WIDTH + 1].map(|part| graph.slice(&sums, 2, part, 1));
        Self {
            values: graph.add(Node::new("Div", &[&sums, &sizes])),
            count: count - merged,
            sizes: Some(sizes),
        }
    }

    /// Each token times its size, with the size as a further channel.
    fn sums_and_sizes(&self, graph: &mut GraphBuilder) -> String {
        let (ends, one) = (graph.ints(&[0, 0, 0, 0, 0, 1]), graph.floats(&[], &[1.0]));
        let with_ones = graph.add(Node::new("Pad", &[&self.values, &ends, &one]));
        match &self.sizes {
            Some(sizes) => graph.add(Node::new("Mul", &[&with_ones, sizes])),
            None => with_ones,
        }
    }
}
