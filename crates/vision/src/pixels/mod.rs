//! Pictures to model inputs, and the models' coordinates back to the picture.

mod halve;
mod mapping;
mod patch;
mod reduce;
mod sharpness;
mod simd;
#[cfg(test)]
mod tests;

use std::borrow::Cow;

use mekiki_domain::geometry::Size;
use mekiki_domain::picture::Picture;

pub(crate) use self::halve::half_size;
pub(crate) use self::mapping::{Mapping, Point, Square, direction, distance, mean};
pub(crate) use self::patch::{Beyond, Pyramid};
#[cfg(test)]
pub(crate) use self::reduce::scaled;
pub(crate) use self::reduce::{fit_area, fit_within, nearest_quarters, quarter_turn, resized, resized_frame};
pub(crate) use self::sharpness::{Grey, luma};

/// One picture, as planes of floats.
#[derive(Clone)]
pub(crate) struct Planes {
    /// Channels, rows and columns.
    pub shape: [usize; 3],
    pub values: Vec<f32>,
}

/// How a model wants its pixels. For each plane: which of red, green and blue it holds, then a gain and an offset.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Encoding(pub [(usize, f32, f32); 3]);

impl Encoding {
    pub const BGR_BYTES: Self = Self([(2, 1.0, 0.0), (1, 1.0, 0.0), (0, 1.0, 0.0)]);
    pub const RGB_BYTES: Self = Self::rgb(1.0);
    pub const RGB_UNIT: Self = Self::rgb(1.0 / 255.0);

    const fn rgb(gain: f32) -> Self {
        Self([(0, gain, 0.0), (1, gain, 0.0), (2, gain, 0.0)])
    }

    /// With the mean and the deviation of each channel, on a scale from 0 to 1.
    pub const fn standardised(mean: [f32; 3], deviation: [f32; 3]) -> Self {
        const fn plane(channel: usize, mean: [f32; 3], deviation: [f32; 3]) -> (usize, f32, f32) {
            (channel, 1.0 / (255.0 * deviation[channel]), -mean[channel] / deviation[channel])
        }
        Self([plane(0, mean, deviation), plane(1, mean, deviation), plane(2, mean, deviation)])
    }

    /// The same order of channels, from 0 to 255.
    pub fn unscaled(self) -> Self {
        Self(self.0.map(|(channel, _, _)| (channel, 1.0, 0.0)))
    }

    pub fn planes(&self, picture: &Picture) -> Planes {
        let (pixels, mut values) = (picture.rgb.as_chunks::<3>().0, Vec::with_capacity(picture.rgb.len()));
        for (channel, gain, offset) in self.0 {
            match channel {
                0 => add_channel::<0>(&mut values, pixels, gain, offset),
                1 => add_channel::<1>(&mut values, pixels, gain, offset),
                _ => add_channel::<2>(&mut values, pixels, gain, offset),
            }
        }
        Planes { shape: [3, picture.size.height as usize, picture.size.width as usize], values }
    }
}

/// Puts the picture in the top left corner of a plain grey one, which is at least as large.
pub(crate) fn padded(picture: Cow<Picture>, size: Size, grey: u8) -> Picture {
    if picture.size == size {
        return picture.into_owned();
    }
    let mut rgb = vec![grey; 3 * size.width as usize * size.height as usize];
    let rows = picture.rgb.chunks(3 * picture.size.width as usize);
    for (target, row) in rgb.chunks_mut(3 * size.width as usize).zip(rows) {
        target[..row.len()].copy_from_slice(row);
    }
    Picture { size, rgb }
}

/// The part must lie within the picture.
pub(crate) fn cut_out(picture: &Picture, [left, top]: [u32; 2], size: Size) -> Picture {
    let rows =
        picture.rgb.chunks(3 * picture.size.width as usize).skip(top as usize).take(size.height as usize);
    let parts = Vec::from_iter(rows.map(|row| &row[3 * left as usize..][..3 * size.width as usize]));
    Picture { size, rgb: parts.concat() }
}

/// With a constant channel, the compiler picks its bytes out with vector shuffles.
fn add_channel<const CHANNEL: usize>(values: &mut Vec<f32>, pixels: &[[u8; 3]], gain: f32, offset: f32) {
    let start = values.len();
    values.resize(start + pixels.len(), 0.0);
    simd::widest(
        #[inline(always)]
        || {
            for (value, pixel) in values[start..].iter_mut().zip(pixels) {
                *value = f32::from(pixel[CHANNEL]) * gain + offset;
            }
        },
    );
}
