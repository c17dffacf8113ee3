//! What the face and subject detectors share: each predicts a box in every cell of three grids.

use mekiki_domain::geometry::{Rect, Size};

use crate::pixels::Point;

pub(crate) const STRIDES: [usize; 3] = [8, 16, LARGEST_STRIDE];

/// An input's sides are multiples of this.
pub(crate) const LARGEST_STRIDE: usize = 32;

/// Beyond any box that fits an input, and far short of overflow.
const LARGEST_LOG_SIZE: f32 = 8.0;

#[derive(Clone, Copy)]
pub(crate) struct Cell {
    column: usize,
    row: usize,
    stride: usize,
}

/// Of the cell at a place in a model's outputs. A graph that gives only its best cells also lists which were `kept`.
pub(crate) fn cell_number(kept: Option<&Vec<f32>>, place: usize) -> usize {
    kept.map_or(place, |kept| kept[place] as usize)
}

/// Best first, at most `most`, and without any that `repeats` a better one.
pub(crate) fn distinct<T>(
    mut candidates: Vec<T>,
    most: usize,
    score: impl Fn(&T) -> f32,
    repeats: impl Fn(&T, &T) -> bool,
) -> Vec<T> {
    candidates.sort_by(|a, b| score(b).total_cmp(&score(a)));
    let mut kept = Vec::new();
    for candidate in candidates {
        if kept.len() < most && !kept.iter().any(|better| repeats(&candidate, better)) {
            kept.push(candidate);
        }
    }
    kept
}

impl Cell {
    /// Cells are numbered row by row, through the grids of these strides.
    pub fn numbered(number: usize, input: Size, strides: &[usize]) -> Self {
        let stride = strides[0];
        let [columns, rows] = [input.width, input.height].map(|side| side as usize / stride);
        match number.checked_sub(columns * rows) {
            Some(later) if strides.len() > 1 => Self::numbered(later, input, &strides[1..]),
            _ => Self { column: number % columns, row: number / columns, stride },
        }
    }

    pub fn point(self, [x, y]: Point) -> Point {
        [self.column as f32 + x, self.row as f32 + y].map(|cells| cells * self.stride as f32)
    }

    /// From the centre's offset and the logarithm of the size, both in cells.
    pub fn rect(self, [x, y, log_width, log_height]: [f32; 4]) -> Rect {
        let [x, y] = self.point([x, y]);
        let [width, height] =
            [log_width, log_height].map(|log| log.min(LARGEST_LOG_SIZE).exp() * self.stride as f32);
        Rect([x - width / 2.0, y - height / 2.0, width, height])
    }
}
