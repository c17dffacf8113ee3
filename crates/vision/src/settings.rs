//! What a pipeline may set for an operator's own model.

use std::collections::BTreeMap;

use mekiki_domain::pipeline::ModelFile;
use serde::{Deserialize, Serialize};

/// Any model that takes one picture.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct GraphSettings {
    pub model: ModelFile,
    /// Height and width. The picture is stretched to it.
    pub size: [u32; 2],
    /// Of red, green and blue, each from 0 to 1.
    #[serde(default)]
    pub mean: [f32; 3],
    #[serde(default = "no_scaling")]
    pub std: [f32; 3],
    #[serde(flatten)]
    pub wiring: Wiring,
}

/// Which of a graph's inputs and outputs are used, and how.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Wiring {
    /// The input that gets the picture. By default it is the first with four dimensions.
    pub input: Option<String>,
    /// By default the first.
    pub output: Option<String>,
    pub layout: Layout,
    /// A value for each further input.
    pub inputs: BTreeMap<String, Constant>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Layout {
    #[default]
    Nchw,
    Nhwc,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged, expecting = "a number, true or false, or a list of those")]
pub enum Constant {
    Flag(bool),
    Number(f64),
    List(Vec<Constant>),
}

fn no_scaling() -> [f32; 3] {
    [1.0; 3]
}
