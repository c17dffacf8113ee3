//! Stretches one plane of a picture, to a fraction of a pixel.

use fast_image_resize::images::{Image, ImageRef};
use fast_image_resize::{FilterType, PixelType, ResizeAlg, ResizeOptions, Resizer};
use mekiki_domain::geometry::Rect;

use crate::pixels::transposed;

/// `window` of `plane`, as `to` pixels across and down.
pub fn resampled(plane: &[u8], width: usize, Rect([x, y, across, down]): Rect, to: [usize; 2]) -> Vec<u8> {
    let rows = stretched_down(plane, width, y, down, to[1]);
    if x == 0.0 && across == width as f32 && width == to[0] {
        return rows;
    }
    // The library filters a single plane down its columns so much faster than along its rows that turning
    // it twice still takes a third of the time.
    transposed(&stretched_down(&transposed(&rows, width), to[1], x, across, to[0]), to[1])
}

fn stretched_down(plane: &[u8], width: usize, start: f32, length: f32, to: usize) -> Vec<u8> {
    let (width, height) = (width as u32, (plane.len() / width) as u32);
    let source = ImageRef::new(width, height, plane, PixelType::U8).expect("a plane has whole rows");
    let mut target = Image::new(width, to as u32, PixelType::U8);
    let [start, end] = [start, start + length].map(|at| f64::from(at).clamp(0.0, height.into()));
    // With fewer taps, fine detail pulses as it passes between pixels.
    let options = ResizeOptions::new().resize_alg(ResizeAlg::Convolution(FilterType::Lanczos3));
    let options = options.crop(0.0, start, width.into(), end - start);
    Resizer::new().resize(&source, &mut target, &options).expect("the window is within the plane");
    target.into_vec()
}
