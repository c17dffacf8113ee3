//! Cuts turned squares out of a frame.

use std::borrow::Cow;

use mekiki_domain::geometry::{Rect, Size};
use mekiki_domain::picture::Picture;

use super::reduce::{resized, resized_part, scaled};
use super::{Mapping, Square};

/// Sampling four neighbours starts to skip pixels, and so to alias, past about this stride.
const LONGEST_STEP: f32 = 1.5;

/// A frame, with the smaller copy that its detector reads.
pub(crate) struct Pyramid<'a> {
    pub full: &'a Picture,
    pub small: Cow<'a, Picture>,
}

/// What a patch shows past the frame's edge.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Beyond {
    Black,
    NearestPixel,
}

impl<'a> Pyramid<'a> {
    pub fn new(full: &'a Picture, small: Size) -> Self {
        Self { full, small: resized(full, small) }
    }

    pub fn small_to_full(&self) -> Mapping {
        Mapping::stretching(self.small.size, self.full.size)
    }

    /// `square` is in pixels of the full frame, and the patch has `pixels` a side.
    pub fn patch(&self, square: Square, pixels: usize, beyond: Beyond) -> Picture {
        let small_is_enough = square.side / pixels as f32 >= self.small_to_full().across[0];
        let source = if small_is_enough { &self.small } else { self.full };
        let mapping = square.mapping(pixels).then(Mapping::stretching(self.full.size, source.size));
        let step = mapping.across[0].hypot(mapping.across[1]);
        let part = covered(mapping, pixels).within(source.size);
        if step <= LONGEST_STEP || part.area() == 0.0 {
            return sample(source, mapping, pixels, beyond);
        }
        let [left, top, width, height] = part.0;
        let part_size = Size { width: width as u32, height: height as u32 };
        let reduced = resized_part(source, part, scaled(part_size, 1.0 / step));
        let within_part = Mapping { origin: [mapping.origin[0] - left, mapping.origin[1] - top], ..mapping };
        sample(&reduced, within_part.then(Mapping::stretching(part_size, reduced.size)), pixels, beyond)
    }
}

/// The whole pixels of the source that a patch touches.
fn covered(mapping: Mapping, pixels: usize) -> Rect {
    let side = pixels as f32;
    let corners = [[0.0, 0.0], [side, 0.0], [0.0, side], [side, side]].map(|corner| mapping.point(corner));
    let start =
        [0, 1].map(|axis| corners.iter().fold(f32::MAX, |least, corner| least.min(corner[axis])).floor());
    let end = [0, 1].map(|axis| corners.iter().fold(f32::MIN, |most, corner| most.max(corner[axis])).ceil());
    Rect::spanning(start, end)
}

/// Bilinear, in fixed point: 16 binary places for positions and 8 for weights.
fn sample(source: &Picture, mapping: Mapping, pixels: usize, beyond: Beyond) -> Picture {
    const ONE: i64 = 1 << 16;
    let fixed = |value: f32| (value.clamp(-1e9, 1e9) * ONE as f32) as i64;
    let (width, height) = (i64::from(source.size.width), i64::from(source.size.height));
    let colours = source.rgb.as_chunks::<3>().0;
    // With 16 bits for each channel, one multiplication weighs all three.
    let spread = |x: i64, y: i64| {
        let [red, green, blue] = colours[(y * width + x) as usize].map(u64::from);
        red | green << 16 | blue << 32
    };
    let blend = |a: u64, b: u64, position: i64| {
        let weight = (position >> 8 & 0xff) as u64;
        (a * (256 - weight) + b * weight + 0x80_0080_0080) >> 8 & 0xff_00ff_00ff
    };
    let mut rgb = vec![0; 3 * pixels * pixels];
    let [step_x, step_y] = mapping.across.map(fixed);
    for (row, line) in rgb.as_chunks_mut::<3>().0.chunks_mut(pixels).enumerate() {
        let [start_x, start_y] = mapping.point([0.5, row as f32 + 0.5]).map(fixed);
        for (column, pixel) in (0..).zip(line) {
            let (x, y) = (start_x + column * step_x, start_y + column * step_y);
            if beyond == Beyond::Black && !((0..width * ONE).contains(&x) && (0..height * ONE).contains(&y)) {
                continue;
            }
            let x = (x - ONE / 2).clamp(0, (width - 1) * ONE);
            let y = (y - ONE / 2).clamp(0, (height - 1) * ONE);
            let (left, top) = (x >> 16, y >> 16);
            let (right, bottom) = ((left + 1).min(width - 1), (top + 1).min(height - 1));
            let upper = blend(spread(left, top), spread(right, top), x);
            let colour = blend(upper, blend(spread(left, bottom), spread(right, bottom), x), y);
            *pixel = [colour as u8, (colour >> 16) as u8, (colour >> 32) as u8];
        }
    }
    Picture { size: Size { width: pixels as u32, height: pixels as u32 }, rgb }
}
