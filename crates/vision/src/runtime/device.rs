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

const NAMES: [(Device, &str); 5] = [
    (Device::Auto, "auto"),
    (Device::Cpu, "cpu"),
    (Device::OnnxRuntime, "onnxruntime"),
    (Device::OpenVino, "openvino"),
    (Device::Cuda, "cuda"),
];

impl fmt::Display for Device {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(NAMES[*self as usize].1)
    }
}

impl FromStr for Device {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let found = NAMES.into_iter().find_map(|(device, name)| (name == text).then_some(device));
        found.ok_or_else(|| {
            format!("`{text}` is not a device: choose {}", NAMES.map(|(_, name)| name).join(", "))
        })
    }
}
