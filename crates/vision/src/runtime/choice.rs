//! Which backend runs which model.

use mekiki_domain::pipeline::ModelFile;

use super::onnx_runtime::OnnxRuntime;
use super::openvino::OpenVino;
use super::{Backend, Device};
use crate::{VisionError, files};

pub(crate) struct Runtime {
    /// It takes any graph.
    pub onnx: OnnxRuntime,
    openvino: Option<OpenVino>,
    /// Whether each session is kept to one shape of input, and has the graph that is made for a GPU. Always so on CUDA.
    pub fixed_shapes: bool,
    /// What runs the models, and why nothing faster does.
    pub description: String,
}

impl Runtime {
    pub fn start(device: Device) -> Result<Self, VisionError> {
        let onnx = OnnxRuntime::on_cpu().map_err(VisionError::RuntimeMissing)?;
        let mut runtime = Self { onnx, openvino: None, fixed_shapes: false, description: String::new() };
        let mut passed_over = String::new();
        if matches!(device, Device::Auto | Device::Cuda) {
            match runtime.onnx.on_cuda() {
                Ok(onnx) => {
                    let description = "ONNX Runtime on CUDA".into();
                    return Ok(Self { onnx, fixed_shapes: true, description, ..runtime });
                }
                Err(reason) if device == Device::Cuda => return Err(VisionError::CudaMissing(reason)),
                Err(reason) => tracing::info!("CUDA cannot be used: {reason}"),
            }
        }
        match device {
            Device::OnnxRuntime => {}
            Device::OpenVino => {
                runtime.openvino = Some(OpenVino::start().map_err(VisionError::OpenVinoMissing)?)
            }
            _ if !OpenVino::has_bf16() => passed_over = "; OpenVINO is faster only on a CPU with BF16".into(),
            _ => match OpenVino::start() {
                Ok(openvino) => runtime.openvino = Some(openvino),
                Err(reason) => {
                    passed_over = format!("; OpenVINO would be faster, but cannot be used: {reason}")
                }
            },
        }
        runtime.description = match runtime.openvino {
            Some(_) if OpenVino::has_bf16() => "OpenVINO on the CPU, in BF16".into(),
            Some(_) => "OpenVINO on the CPU, which lacks BF16".into(),
            None => format!("ONNX Runtime on the CPU{passed_over}"),
        };
        Ok(runtime)
    }

    pub fn with_fixed_shapes(self) -> Self {
        Self { openvino: None, fixed_shapes: true, ..self }
    }

    /// Never `Auto` or `Cpu`.
    pub fn device(&self) -> Device {
        match &self.openvino {
            Some(_) => Device::OpenVino,
            None if self.onnx.is_on_cuda => Device::Cuda,
            None => Device::OnnxRuntime,
        }
    }

    /// The backend that is faster for this model than [`Runtime::onnx`], if there is one.
    pub fn faster_for(&self, model: &ModelFile) -> Option<&dyn Backend> {
        Some(self.openvino.as_ref().filter(|_| files::tolerates_bf16(&model.sha256))?)
    }
}
