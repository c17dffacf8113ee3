//! One module for each kind of step.

mod classifier;
mod external;
mod faces;
mod graph;
mod pose;
mod scene;
mod score;

pub use self::classifier::Classifier;
pub use self::score::Score;
