//! The second of a video that stands for all of it.

use super::Quality;

/// A family's movie is about faces: a frame without one must be twice as good to win.
const WORTH_WITHOUT_FACES: f32 = 0.5;

/// The earliest of the best frames.
pub(super) fn best_frame(
    frames: impl Iterator<Item = (Option<f64>, Quality)>,
) -> Option<(Option<f64>, Quality)> {
    let worth = |quality: &Quality| quality.score * quality.eyes_open.map_or(WORTH_WITHOUT_FACES, |_| 1.0);
    frames.reduce(|best, frame| if worth(&frame.1) > worth(&best.1) { frame } else { best })
}

/// The start of the second that is centred on `at`, as far as the clip allows.
pub(super) fn around(at: f64, duration: Option<f64>) -> f64 {
    let latest = duration.map_or(f64::MAX, |duration| duration - 1.0);
    ((at - 0.5).min(latest).max(0.0) * 1e3).floor() / 1e3
}
