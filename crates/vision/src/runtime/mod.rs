//! Runs graphs, in ONNX Runtime or OpenVINO.

mod backend;
mod batcher;
mod choice;
mod device;
mod lane;
mod loaded;
mod model;
mod onnx_runtime;
mod openvino;
mod picture_graph;
mod role;
mod tensor;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub(crate) use self::backend::{Backend, Session};
pub(crate) use self::choice::Runtime;
pub use self::device::Device;
pub use self::lane::Usage;
pub(crate) use self::loaded::Loaded;
pub(crate) use self::model::{Model, open_converted};
pub use self::openvino::openvino_cpu_time;
pub(crate) use self::picture_graph::{Outputs, PictureGraph};
pub(crate) use self::role::{Role, Sizes, size};
pub(crate) use self::tensor::{Tensor, Values};

fn cores() -> usize {
    std::thread::available_parallelism().map_or(1, std::num::NonZero::get)
}

/// No lock here guards anything that a panic could leave half changed.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
