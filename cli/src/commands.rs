//! One module for each command, or family of commands.

pub mod analyze;
pub mod export;
pub mod failures;
pub mod roles;
pub mod up;

const DEFAULT_ALBUM: &str = "default";
