//! What a library that runs ONNX graphs has to provide.

use super::tensor::{Port, Tensor, Values};
use crate::convert;

/// Errors are the library's own messages.
pub(crate) trait Backend: Send + Sync {
    fn open(&self, graph: &[u8]) -> Result<Box<dyn Session>, String>;

    /// Loads and runs the smallest graph.
    fn probe(&self) -> Result<(), String> {
        let one = Tensor { shape: vec![1; 4], values: Values::Float32(vec![1.0].into()) };
        match self.open(&convert::probe())?.run_plain(&one)?[..] {
            [convert::PROBED] => Ok(()),
            ref found => Err(format!("a test graph gave {found:?}, and not {}", convert::PROBED)),
        }
    }
}

/// A loaded graph.
pub(crate) trait Session: Send + Sync {
    fn inputs(&self) -> &[Port];
    fn outputs(&self) -> &[Port];

    /// The outputs of these names, in order. On CUDA, only one thread at a time may call this.
    fn run(&self, inputs: &[(&str, &Tensor)], outputs: &[&str]) -> Result<Vec<Tensor<'static>>, String>;

    /// For a graph with one input and one output.
    fn run_plain(&self, input: &Tensor) -> Result<Vec<f32>, String> {
        let mut outputs = self.run(&[(&self.inputs()[0].name, input)], &[&self.outputs()[0].name])?;
        Ok(outputs.swap_remove(0).values.into_floats())
    }
}
