//! The kinds of step, and what a pipeline of them has to run. Only this crate knows how a step runs,
//! and how it is judged.

mod built_in;
mod checks;
mod comparing;
mod configured;
mod decisions;
mod kind;
pub mod kinds;
mod registry;
mod runnable;
#[cfg(test)]
mod tests;
mod trial;

pub use mekiki_vision::{ModelFolders, VisionError, embed_text, is_familiar, read_words};

pub use self::built_in::built_in_pipelines;
pub use self::configured::{Configured, Local, Run, Step};
pub use self::kind::{Form, Kind, LocalKind, Observation};
pub use self::registry::Kinds;
pub use self::runnable::Runnable;
pub use self::trial::Samples;
