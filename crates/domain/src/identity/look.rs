//! Comparing two pictures by their pixels, with no model: is one a turned, cropped or retouched form of the other?

use crate::findings::{centred, similarity};
use crate::geometry::{Rect, Size, union};
use crate::picture::Picture;

/// Cells along each side: to search for a crop, to judge it, and to judge a copy.
const SEARCH_CELLS: usize = 8;
const CROP_CELLS: usize = 24;
const COPY_CELLS: usize = 96;
/// The smallest crop that is looked for, as a share of the largest of its shape, and the step between sizes.
const SMALLEST_CROP: f32 = 0.18;
const CROP_STEP: f32 = 0.92;
/// The share of each side that is left of a picture without any border that an editor adds.
const MIDDLE: f32 = 0.6;
/// So many of the search's best guesses are refined.
const GUESSES: usize = 12;
/// Of edges. All of 350 generated edits of 50 photos reached it, and none of 700 pairs of different photos.
const LEAST_CROP_CORRELATION: f32 = 0.85;
/// One of those 700 pairs reached this.
const LEAST_FAINT_CORRELATION: f32 = 0.6;
/// Those of the edits that were not cropped had 0.92 or more, and the pages of one letter 0.42 at most.
const LEAST_COPY_CORRELATION: f32 = 0.9;
/// In standard deviations of the picture. A shot in which one person has moved is no near copy.
const LARGEST_COPY_DIFFERENCE: f32 = 0.75;
/// What a decoder leaves where a file is cut short.
const MISSING_GREY: f32 = 128.0;

/// How alike two pictures look, the least first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Looks {
    Different,
    /// As after painting over a part or adding a border, but also as two prints with the same border.
    Faint,
    /// Too little is left of one of them to tell.
    Unknown,
    /// One shows a part of the other, or the same with larger changes.
    Alike,
    NearCopy,
}

/// A picture's brightness, ready to be averaged over any box.
pub struct Look {
    /// Of the original, in whose pixels boxes are given.
    original: Size,
    is_cut_short: bool,
    extent: [f32; 2],
    /// For each corner of a pixel, the sum of all pixels above it and to its left.
    sums: Vec<u32>,
}

/// Where the points of an earlier picture lie in a later one.
#[derive(Clone, Copy, Debug)]
pub struct Placement {
    window: Window,
    /// Whether the later picture is the window, as after a crop. Otherwise the earlier one is.
    is_crop: bool,
    /// The extent of the look that the window lies in.
    outer: [f32; 2],
    sizes: [Size; 2],
}

/// One picture as a part of another, in the pixels of the other's look.
#[derive(Clone, Copy, Debug)]
struct Window {
    centre: [f32; 2],
    extent: [f32; 2],
    /// Radians, as from straightening a horizon.
    tilt: f32,
    /// Bit 0 mirrors it across, bit 1 mirrors it down, and bit 2 first swaps the axes.
    turn: u8,
}

/// The placement keeps all in its place where the two look different. Only if it `seeks_crop`, which takes 0.3
/// to 0.5 s, can they be merely alike.
pub fn compare(earlier: &Look, later: &Look, seeks_crop: bool) -> (Looks, Placement) {
    let place = |window, is_crop| Placement {
        window,
        is_crop,
        outer: if is_crop { earlier.extent } else { later.extent },
        sizes: [earlier.original, later.original],
    };
    let unturned = place(earlier.whole(0), true);
    if earlier.is_cut_short || later.is_cut_short {
        return (compare_remains(earlier, later), unturned);
    }
    if let Some(window) = (0..8).map(|turn| earlier.whole(turn)).find(|&it| is_near_copy(earlier, it, later))
    {
        return (Looks::NearCopy, place(window, true));
    } else if !seeks_crop {
        return (Looks::Different, unturned);
    }
    let fits = [(earlier.find(later, 1.0), true), (later.find(earlier, 1.0), false)];
    match fits.into_iter().max_by(|(a, _), (b, _)| a.0.total_cmp(&b.0)) {
        Some(((fit, window), is_crop)) if fit >= LEAST_CROP_CORRELATION => {
            (Looks::Alike, place(window, is_crop))
        }
        Some(((fit, _), _)) if fit >= LEAST_FAINT_CORRELATION => (Looks::Faint, unturned),
        _ if earlier.find(later, MIDDLE).0 >= LEAST_CROP_CORRELATION => (Looks::Faint, unturned),
        _ => (Looks::Different, unturned),
    }
}

fn is_near_copy(earlier: &Look, window: Window, later: &Look) -> bool {
    let cells = |side| [earlier.cells(window, side), later.cells(later.whole(0), side)];
    let agree_everywhere = || {
        let [one, other] = cells(CROP_CELLS).map(|cells| centred(&cells));
        one.iter().zip(other).all(|(a, b)| (a - b).abs() * CROP_CELLS as f32 <= LARGEST_COPY_DIFFERENCE)
    };
    let edges_agree = || {
        let [one, other] = cells(COPY_CELLS).map(|cells| edges(&cells));
        similarity(&one, &other) >= LEAST_COPY_CORRELATION
    };
    window.has_shape_of(later) && agree_everywhere() && edges_agree()
}

