//! Model files, and pixels to detections. Knows nothing of containers or of the database.

pub mod calibration;
mod convert;
mod detection;
mod engine;
mod error;
mod faces;
mod files;
mod graph;
mod pixels;
mod pose;
mod report;
mod runtime;
mod scene;
pub mod settings;
mod subjects;
#[cfg(test)]
mod tests;

pub use self::engine::Engine;
pub use self::error::VisionError;
pub use self::files::{Defaults, MissingModels, ModelFolders, SOURCES, Source};
pub use self::graph::GraphOutput;
pub use self::report::sigmoid;
pub use self::runtime::{Device, Usage, openvino_cpu_time};
pub use self::scene::Glance;
pub use self::scene::words::{embed_text, is_familiar, read_words};
