//! The one frame by which an animated GIF, PNG or WebP is shown.

use image::{AnimationDecoder, ColorType};
use mekiki_domain::geometry::Size;
use twox_hash::XxHash3_128;

use super::raster::flatten;
use crate::pixels::area;
use crate::poster::{POSTER_ADVANTAGE, contrast};

/// A fade is over by then.
const LOOKED_AT_SECONDS: f64 = 5.0;
/// A frame is looked at this often.
const SAMPLE_SECONDS: f64 = 0.25;
/// Browsers show a frame for this long if it states 10 ms or less.
const UNSTATED_SECONDS: f64 = 0.1;
/// Bounds the time, whatever delays the frames state.
const MOST_PIXELS: u64 = 200_000_000;

#[derive(Default)]
pub struct Animation {
    /// As RGB. `None` where the first frame will do.
    pub poster: Option<Vec<u8>>,
    /// Of the frames that were looked at, which tells apart two that open alike.
    pub hash: u128,
}

/// `None` where its frames cannot be read.
pub fn watch<'a>(decoder: impl AnimationDecoder<'a>, size: Size) -> Option<Animation> {
    let most_frames = Some((MOST_PIXELS / area(size)) as usize).filter(|&most| most > 1)?;
    let mut frames = decoder.into_frames().take(most_frames).map_while(Result::ok).peekable();
    let (mut first, mut best, mut second, mut due) = (None, (0.0, Vec::new()), 0.0, 0.0);
    let mut hash = XxHash3_128::with_seed(1);
    while second <= LOOKED_AT_SECONDS
        && let Some(frame) = frames.next()
    {
        let delay = std::time::Duration::from(frame.delay()).as_secs_f64();
        if second >= due || frames.peek().is_none() {
            due = second + SAMPLE_SECONDS;
            let mut pixels = frame.into_buffer().into_raw();
            flatten(&mut pixels, ColorType::Rgba8);
            hash.write(&pixels);
            let contrast = contrast(&pixels);
            first.get_or_insert(contrast);
            if contrast > best.0 {
                best = (contrast, pixels);
            }
        }
        second += if delay > 0.01 { delay } else { UNSTATED_SECONDS };
    }
    Some(Animation {
        poster: (best.0 > first? * POSTER_ADVANTAGE).then_some(best.1),
        hash: hash.finish_128(),
    })
}
