//! Runs a classifier of ImageNet's classes, such as ResNet-18.

use mekiki_domain::findings::{Embedding, likeness, round_score};
use mekiki_domain::geometry::Size;
use mekiki_domain::picture::Picture;

use crate::pixels::{Encoding, resized};
use crate::runtime::{Model, Role, Sizes, size};
use crate::{VisionError, report};

/// The logits of ImageNet's classes, and the pooled features.
pub(crate) const CLASSIFIER: Role = Role {
    // ImageNet's mean and deviation of each channel.
    encoding: Encoding::standardised([0.485, 0.456, 0.406], [0.229, 0.224, 0.225]),
    outputs: &[0, 1],
    trial_size: SQUARE,
    trial_outputs: &[1000, 2],
    sizes: Sizes::Any { usual: &[WIDE, TALL, SQUARE] },
    ..Role::PLAIN
};

const WIDE: Size = size(224, 160);
const TALL: Size = size(160, 224);
const SQUARE: Size = size(192, 192);

/// The rest of the classes hardly add to a scene's evidence.
const CLASSES_KEPT: usize = 12;

/// Layout survives the blur and glare that mislead the classifier. It was set on generated bursts.
const LAYOUT_SHARE: f32 = 1.0 / 3.0;

/// The likeliest classes, and the likeness: what is in the picture, then its brightness in a coarse grid.
pub(super) fn classify(
    classifier: &Model,
    picture: &Picture,
) -> Result<(Vec<(u16, f32)>, Embedding), VisionError> {
    let small = resized(picture, classifier.fixed_size.unwrap_or(input_size(picture.size)));
    let outputs = classifier.run_one(Picture::clone(&small))?;
    // The root keeps a few strong features from drowning the rest.
    let content = Vec::from_iter(outputs[1].iter().map(|feature| feature.max(0.0).sqrt()));
    Ok((likeliest(&outputs[0]), likeness(&content, &super::layout(&small), LAYOUT_SHARE)))
}

/// The whole frame is shown, not a centre crop, in one of three shapes so that inputs can be batched.
fn input_size(frame: Size) -> Size {
    match frame.width as f32 / frame.height as f32 {
        1.2.. => WIDE,
        ..0.83 => TALL,
        _ => SQUARE,
    }
}

/// The weights were trained with a yes or no for each class, so each logit is read on its own. A
/// softmax would be sure of something even in a photo that shows nothing it knows.
fn likeliest(logits: &[f32]) -> Vec<(u16, f32)> {
    let mut classes: Vec<_> = (0..=u16::MAX).zip(logits.iter().copied()).collect();
    classes.sort_by(|a, b| b.1.total_cmp(&a.1));
    classes
        .iter()
        .take(CLASSES_KEPT)
        .map(|&(class, logit)| (class, round_score(report::sigmoid(logit))))
        .collect()
}
