//! The eight orientations of stored pixels.

use mekiki_domain::geometry::Size;
use mekiki_domain::picture::Picture;

/// Rows turned together, so that reading down a column stays within the cache.
const BAND_ROWS: usize = 16;

/// What makes stored pixels upright: first the transposition, then the flips.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Orientation {
    transpose: bool,
    flip_x: bool,
    flip_y: bool,
}

impl Orientation {
    pub fn from_exif(value: u32) -> Option<Self> {
        (1..=8).contains(&value).then_some(Self {
            transpose: value >= 5,
            flip_x: matches!(value, 2 | 3 | 6 | 7),
            flip_y: matches!(value, 3 | 4 | 7 | 8),
        })
    }

    /// The nearest to FFmpeg's display matrix, which shows `(x, y)` at `(ax + cy, bx + dy)`.
    pub fn from_display_matrix(bytes: &[u8]) -> Option<Self> {
        let &[a, b, _, c, d, ..] = bytes.as_chunks::<4>().0 else { return None };
        let [a, b, c, d] = [a, b, c, d].map(i32::from_ne_bytes);
        let transpose = b.unsigned_abs() > a.unsigned_abs();
        let (x, y) = if transpose { (c, b) } else { (a, d) };
        Some(Self { transpose, flip_x: x < 0, flip_y: y < 0 })
    }

    /// This one, and then `next`.
    pub fn then(self, next: Self) -> Self {
        let (flip_x, flip_y) =
            if next.transpose { (self.flip_y, self.flip_x) } else { (self.flip_x, self.flip_y) };
        Self {
            transpose: self.transpose != next.transpose,
            flip_x: flip_x != next.flip_x,
            flip_y: flip_y != next.flip_y,
        }
    }

    pub fn undone(self) -> Self {
        if self.transpose { Self { flip_x: self.flip_y, flip_y: self.flip_x, ..self } } else { self }
    }

    pub fn is_upright(self) -> bool {
        self == Self::default()
    }

    pub fn size(self, stored: Size) -> Size {
        if self.transpose { Size { width: stored.height, height: stored.width } } else { stored }
    }

    pub fn apply(self, mut picture: Picture) -> Picture {
        if self.transpose {
            return self.transposed(&picture);
        }
        self.flip(picture.rgb.as_chunks_mut::<3>().0, picture.size.width as usize);
        picture
    }

    /// For one byte a pixel. `width` is the stored one.
    pub fn apply_to_plane(self, mut plane: Vec<u8>, mut width: usize) -> Vec<u8> {
        if self.transpose {
            (plane, width) = (super::transposed(&plane, width), plane.len() / width);
        }
        self.flip(&mut plane, width);
        plane
    }

    fn flip<T>(self, pixels: &mut [T], width: usize) {
        if self.flip_y {
            // A half turn, which flips both ways.
            pixels.reverse();
        }
        if self.flip_x != self.flip_y {
            pixels.chunks_exact_mut(width).for_each(<[_]>::reverse);
        }
    }

    fn transposed(self, stored: &Picture) -> Picture {
        let size = self.size(stored.size);
        let (width, height) = (size.width as usize, size.height as usize);
        let mut columns: Vec<_> = stored.rgb.as_chunks::<3>().0.chunks_exact(height).collect();
        if self.flip_x {
            columns.reverse();
        }
        let mut rgb = vec![0; stored.rgb.len()];
        for (band, rows) in rgb.as_chunks_mut::<3>().0.chunks_mut(width * BAND_ROWS).enumerate() {
            for (block, columns) in columns.chunks(BAND_ROWS).enumerate() {
                for (y, row) in (band * BAND_ROWS..).zip(rows.chunks_exact_mut(width)) {
                    let y = if self.flip_y { height - 1 - y } else { y };
                    for (pixel, column) in row[block * BAND_ROWS..].iter_mut().zip(columns) {
                        *pixel = column[y];
                    }
                }
            }
        }
        Picture { size, rgb }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn agrees_with_the_image_crate(width in 1..40u32, height in 1..40u32, value in 1..=8u8) {
            let stored = image::RgbImage::from_fn(width, height, |x, y| image::Rgb([x as u8, y as u8, 0]));
            let picture = Picture { size: Size { width, height }, rgb: stored.to_vec() };
            let mut expected = image::DynamicImage::from(stored);
            expected.apply_orientation(image::metadata::Orientation::from_exif(value).unwrap());

            let upright = Orientation::from_exif(value.into()).unwrap().apply(picture);
            prop_assert_eq!(upright.size, Size { width: expected.width(), height: expected.height() });
            prop_assert_eq!(upright.rgb, expected.into_bytes());
        }

        #[test]
        fn two_turns_are_one(values in [1..=8u32, 1..=8u32]) {
            let [first, second] = values.map(|value| Orientation::from_exif(value).unwrap());
            let picture = Picture { size: Size { width: 3, height: 2 }, rgb: (0..18).collect() };
            prop_assert!(first.then(second).apply(picture.clone()) == second.apply(first.apply(picture)));
            prop_assert!(first.then(first.undone()).is_upright());
        }
    }
}