/// By the cells that both still have. The row in which a file ends is partly grey, so a few may differ.
fn compare_remains(earlier: &Look, later: &Look) -> Looks {
    if earlier.original != later.original {
        return Looks::Different;
    }
    let [one, other] = [earlier, later].map(|look| look.cells(look.whole(0), COPY_CELLS));
    let is_there = |look: &Look, cell: f32| !look.is_cut_short || (cell - MISSING_GREY).abs() > 1.0;
    let shared = one.iter().zip(&other).filter(|&(&a, &b)| is_there(earlier, a) && is_there(later, b));
    let agree = Vec::from_iter(shared.map(|(a, b)| (a - b).abs() <= 8.0));
    match agree.len() {
        count if count < one.len() / 5 => Looks::Unknown,
        count if agree.iter().filter(|&&agrees| agrees).count() * 10 >= count * 9 => Looks::NearCopy,
        _ => Looks::Different,
    }
}

/// The steps between neighbouring cells. All portraits have a bright middle, but each has edges of its own.
fn edges(cells: &[f32]) -> Vec<f32> {
    let side = cells.len().isqrt();
    let across = cells.chunks(side).flat_map(|row| row.windows(2).map(|pair| pair[1] - pair[0]));
    let down = cells.iter().zip(&cells[side..]).map(|(upper, lower)| lower - upper);
    // The root keeps one strong edge, such as a horizon, from deciding alone.
    centred(&Vec::from_iter(across.chain(down).map(|step| step / (step.abs() + 4.0).sqrt())))
}

impl Look {
    /// `thumbnail` shows all of an upright original of that size.
    pub fn new(thumbnail: &Picture, original: Size, is_cut_short: bool) -> Self {
        let width = thumbnail.size.width as usize;
        let mut sums = vec![0; width + 1];
        for row in thumbnail.rgb.as_chunks::<3>().0.chunks(width) {
            let mut in_row = 0;
            sums.push(0);
            for &[red, green, blue] in row {
                in_row += (u32::from(red) + 2 * u32::from(green) + u32::from(blue) + 2) / 4;
                sums.push(sums[sums.len() - width - 1] + in_row);
            }
        }
        Self { original, is_cut_short, extent: [width as f32, thumbnail.size.height as f32], sums }
    }

    fn whole(&self, turn: u8) -> Window {
        Window { centre: self.extent.map(|side| side / 2.0), extent: self.extent, tilt: 0.0, turn }
    }

    /// The mean of each cell of the window, row by row as the window shows them.
    fn cells(&self, window: Window, side: usize) -> Vec<f32> {
        let along = |index: usize| (index as f32 + 0.5) / side as f32 - 0.5;
        let reach = window.extent.map(|length| length / side as f32 / 2.0);
        let mean = |index| self.mean(window.outward([along(index % side), along(index / side)]), reach);
        (0..side * side).map(mean).collect()
    }

    fn mean(&self, centre: [f32; 2], reach: [f32; 2]) -> f32 {
        let [(left, right), (top, bottom)] = [0, 1].map(|axis| {
            let start = (centre[axis] - reach[axis] + 0.5).clamp(0.0, self.extent[axis] - 1.0) as usize;
            (start, ((centre[axis] + reach[axis] + 0.5).min(self.extent[axis]) as usize).max(start + 1))
        });
        let sum = |x: usize, y: usize| self.sums[y * (self.extent[0] as usize + 1) + x];
        let total = sum(right, bottom) + sum(left, top) - sum(left, bottom) - sum(right, top);
        total as f32 / ((right - left) * (bottom - top)) as f32
    }

    /// The window of this look that is most like the `middle` share of `part`, and how well their edges agree.
    fn find(&self, part: &Self, middle: f32) -> (f32, Window) {
        let sought = Window { extent: part.extent.map(|side| side * middle), ..part.whole(0) };
        let coarse = centred(&part.cells(sought, SEARCH_CELLS));
        let rate = |window| (similarity(&coarse, &centred(&self.cells(window, SEARCH_CELLS))), window);
        let mut guesses = Vec::new();
        for turn in 0..8 {
            let shape = if turn & 4 == 0 { part.extent } else { [part.extent[1], part.extent[0]] };
            let largest = (self.extent[0] / shape[0]).min(self.extent[1] / shape[1]);
            let shares = std::iter::successors(Some(1.0), |share| Some(share * CROP_STEP));
            for share in shares.take_while(|&share| share >= SMALLEST_CROP) {
                let windows = self.windows(shape.map(|side| side * largest * share), turn);
                guesses.extend(windows.map(rate).max_by(|a, b| a.0.total_cmp(&b.0)));
            }
        }
        guesses.sort_by(|a, b| b.0.total_cmp(&a.0));
        let wanted = edges(&part.cells(sought, CROP_CELLS));
        let refined = guesses.into_iter().take(GUESSES).map(|(_, window)| self.refine(window, &wanted));
        refined.max_by(|a, b| a.0.total_cmp(&b.0)).unwrap_or((0.0, self.whole(0)))
    }

