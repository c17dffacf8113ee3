//! Decoded pixels, as the decoders hand them to the models.

use std::sync::OnceLock;

use crate::geometry::Size;

/// Upright sRGB pixels, three bytes each, rows without padding.
#[derive(Clone, PartialEq, Eq)]
pub struct Picture {
    pub size: Size,
    pub rgb: Vec<u8>,
}

/// A photo, or one sample of a video.
pub struct Frame {
    pub picture: Picture,
    /// The second within a video.
    pub at: Option<f64>,
    /// The upright, full-size original, in whose pixels results are given.
    pub original: Size,
    /// The picture at half its size, which the first step to need it makes for all.
    pub half: OnceLock<Picture>,
}

impl Frame {
    pub fn new(picture: Picture, at: Option<f64>, original: Size) -> Self {
        Self { picture, at, original, half: OnceLock::new() }
    }
}
