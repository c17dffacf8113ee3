//! How people would rate a picture: a linear fit on its scene embedding and its sharpness.

use std::sync::LazyLock;

use serde::Deserialize;

use crate::findings::{Embedding, View, similarity};

/// `fit_rating.py` writes it.
static FITTED: LazyLock<Fit> =
    LazyLock::new(|| serde_json::from_str(include_str!("rating.json")).expect("the table is valid"));

#[derive(Deserialize)]
struct Fit {
    /// The SHA-256 of the model whose embeddings it was fitted on.
    model: String,
    bias: f32,
    /// The model sees too few pixels to judge focus well.
    sharpness: f32,
    weights: Vec<f32>,
}

/// Rates the frames of one medium.
pub struct Rater<'a> {
    /// Each frame that has an embedding: its layout, and the embedding's part of a rating.
    frames: Vec<(&'a [u8], f32)>,
}

impl<'a> Rater<'a> {
    /// `None` for another model than the one that the fit is for.
    pub fn new(model: &str, views: &'a [View], embeddings: &[Embedding]) -> Option<Self> {
        let frame = |view: &'a View| {
            let embedding = embeddings.get(usize::from(view.embedding?))?;
            Some((&view.layout[..], similarity(&FITTED.weights, embedding)))
        };
        (FITTED.model == model).then(|| Self { frames: views.iter().filter_map(frame).collect() })
    }

    /// From 0 to 1. A video's frame without an embedding borrows that of the frame whose layout is nearest.
    pub(super) fn rate(&self, view: &View, sharpness: f32) -> Option<f32> {
        let distance = |layout: &[u8]| {
            view.layout.iter().zip(layout).map(|(a, b)| u32::from(a.abs_diff(*b))).sum::<u32>()
        };
        let (_, content) = self.frames.iter().min_by_key(|(layout, _)| distance(layout))?;
        Some((FITTED.bias + content + FITTED.sharpness * sharpness).clamp(0.0, 1.0))
    }
}
