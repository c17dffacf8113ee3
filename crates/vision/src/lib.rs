//! Model files, and pixels to detections. Knows nothing of containers or of the database.

mod convert;
mod detection;
mod engine;
mod error;
mod faces;
mod files;
mod pixels;
mod pose;
mod report;
mod runtime;
mod scene;
#[cfg(test)]
mod tests;

pub use self::engine::Engine;
pub use self::error::VisionError;
pub use self::files::{ModelFolders, built_in_pipelines};
pub use self::runtime::Device;
