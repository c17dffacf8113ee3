//! The scene step: what the frame as a whole shows, what it is like, and how well it was taken.

pub(crate) mod imagenet;
pub(crate) mod siglip;
pub(crate) mod vocabulary;
pub(crate) mod words;

use std::ops::RangeInclusive;

use mekiki_domain::findings::{Embedding, LAYOUT_SIDE, View};
use mekiki_domain::geometry::Size;
use mekiki_domain::picture::{Frame, Picture};

use crate::VisionError;
use crate::pixels::{Grey, fit_area, half_size, luma, resized, resized_frame};
use crate::runtime::Model;

/// Sharpness is judged at about the size at which a photo is looked at. Finer detail is mostly grain.
const JUDGED_AREA: f32 = 1024.0 * 768.0;

/// Halving is much the cheapest reduction, so it serves where it gives nearly that area, as for a
/// phone's photos. The scale is then off by a twentieth at most.
const NEARLY: RangeInclusive<f32> = 0.9..=1.1;

const LAYOUT_GRID: Size = Size { width: LAYOUT_SIDE as u32, height: LAYOUT_SIDE as u32 };

/// JPEG's ringing leaves burnt-out pixels a little under 255.
const BURNT_OUT: u8 = 250;

/// One frame of a medium, until all have been seen.
pub struct Glance {
    pub view: View,
    pub embedding: Option<Embedding>,
    /// For a model that is too costly to run on every frame.
    input: Option<Picture>,
}

pub(crate) fn classify(classifier: &Model, frame: &Frame) -> Result<Glance, VisionError> {
    let judged = resized_frame(frame, judged_size(frame.picture.size));
    let (classes, embedding) = imagenet::classify(classifier, &judged)?;
    Ok(Glance { view: View { classes, ..judge(frame, &judged) }, embedding: Some(embedding), input: None })
}

/// It has no embedding yet: see [`siglip::embed_differing`].
pub(crate) fn glance(frame: &Frame) -> Glance {
    let judged = resized_frame(frame, judged_size(frame.picture.size));
    let input = resized(&judged, siglip::INPUT_SIZE).into_owned();
    Glance {
        view: View { layout: layout(&input), ..judge(frame, &judged) },
        embedding: None,
        input: Some(input),
    }
}

fn judge(frame: &Frame, judged: &Picture) -> View {
    let (highlights, clipped) = light(judged);
    let sharpness = Grey::of(judged).sharpness(0..usize::MAX, 0..usize::MAX);
    View { at: frame.at, sharpness, highlights, clipped, ..View::default() }
}

fn layout(picture: &Picture) -> Vec<u8> {
    resized(picture, LAYOUT_GRID).rgb.as_chunks().0.iter().map(|&pixel| luma(pixel)).collect()
}

fn judged_size(frame: Size) -> Size {
    let half = half_size(frame).filter(|half| NEARLY.contains(&(half.area() / JUDGED_AREA)));
    half.unwrap_or_else(|| fit_area(frame, JUDGED_AREA))
}

/// The brightness that a hundredth of the pixels reach, and the share of colour values burnt out.
fn light(picture: &Picture) -> (f32, f32) {
    // A prime stride visits every column.
    let pixels = picture.rgb.as_chunks::<3>().0.iter().step_by(7);
    let (count, mut histogram, mut burnt) = (pixels.len(), [0; 256], 0);
    for &pixel in pixels {
        histogram[usize::from(luma(pixel))] += 1;
        burnt += pixel.iter().filter(|&&value| value >= BURNT_OUT).count();
    }
    let mut brighter = 0;
    let level = histogram.iter().rposition(|at_level| {
        brighter += at_level;
        100 * brighter >= count
    });
    (level.unwrap_or(0) as f32 / 255.0, burnt as f32 / (3 * count) as f32)
}
