//! Builds ResNet-18's graph around its weights, as timm names them.

use safetensors::{Dtype, SafeTensors};

use super::Result;
use super::builder::{FREE, GraphBuilder, INPUT};
use super::onnx::{Model, Node};

/// PyTorch's default, with which the weights were trained.
const BATCH_NORM_EPSILON: f32 = 1e-5;

struct Assembly<'a> {
    graph: GraphBuilder,
    weights: SafeTensors<'a>,
}

/// Its outputs are the class logits and the pooled features.
pub fn assemble(file: &[u8]) -> Result<Model> {
    let mut net =
        Assembly { graph: GraphBuilder::new([3, FREE, FREE]), weights: SafeTensors::deserialize(file)? };
    let stem = net.convolve(INPUT, "conv1", "bn1", 2)?;
    let stem = net.graph.add(Node::new("Relu", &[&stem]));
    let pool = Node::new("MaxPool", &[&stem]).ints("kernel_shape", &[3, 3]);
    let mut x = net.graph.add(pool.ints("strides", &[2, 2]).ints("pads", &[1; 4]));
    for layer in 1..=4 {
        x = net.block(&x, &format!("layer{layer}.0"), layer > 1)?;
        x = net.block(&x, &format!("layer{layer}.1"), false)?;
    }
    let pooled = net.graph.add(Node::new("GlobalAveragePool", &[&x]));
    let features = net.graph.add(Node::new("Flatten", &[&pooled]));
    let (weights, bias) = (net.constant("fc.weight")?, net.constant("fc.bias")?);
    let logits = net.graph.add(Node::new("Gemm", &[&features, &weights, &bias]).int("transB", 1));
    Ok(net.graph.finish(&[logits, features]))
}

impl Assembly<'_> {
    fn block(&mut self, x: &str, name: &str, halves: bool) -> Result<String> {
        let part = |part| format!("{name}.{part}");
        let inner = self.convolve(x, &part("conv1"), &part("bn1"), if halves { 2 } else { 1 })?;
        let inner = self.graph.add(Node::new("Relu", &[&inner]));
        let residual = self.convolve(&inner, &part("conv2"), &part("bn2"), 1)?;
        let shortcut = match halves {
            true => self.convolve(x, &part("downsample.0"), &part("downsample.1"), 2)?,
            false => x.to_owned(),
        };
        let sum = self.graph.add(Node::new("Add", &[&residual, &shortcut]));
        Ok(self.graph.add(Node::new("Relu", &[&sum])))
    }

    /// A convolution with its batch normalisation folded in, which spares every later load that work.
    fn convolve(&mut self, x: &str, name: &str, norm: &str, stride: i64) -> Result<String> {
        let (dims, mut weights) = self.read(&format!("{name}.weight"))?;
        let [count, _, side, _] = dims[..].try_into()?;
        let part = |part| self.read(&format!("{norm}.{part}")).map(|(_, values)| values);
        let (gains, mut bias) = (part("weight")?, part("bias")?);
        let statistics = part("running_mean")?.into_iter().zip(part("running_var")?);
        let filters = weights.chunks_mut(dims[1..].iter().product::<i64>() as usize);
        for ((filter, bias), (gain, (mean, variance))) in
            filters.zip(&mut bias).zip(gains.iter().zip(statistics))
        {
            let scale = gain / (variance + BATCH_NORM_EPSILON).sqrt();
            filter.iter_mut().for_each(|weight| *weight *= scale);
            *bias -= mean * scale;
        }
        let (weights, bias) = (self.graph.floats(&dims, &weights), self.graph.floats(&[count], &bias));
        let node = Node::new("Conv", &[x, &weights, &bias]);
        Ok(self.graph.add(node.ints("strides", &[stride; 2]).ints("pads", &[side / 2; 4])))
    }

    fn constant(&mut self, name: &str) -> Result<String> {
        let (dims, values) = self.read(name)?;
        Ok(self.graph.floats(&dims, &values))
    }

    fn read(&self, name: &str) -> Result<(Vec<i64>, Vec<f32>)> {
        let tensor = self.weights.tensor(name)?;
        if tensor.dtype() != Dtype::F32 || tensor.data().is_empty() {
            return Err(format!("{name} holds no 32-bit floats").into());
        }
        let values = tensor.data().as_chunks().0.iter().map(|&bytes| f32::from_le_bytes(bytes));
        Ok((tensor.shape().iter().map(|&length| length as i64).collect(), values.collect()))
    }
}
