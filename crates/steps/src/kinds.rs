//! One module for each kind of step.

mod classifier;
mod each_face;
mod external;
mod faces;
mod graph;
mod pose;
mod scene;
mod score;

pub use self::classifier::Classifier;
pub(crate) use self::each_face::EachFace;
pub(crate) use self::graph::GraphKind;
pub use self::score::Score;
