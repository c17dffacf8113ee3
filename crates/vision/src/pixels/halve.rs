//! Halves a picture, in loops that the compiler vectorises: a general resize takes twice as long.

use mekiki_domain::geometry::Size;
use mekiki_domain::picture::Picture;

use super::simd::widest;

/// The bytes of 16 pixels: a loop of a fixed length needs no bounds checks.
const BLOCK: usize = 48;

/// `None` where a side is odd.
pub(crate) fn half_size(size: Size) -> Option<Size> {
    let is_even = size.width.is_multiple_of(2) && size.height.is_multiple_of(2);
    is_even.then_some(Size { width: size.width / 2, height: size.height / 2 })
}

/// The bilinear filter, which at this scale weighs four pixels by 1, 3, 3 and 1. Sides must be even.
pub(super) fn halved(picture: &Picture) -> Picture {
    let size = Size { width: picture.size.width / 2, height: picture.size.height / 2 };
    let (length, last_row) = (3 * picture.size.width as usize, picture.size.height as usize - 1);
    let row = |index: usize| &picture.rgb[index.min(last_row) * length..][..length];
    // The sums have their outer pixels twice.
    let (mut sums, mut smooth) = (vec![0; length + 6], vec![0; length.next_multiple_of(2 * BLOCK)]);
    let (mut line, mut rgb) = (vec![0; smooth.len() / 2 + 1], Vec::with_capacity(picture.rgb.len() / 4));
    for top in (0..last_row).step_by(2) {
        weigh([top.saturating_sub(1), top, top + 1, top + 2].map(row), &mut sums[3..length + 3], |sum| sum);
        sums.copy_within(3..6, 0);
        sums.copy_within(length..length + 3, length + 3);
        let neighbours = [0, 3, 6, 9].map(|first| &sums[first..]);
        weigh(neighbours, &mut smooth[..length - 3], |sum| ((sum + 32) >> 6) as u8);
        every_other_pixel(&smooth, &mut line);
        rgb.extend_from_slice(&line[..length / 2]);
    }
    Picture { size, rgb }
}

fn weigh<T: Copy + Into<u16>, U>([a, b, c, d]: [&[T]; 4], results: &mut [U], finish: impl Fn(u16) -> U) {
    widest(
        #[inline(always)]
        || {
            for ((result, (&a, &d)), (&b, &c)) in results.iter_mut().zip(a.iter().zip(d)).zip(b.iter().zip(c))
            {
                *result = finish(a.into() + d.into() + 3 * (b.into() + c.into()));
            }
        },
    );
}

/// Each copy is one word, whose last byte the next one overwrites, so `kept` has a byte to spare.
fn every_other_pixel(line: &[u8], kept: &mut [u8]) {
    for (index, pairs) in line.as_chunks::<{ 2 * BLOCK }>().0.iter().enumerate() {
        let block = &mut kept[index * BLOCK..][..=BLOCK];
        for first in (0..BLOCK / 3).map(|pixel| 3 * pixel) {
            block[first..first + 4].copy_from_slice(&pairs[2 * first..2 * first + 4]);
        }
    }
}
