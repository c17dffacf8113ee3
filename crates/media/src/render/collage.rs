//! A few whole photos in rows or columns, whose edges line up.

use mekiki_domain::geometry::{Rect, Size};

use super::crop::sides;
use super::layout::LEAST_PIXELS_PER_MM;

/// Between two photos, in millimetres.
const GAP: f32 = 3.0;

/// The size of the block, within `bounds`, and each photo's cell in it. The photos stay in their order.
pub fn arrange(sizes: &[Size], bounds: [f32; 2]) -> ([f32; 2], Vec<Rect>) {
    let largest =
        Vec::from_iter(sizes.iter().map(|&size| sides(size).map(|side| side / LEAST_PIXELS_PER_MM)));
    // Each bit of `breaks` ends a line after that photo.
    let ways = (0..1u32 << (sizes.len() - 1))
        .flat_map(|breaks| [0, 1].map(|axis| in_lines(&largest, breaks, axis, bounds)));
    // A product, so that no photo is tiny for the sake of another. A cell that its photo cannot fill looks like a hole.
    let worth = |(_, cells): &(_, Vec<Rect>)| -> f32 {
        let filled = |(cell, [width, _]): (&Rect, &[f32; 2])| {
            cell.area().max(1e-6).ln() + 3.0 * (width / cell.0[2]).min(1.0).ln()
        };
        cells.iter().zip(&largest).map(filled).sum()
    };
    ways.max_by(|a, b| worth(a).total_cmp(&worth(b))).expect("there is a photo")
}

/// The lines run along `axis`, and are equally long.
fn in_lines(largest: &[[f32; 2]], breaks: u32, axis: usize, bounds: [f32; 2]) -> ([f32; 2], Vec<Rect>) {
    let (across, places) = (1 - axis, Vec::from_iter(0..largest.len()));
    let lines = Vec::from_iter(places.split_inclusive(|photo| breaks >> photo & 1 == 1));
    let shape = |photo: &usize| largest[*photo][axis] / largest[*photo][across];
    let (gaps, shapes) =
        (|count: usize| GAP * (count - 1) as f32, |line: &[usize]| line.iter().map(shape).sum::<f32>());
    let thickness = |line: &[usize], length: f32| ((length - gaps(line.len())) / shapes(line)).max(0.01);
    let depth =
        |length: f32| lines.iter().map(|line| thickness(line, length)).sum::<f32>() + gaps(lines.len());
    // The depth grows evenly with the length.
    let slope: f32 = lines.iter().map(|line| 1.0 / shapes(line)).sum();
    let fitting = bounds[axis] - (depth(bounds[axis]) - bounds[across]).max(0.0) / slope;
    let sharp_up_to = lines
        .iter()
        .flat_map(|line| line.iter().map(|photo| largest[*photo][across] * shapes(line) + gaps(line.len())));
    let sharp = sharp_up_to.fold(f32::MAX, f32::min);
    // Small photos move closer together, unless one alone would make the others small.
    let length = fitting.min(sharp.max(fitting * 0.6));
    let (mut cells, mut start) = (Vec::new(), [0.0; 2]);
    for line in &lines {
        let thickness = thickness(line, length);
        start[axis] = 0.0;
        for photo in *line {
            let mut size = [thickness; 2];
            size[axis] *= shape(photo);
            cells.push(Rect([start[0], start[1], size[0], size[1]]));
            start[axis] += size[axis] + GAP;
        }
        start[across] += thickness + GAP;
    }
    let mut size = [depth(length); 2];
    size[axis] = length;
    (size, cells)
}
