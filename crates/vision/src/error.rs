//! Why a step gave no result, and whether the frame is to blame.

use std::io;
use std::path::{Path, PathBuf};

use crate::files::MissingModels;

#[derive(Debug, thiserror::Error)]
pub enum VisionError {
    #[error("{0}")]
    ModelMissing(MissingModels),
    #[error("model {file} cannot be used: {reason}")]
    ModelUnusable { file: String, reason: String },
    #[error("cannot use {}: {cause}", path.display())]
    Disk { path: PathBuf, cause: io::Error },
    #[error("ONNX Runtime cannot be started ({0}); install it, or name its library in ORT_DYLIB_PATH")]
    RuntimeMissing(String),
    #[error("OpenVINO cannot be started ({0}); install it, or name its C library in OPENVINO_DYLIB_PATH")]
    OpenVinoMissing(String),
    #[error("CUDA cannot be used: {0}")]
    CudaMissing(String),
    #[error("the device failed to run a model: {0}")]
    DeviceFault(String),
    #[error("the device has too little free memory: {0}")]
    OutOfMemory(String),
    #[error("the frame cannot be analysed: {0}")]
    BadFrame(String),
}

/// In lower case: from ONNX Runtime's arena, OpenVINO, C++, CUDA, cuBLAS and cuDNN. None of them passes on a code.
const SIGNS_OF_NO_MEMORY: [&str; 6] = [
    "failed to allocate",
    "is smaller than requested bytes",
    "bad_alloc",
    "out of memory",
    "alloc_failed",
    "allocation_failed",
];

impl VisionError {
    /// Whether any other frame would have failed too, so that this one deserves another try.
    pub fn is_outage(&self) -> bool {
        !matches!(self, Self::BadFrame(_))
    }

    /// From a backend's message.
    pub(crate) fn of_run(message: String) -> Self {
        let lower = message.to_lowercase();
        match SIGNS_OF_NO_MEMORY.iter().any(|sign| lower.contains(sign)) {
            true => Self::OutOfMemory(message),
            false => Self::DeviceFault(message),
        }
    }

    pub(crate) fn unusable(file: &str, reason: impl ToString) -> Self {
        Self::ModelUnusable { file: file.to_owned(), reason: reason.to_string() }
    }

    pub(crate) fn disk(path: &Path) -> impl Fn(io::Error) -> Self {
        move |cause| Self::Disk { path: path.to_owned(), cause }
    }
}
