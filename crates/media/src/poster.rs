//! Which frame stands for a video or an animation.

/// A later frame is chosen only with this many times the contrast, so the beginning is shown unless it is black or
/// fading in.
pub const POSTER_ADVANTAGE: f64 = 1.5;
/// A prime, so that the pixels which measure contrast do not fall into columns.
const STRIDE: usize = 101;

/// The standard deviation of green, which represents brightness.
pub fn contrast(rgb: &[u8]) -> f64 {
    let greens = || rgb.as_chunks::<3>().0.iter().step_by(STRIDE).map(|pixel| f64::from(pixel[1]));
    let count = greens().len() as f64;
    let mean = greens().sum::<f64>() / count;
    (greens().map(|green| (green - mean).powi(2)).sum::<f64>() / count).sqrt()
}
