//! Scene labels in a family's words, from the classifier's classes and the detector's subjects.

use super::scene_cues::{CUES, Cues};
use super::{FrameFindings, Scene};
use crate::findings::round_score;
use crate::geometry::Size;

/// Doubtful labels are left out.
const LEAST_SCORE: f32 = 0.5;

pub(crate) const SCREENSHOT: &str = "screenshot";

/// Whether a scene label says that a picture is no memory.
pub(crate) fn is_paperwork(label: &str) -> bool {
    ["document", "receipt", SCREENSHOT].contains(&label)
}

pub(super) fn label(moments: &[FrameFindings], size: Size) -> Vec<Scene> {
    over_frames(
        CUES.iter()
            .map(|cues| (cues.label, moments.iter().map(|moment| evidence(cues, moment, size)).collect())),
    )
}

/// From each label's score in each frame, likeliest first. In a video, a label must hold in a quarter of the frames.
pub(super) fn over_frames<'a>(labels: impl Iterator<Item = (&'a str, Vec<f32>)>) -> Vec<Scene> {
    let scene = |(label, mut scores): (&str, Vec<f32>)| {
        scores.sort_by(|a, b| b.total_cmp(a));
        let score = *scores.get(scores.len().saturating_sub(1) / 4)?;
        (score >= LEAST_SCORE).then(|| Scene { label: label.to_owned(), score: round_score(score) })
    };
    let mut scenes: Vec<_> = labels.filter_map(scene).collect();
    scenes.sort_by(|a, b| b.score.total_cmp(&a.score));
    scenes
}

/// The chance that at least one cue is right, taking them as independent.
fn evidence(cues: &Cues, moment: &FrameFindings, size: Size) -> f32 {
    let classes = moment.view.classes.iter().filter(|(class, _)| cues.has_class(*class));
    let by_class = classes.map(|(_, chance)| cues.class_weight * chance);
    let by_subject = |&(label, weight): &(&str, f32)| {
        let large_enough =
            moment.subjects.iter().filter(|subject| subject.rect.area() >= cues.least_area * size.area());
        let scores = large_enough.filter(|subject| subject.label == label).map(|subject| subject.score);
        weight * scores.fold(0.0, f32::max)
    };
    1.0 - by_class.chain(cues.subjects.iter().map(by_subject)).map(|chance| 1.0 - chance).product::<f32>()
}
