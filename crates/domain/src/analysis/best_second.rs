//! The second of a video that represents all of it.

use super::FrameFindings;

/// A family's movie is about faces: a frame without one must be twice as good to win.
const WORTH_WITHOUT_FACES: f32 = 0.5;

/// The earliest of the best frames.
pub(super) fn best_frame<'a>(
    frames: &'a [FrameFindings<'a>],
    score: impl Fn(&FrameFindings) -> f32,
) -> Option<&'a FrameFindings<'a>> {
    let rated = frames
        .iter()
        .map(|frame| (frame, score(frame) * if frame.faces.is_empty() { WORTH_WITHOUT_FACES } else { 1.0 }));
    rated.reduce(|best, frame| if frame.1 > best.1 { frame } else { best }).map(|(frame, _)| frame)
}

/// To the middle of the second that begins at `start`.
pub(super) fn nearest_frame<'a>(
    frames: &'a [FrameFindings<'a>],
    start: f64,
) -> Option<&'a FrameFindings<'a>> {
    let distance = |frame: &FrameFindings| (frame.view.at.unwrap_or(0.0) - start - 0.5).abs();
    frames.iter().min_by(|a, b| distance(a).total_cmp(&distance(b)))
}

/// Moves the start of a second as far as the clip requires.
pub(super) fn within(start: f64, duration: Option<f64>) -> f64 {
    let latest = duration.map_or(f64::MAX, |duration| duration - 1.0);
    (start.min(latest).max(0.0) * 1e3).floor() / 1e3
}
