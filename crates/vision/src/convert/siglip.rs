//! Builds the two towers of SigLIP 2 around its weights, as Hugging Face's `transformers` names them.

use super::builder::{GraphBuilder, INPUT};
use super::onnx::{Model, Node};
use super::token_merging::Tokens;
use super::weights::Weights;
use super::{Result, transposed};

pub(crate) const WIDTH: usize = 768;
pub(crate) const SIDE: usize = 224;
pub(crate) const TEXT_TOKENS: usize = 64;
pub(crate) const TOKEN_TABLE: &str = "text_model.embeddings.token_embedding.weight";
const PATCH: usize = 16;
const PATCHES_A_SIDE: usize = SIDE / PATCH;
const HEADS: usize = 12;
const HEAD: usize = WIDTH / HEADS;
const LAYERS: usize = 12;
const HIDDEN: usize = 4 * WIDTH;

/// The first with `Gelu`.
const OPSET: i64 = 20;

/// How many of the 196 tokens are merged away in each layer. Merging more cost captions 0.07.
const MERGED: [usize; LAYERS] = [0, 0, 0, 48, 0, 0, 40, 0, 0, 28, 0, 0];

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Tower {
    /// From RGB between −1 and 1.
    Pictures,
    /// The same, in two thirds of the time.
    MergedPictures,
    /// From one text's rows of the token table.
    Text,
}

struct Assembly<'a> {
    graph: GraphBuilder,
    weights: &'a Weights,
    tower: Tower,
}

/// Its output is the embedding, not yet of unit length. The inputs of the encoder's linear layers have
/// names of their own, which are the same with merged tokens.
pub(super) fn assemble(weights: &Weights, tower: Tower) -> Result<Model> {
    let graph = match tower {
        Tower::Text => GraphBuilder::taking(&[1, TEXT_TOKENS as i64, WIDTH as i64]),
        _ => GraphBuilder::new([3, SIDE as i64, SIDE as i64]),
    };
    let mut net = Assembly { graph, weights, tower };
    let embedding = if tower == Tower::Text { net.text()? } else { net.pictures()? };
    let mut model = net.graph.finish(&[embedding]);
    model.opsets[0].version = OPSET;
    Ok(model)
}

