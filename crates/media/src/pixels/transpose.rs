//! Swaps the rows and columns of a plane of bytes, fast enough to do for every frame.

/// The side of the square that is swapped within eight 64-bit words.
const BLOCK: usize = 8;
/// Rows done together, so that each cache line of the result is written whole.
const BAND: usize = 64;

pub fn transposed(plane: &[u8], width: usize) -> Vec<u8> {
    let height = plane.len() / width;
    if width < BLOCK || height < BLOCK {
        return (0..plane.len()).map(|at| plane[at % height * width + at / height]).collect();
    }
    let mut result = vec![0; plane.len()];
    for band in (0..height).step_by(BAND) {
        // The last block of each direction overlaps the one before.
        for x in (0..width).step_by(BLOCK).map(|x| x.min(width - BLOCK)) {
            for y in (band..height.min(band + BAND)).step_by(BLOCK).map(|y| y.min(height - BLOCK)) {
                let mut rows = [0; BLOCK];
                for (index, row) in rows.iter_mut().enumerate() {
                    *row = u64::from_le_bytes(plane[(y + index) * width + x..][..BLOCK].as_chunks().0[0]);
                }
                swap_corners::<4>(&mut rows, 0x0000_0000_ffff_ffff);
                swap_corners::<2>(&mut rows, 0x0000_ffff_0000_ffff);
                swap_corners::<1>(&mut rows, 0x00ff_00ff_00ff_00ff);
                for (index, row) in rows.into_iter().enumerate() {
                    result[(x + index) * height + y..][..BLOCK].copy_from_slice(&row.to_le_bytes());
                }
            }
        }
    }
    result
}

/// In each square of twice `SIDE`, exchanges the upper right quarter with the lower left, which `left` masks.
fn swap_corners<const SIDE: usize>(rows: &mut [u64; BLOCK], left: u64) {
    for upper in 0..BLOCK {
        if upper & SIDE == 0 {
            let difference = ((rows[upper] >> (8 * SIDE)) ^ rows[upper + SIDE]) & left;
            rows[upper] ^= difference << (8 * SIDE);
            rows[upper + SIDE] ^= difference;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_size_around_a_block_and_a_band() {
        for (width, height) in (1..20).flat_map(|width| (1..140).map(move |height| (width, height))) {
            let value = |x: usize, y: usize| (x * 31 + y * 7) as u8;
            let plane: Vec<_> = (0..width * height).map(|at| value(at % width, at / width)).collect();
            let expected: Vec<_> = (0..width * height).map(|at| value(at / height, at % height)).collect();
            assert_eq!(transposed(&plane, width), expected, "{width} × {height}");
        }
    }
}
