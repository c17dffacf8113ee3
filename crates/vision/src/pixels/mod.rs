//! Pictures to model inputs, and the models' coordinates back to the picture.

mod mapping;
mod patch;
mod reduce;
mod sharpness;
#[cfg(test)]
mod tests;

use mekiki_domain::geometry::Size;
use mekiki_domain::picture::Picture;

pub(crate) use self::mapping::{Mapping, Point, Square, direction, distance, mean};
pub(crate) use self::patch::{Beyond, Pyramid};
pub(crate) use self::reduce::{fit_area, quarter_turn, resized, scaled};
pub(crate) use self::sharpness::{Grey, luma};
use crate::runtime::Input;

/// How a model wants its pixels.
pub(crate) struct Encoding {
    /// For each plane: which of red, green and blue it holds, then a gain and an offset.
    pub planes: [(usize, f32, f32); 3],
    /// The value where the input is larger than the picture.
    pub padding: f32,
}

impl Encoding {
    pub const BGR_BYTES: Self = Self { planes: [(2, 1.0, 0.0), (1, 1.0, 0.0), (0, 1.0, 0.0)], padding: 0.0 };
    pub const RGB_BYTES: Self = Self::rgb(1.0);
    pub const RGB_UNIT: Self = Self::rgb(1.0 / 255.0);

    const fn rgb(gain: f32) -> Self {
        Self { planes: [(0, gain, 0.0), (1, gain, 0.0), (2, gain, 0.0)], padding: 0.0 }
    }

    pub fn input(&self, picture: &Picture) -> Input {
        self.padded_input(picture, picture.size)
    }

    /// Puts the picture in the top left corner of an input that is at least as large.
    pub fn padded_input(&self, picture: &Picture, size: Size) -> Input {
        let (width, height) = (size.width as usize, size.height as usize);
        let mut values = Vec::with_capacity(3 * width * height);
        for (plane, (channel, gain, offset)) in self.planes.into_iter().enumerate() {
            for row in picture.rgb.as_chunks::<3>().0.chunks(picture.size.width as usize) {
                values.extend(row.iter().map(|pixel| f32::from(pixel[channel]) * gain + offset));
                values.resize(values.len() + width - row.len(), self.padding);
            }
            values.resize((plane + 1) * width * height, self.padding);
        }
        Input { shape: [3, height, width], values }
    }
}