impl Assembly<'_> {
    fn pictures(&mut self) -> Result<String> {
        let (side, patch, count) = (PATCHES_A_SIDE as i64, PATCH as i64, PATCHES_A_SIDE.pow(2));
        let cut = self.graph.reshape(INPUT, &[0, 3, side, patch, side, patch]);
        let sorted = self.graph.transpose(&cut, &[0, 2, 4, 1, 3, 5]);
        let patches = self.graph.reshape(&sorted, &[0, count as i64, 3 * patch * patch]);
        let patches = self.graph.name(&patches, "patches");
        let tokens = self.linear(&patches, "embeddings.patch_embedding", [WIDTH, 3 * PATCH * PATCH])?;
        let tokens = self.encode(&tokens, count)?;
        let x = self.normalize(&tokens.values, "post_layernorm")?;
        let pooled = self.pool(&Tokens { values: x, ..tokens })?;
        let pooled = self.linear(&pooled, "head.attention.out_proj", [WIDTH, WIDTH])?;
        let normal = self.normalize(&pooled, "head.layernorm")?;
        let hidden = self.hidden(&normal, "head.mlp.fc1")?;
        let change = self.linear(&hidden, "head.mlp.fc2", [WIDTH, HIDDEN])?;
        Ok(self.graph.add(Node::new("Add", &[&pooled, &change])))
    }

    fn text(&mut self) -> Result<String> {
        let last = self.encode(INPUT, TEXT_TOKENS)?;
        let last = self.normalize(&last.values, "final_layer_norm")?;
        self.linear(&last, "head", [WIDTH, WIDTH])
    }

    fn encode(&mut self, embedded: &str, count: usize) -> Result<Tokens> {
        let positions = self.constant("embeddings.position_embedding.weight", &[count, WIDTH])?;
        let values = self.graph.add(Node::new("Add", &[embedded, &positions]));
        (0..LAYERS).try_fold(Tokens { values, count, sizes: None }, |tokens, index| self.layer(tokens, index))
    }

    fn layer(&mut self, mut tokens: Tokens, index: usize) -> Result<Tokens> {
        let part = |part| format!("encoder.layers.{index}.{part}");
        let normal = self.normalize(&tokens.values, &part("layer_norm1"))?;
        let normal = self.graph.name(&normal, &part("normal"));
        let mut project = |name| self.linear(&normal, &part(name), [WIDTH, WIDTH]);
        let (mut query, key, value) =
            (project("self_attn.q_proj")?, project("self_attn.k_proj")?, project("self_attn.v_proj")?);
        // Only the last token of a text is read.
        if self.tower == Tower::Text && index + 1 == LAYERS {
            let last = TEXT_TOKENS - 1..TEXT_TOKENS;
            query = self.graph.slice(&query, 1, last.clone(), 1);
            tokens.values = self.graph.slice(&tokens.values, 1, last, 1);
        }
        let mixed = self.attend([&query, &key, &value], &tokens);
        let mixed = self.graph.name(&mixed, &part("mixed"));
        let attended = self.linear(&mixed, &part("self_attn.out_proj"), [WIDTH, WIDTH])?;
        tokens.values = self.graph.add(Node::new("Add", &[&tokens.values, &attended]));
        if self.tower == Tower::MergedPictures && MERGED[index] > 0 {
            tokens = tokens.merge(&mut self.graph, MERGED[index]);
        }
        let normal = self.normalize(&tokens.values, &part("layer_norm2"))?;
        let normal = self.graph.name(&normal, &part("attended"));
        let hidden = self.hidden(&normal, &part("mlp.fc1"))?;
        let hidden = self.graph.name(&hidden, &part("hidden"));
        let change = self.linear(&hidden, &part("mlp.fc2"), [WIDTH, HIDDEN])?;
        Ok(Tokens { values: self.graph.add(Node::new("Add", &[&tokens.values, &change])), ..tokens })
    }

    fn attend(&mut self, [query, key, value]: [&str; 3], tokens: &Tokens) -> String {
        let graph = &mut self.graph;
        let mut by_head = |x, order| {
            let split = graph.reshape(x, &[0, 0, HEADS as i64, HEAD as i64]);
            graph.transpose(&split, order)
        };
        let (query, key, value) =
            (by_head(query, &[0, 2, 1, 3]), by_head(key, &[0, 2, 3, 1]), by_head(value, &[0, 2, 1, 3]));
        let (products, scale) =
            (graph.add(Node::new("MatMul", &[&query, &key])), graph.floats(&[], &[(HEAD as f32).powf(-0.5)]));
        let scores = graph.add(Node::new("Mul", &[&products, &scale]));
        let shares = tokens.shares(graph, &scores, &[0, 1, 1, -1]);
        let mixed = graph.add(Node::new("MatMul", &[&shares, &value]));
        let mixed = graph.transpose(&mixed, &[0, 2, 1, 3]);
        graph.reshape(&mixed, &[0, 0, WIDTH as i64])
    }

    fn hidden(&mut self, x: &str, name: &str) -> Result<String> {
        let wide = self.linear(x, name, [HIDDEN, WIDTH])?;
        Ok(self.graph.add(Node::new("Gelu", &[&wide]).text("approximate", "tanh")))
    }

    /// Attention from one learned query. As that is constant, it is folded into the keys' weights, and
    /// the values' weights are applied after the tokens are mixed.
    fn pool(&mut self, tokens: &Tokens) -> Result<String> {
        let matrices = self.read("head.attention.in_proj_weight", 3 * WIDTH * WIDTH)?;
        let (biases, probe) =
            (self.read("head.attention.in_proj_bias", 3 * WIDTH)?, self.read("head.probe", WIDTH)?);
        let (rows, graph, x) = (matrices.as_chunks::<WIDTH>().0, &mut self.graph, &tokens.values);
        let mut scorers = vec![0.0; WIDTH * HEADS];
        for row in 0..WIDTH {
            let query = rows[row].iter().zip(&probe).map(|(a, b)| a * b).sum::<f32>() + biases[row];
            for (column, key) in rows[WIDTH + row].iter().enumerate() {
                scorers[column * HEADS + row / HEAD] += query * key / (HEAD as f32).sqrt();
            }
        }
        let scorers = graph.floats(&[WIDTH as i64, HEADS as i64], &scorers);
        let scores = graph.add(Node::new("MatMul", &[x, &scorers]));
        let scores = graph.transpose(&scores, &[0, 2, 1]);
        let shares = tokens.shares(graph, &scores, &[0, 1, -1]);
        let mixed = graph.add(Node::new("MatMul", &[&shares, x]));
        let mixed = graph.reshape(&mixed, &[0, HEADS as i64, 1, WIDTH as i64]);
        let values =
            matrices[2 * WIDTH * WIDTH..].chunks(HEAD * WIDTH).flat_map(|head| transposed(head, WIDTH));
        let values = graph.floats(&[HEADS as i64, WIDTH as i64, HEAD as i64], &Vec::from_iter(values));
        let heads = graph.add(Node::new("MatMul", &[&mixed, &values]));
        let (joined, bias) =
            (graph.reshape(&heads, &[0, WIDTH as i64]), graph.floats(&[WIDTH as i64], &biases[2 * WIDTH..]));
        Ok(graph.add(Node::new("Add", &[&joined, &bias])))
    }

    fn linear(&mut self, x: &str, name: &str, [outputs, inputs]: [usize; 2]) -> Result<String> {
        let matrix = transposed(&self.read(&format!("{name}.weight"), outputs * inputs)?, inputs);
        let matrix = self.graph.floats(&[inputs as i64, outputs as i64], &matrix);
        let product = self.graph.add(Node::new("MatMul", &[x, &matrix]));
        let bias = self.constant(&format!("{name}.bias"), &[outputs])?;
        Ok(self.graph.add(Node::new("Add", &[&product, &bias])))
    }

    fn normalize(&mut self, x: &str, name: &str) -> Result<String> {
        let gain = self.constant(&format!("{name}.weight"), &[WIDTH])?;
        let bias = self.constant(&format!("{name}.bias"), &[WIDTH])?;
        Ok(self.graph.add(Node::new("LayerNormalization", &[x, &gain, &bias]).float("epsilon", 1e-6)))
    }

    fn constant(&mut self, name: &str, dims: &[usize]) -> Result<String> {
        let values = self.read(name, dims.iter().product())?;
        Ok(self.graph.floats(&Vec::from_iter(dims.iter().map(|&length| length as i64)), &values))
    }

    fn read(&self, name: &str, count: usize) -> Result<Vec<f32>> {
        let tower = if self.tower == Tower::Text { "text_model" } else { "vision_model" };
        self.weights.all(&format!("{tower}.{name}"), count)
    }
}
