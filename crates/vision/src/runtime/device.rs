//! Where the models run.

use std::fmt;
use std::str::FromStr;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Device {
    /// CUDA where it works, else as `Cpu`.
    #[default]
    Auto,
    /// The runtime that is faster on this CPU.
    Cpu,
    /// On the CPU.
    OnnxRuntime,
    /// On the CPU, for the default models that gain by it. ONNX Runtime runs the others.
    OpenVino,
    Cuda,
}

const ALL: [Device; 5] = [Device::Auto, Device::Cpu, Device::OnnxRuntime, Device::OpenVino, Device::Cuda];

impl fmt::Display for Device {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(match self {
            Self::Auto => "auto",
            Self::Cpu => "cpu",
            Self::OnnxRuntime => "onnxruntime",
            Self::OpenVino => "openvino",
            Self::Cuda => "cuda",
        })
    }
}

impl FromStr for Device {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let found = ALL.into_iter().find(|device| device.to_string() == text);
        found.ok_or_else(|| {
            format!("`{text}` is not a device: choose {}", ALL.map(|device| device.to_string()).join(", "))
        })
    }
}