    /// Of this extent, about half a cell of the search apart.
    fn windows(&self, extent: [f32; 2], turn: u8) -> impl Iterator<Item = Window> {
        let room = [0, 1].map(|axis| self.extent[axis] - extent[axis]);
        // A strip within a panorama would otherwise have thousands.
        let steps = [0, 1]
            .map(|axis| (room[axis] / extent[axis] * 2.0 * SEARCH_CELLS as f32).ceil().clamp(0.0, 48.0));
        let at = move |axis: usize, step: u32| {
            extent[axis] / 2.0 + room[axis] * step as f32 / steps[axis].max(1.0)
        };
        (0..=steps[0] as u32).flat_map(move |x| {
            (0..=steps[1] as u32).map(move |y| Window {
                centre: [at(0, x), at(1, y)],
                extent,
                tilt: 0.0,
                turn,
            })
        })
    }

    /// Moves, scales and tilts the window while that improves it, in ever smaller steps.
    fn refine(&self, start: Window, wanted: &[f32]) -> (f32, Window) {
        let rate = |window| (similarity(wanted, &edges(&self.cells(window, CROP_CELLS))), window);
        let mut best = rate(start);
        for step in [0.04, 0.02, 0.01, 0.005, 0.0025] {
            for _ in 0..8 {
                let nearby = [step, -step].into_iter().flat_map(|step| best.1.nudged(step)).map(rate);
                match nearby.max_by(|a, b| a.0.total_cmp(&b.0)) {
                    Some(better) if better.0 > best.0 => best = better,
                    _ => break,
                }
            }
        }
        best
    }
}

impl Window {
    fn has_shape_of(self, look: &Look) -> bool {
        let [width, height] = self.swapped(self.extent);
        (width / height * look.extent[1] / look.extent[0] - 1.0).abs() < 0.01
    }

    fn nudged(self, step: f32) -> [Self; 4] {
        let ([x, y], [width, height]) = (self.centre, self.extent);
        [
            Self { centre: [x + step * width, y], ..self },
            Self { centre: [x, y + step * height], ..self },
            Self { extent: self.extent.map(|side| side * (1.0 + step)), ..self },
            Self { tilt: self.tilt + step, ..self },
        ]
    }

    /// From a point of the window, with each axis from -0.5 to 0.5, to the pixels around it.
    fn outward(self, point: [f32; 2]) -> [f32; 2] {
        let [x, y] = self.mirrored(self.swapped(point));
        let [x, y] = rotated([x * self.extent[0], y * self.extent[1]], self.tilt);
        [self.centre[0] + x, self.centre[1] + y]
    }

    fn inward(self, [x, y]: [f32; 2]) -> [f32; 2] {
        let [x, y] = rotated([x - self.centre[0], y - self.centre[1]], -self.tilt);
        self.swapped(self.mirrored([x / self.extent[0], y / self.extent[1]]))
    }

    fn swapped(self, [x, y]: [f32; 2]) -> [f32; 2] {
        if self.turn & 4 == 0 { [x, y] } else { [y, x] }
    }

    fn mirrored(self, point: [f32; 2]) -> [f32; 2] {
        [0, 1].map(|axis| if self.turn >> axis & 1 == 0 { point[axis] } else { -point[axis] })
    }
}

fn rotated([x, y]: [f32; 2], angle: f32) -> [f32; 2] {
    let (sin, cos) = if angle == 0.0 { (0.0, 1.0) } else { angle.sin_cos() };
    [x * cos - y * sin, x * sin + y * cos]
}

impl Placement {
    /// A box of the earlier picture in the later one. It lies outside where a crop has removed it.
    pub fn moved(&self, rect: Rect) -> Rect {
        let [before, after] = self.sizes.map(|size| [size.width as f32, size.height as f32]);
        let moved = |point: [f32; 2]| {
            let share = [0, 1].map(|axis| point[axis] / before[axis]);
            let share = match self.is_crop {
                true => {
                    self.window.inward([0, 1].map(|axis| share[axis] * self.outer[axis])).map(|it| it + 0.5)
                }
                false => {
                    let point = self.window.outward(share.map(|it| it - 0.5));
                    [0, 1].map(|axis| point[axis] / self.outer[axis])
                }
            };
            // Rounding undoes the arithmetic's error where nothing has moved.
            [0, 1].map(|axis| (share[axis] * after[axis] * 10.0).round() / 10.0)
        };
        let ([left, top], [right, bottom]) = rect.corners().into();
        let diagonals = [([left, top], [right, bottom]), ([right, top], [left, bottom])];
        union(&diagonals.map(|(from, to)| Rect::spanning(moved(from), moved(to)))).unwrap_or(rect)
    }
}
