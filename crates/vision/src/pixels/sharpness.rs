//! How sharp a picture is, whatever its brightness and contrast.

use std::ops::Range;

use mekiki_domain::picture::Picture;

use super::simd::widest;

/// The ratio of fine to coarse detail that scores one half: an edge spread over about four pixels.
const HALF_SHARP_RATIO: f32 = 0.25;

/// Added to the mean square of coarse detail, so that the grain of an empty picture is not sharp.
const LEAST_CONTRAST: f32 = 16.0;

pub(crate) struct Grey {
    width: usize,
    values: Vec<u8>,
}

pub(crate) fn luma([red, green, blue]: [u8; 3]) -> u8 {
    ((77 * u16::from(red) + 150 * u16::from(green) + 29 * u16::from(blue) + 128) >> 8) as u8
}

impl Grey {
    pub fn of(picture: &Picture) -> Self {
        let mut values = vec![0; picture.rgb.len() / 3];
        widest(
            #[inline(always)]
            || {
                for (value, &pixel) in values.iter_mut().zip(picture.rgb.as_chunks().0) {
                    *value = luma(pixel);
                }
            },
        );
        Self { width: picture.size.width as usize, values }
    }

    pub fn at(&self, column: usize, row: usize) -> f32 {
        self.values[row * self.width + column].into()
    }

    /// From 0 towards 1, which it never reaches. It is that of the worst of four directions,
    /// because a shaken camera blurs only one.
    pub fn sharpness(&self, columns: Range<usize>, rows: Range<usize>) -> f32 {
        let columns = columns.start.max(2)..columns.end.min(self.width.saturating_sub(2));
        let rows = rows.start.max(2)..rows.end.min((self.values.len() / self.width).saturating_sub(2));
        if columns.is_empty() || rows.is_empty() {
            return 0.0;
        }
        let steps = [1, self.width, self.width - 1, self.width + 1];
        let ratios = steps.map(|step| {
            widest(
                #[inline(always)]
                || self.detail_ratio(&columns, &rows, step),
            )
        });
        let ratio = ratios.into_iter().fold(f32::MAX, f32::min);
        ratio / (ratio + HALF_SHARP_RATIO)
    }

    /// Curvature across two pixels against slope across four. Blur removes the first much sooner.
    #[inline(always)]
    fn detail_ratio(&self, columns: &Range<usize>, rows: &Range<usize>, step: usize) -> f32 {
        let (mut fine, mut coarse, mut count) = (0, 0, 0);
        for row in rows.clone().step_by(2) {
            let first = row * self.width + columns.start - 2 * step;
            let [a, b, c, d, e] =
                [0, 1, 2, 3, 4].map(|index| &self.values[first + index * step..][..columns.len()]);
            // Narrow types let the compiler vectorise; no row of a reduced frame overflows them.
            let (mut row_fine, mut row_coarse) = (0, 0);
            for index in 0..a.len() {
                let curvature = 2 * i16::from(c[index]) - i16::from(b[index]) - i16::from(d[index]);
                row_fine += i32::from(curvature).pow(2);
                row_coarse += i32::from(i16::from(e[index]) - i16::from(a[index])).pow(2);
            }
            fine += i64::from(row_fine);
            coarse += i64::from(row_coarse);
            count += columns.len();
        }
        (fine as f32 / (coarse as f32 + LEAST_CONTRAST * count as f32)).sqrt()
    }
}
