//! Decoded pixels, as the decoders hand them to the models.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, OnceLock};

use crate::geometry::{Rect, Size};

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
    pub seen: Seen,
}

/// What subject detectors have found in a frame, which later steps need not look for again. The key is the
/// detector's digest, and the quarter turns at which it looked.
pub type Seen = Arc<Mutex<BTreeMap<(String, usize), Vec<SubjectBox>>>>;

#[derive(Clone, Copy)]
pub struct SubjectBox {
    pub label: &'static str,
    /// In pixels of the frame, and within it.
    pub rect: Rect,
    pub score: f32,
}

impl Frame {
    pub fn new(picture: Picture, at: Option<f64>, original: Size) -> Self {
        Self { picture, at, original, half: OnceLock::new(), seen: Seen::default() }
    }
}
