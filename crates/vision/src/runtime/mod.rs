//! Runs graphs in ONNX Runtime.

mod batcher;
mod device;
mod model;
mod session;

pub use self::device::Device;
pub(crate) use self::model::{Model, Role};
pub(crate) use self::session::{Input, Outputs, Runtime};
