//! A video's frames in the movie's colours.
//!
//! Tone mapping every pixel through RGB would take longer than all the rest of a clip. So a lattice of
//! colours goes through the conversion that photos get, and frames are looked up in the result.

use ffmpeg_next::format::Pixel;
use ffmpeg_next::{ffi, frame};
use mekiki_domain::geometry::Size;

use super::yuv::{self, Yuv};
use crate::pixels::{Colour, Planes};
use crate::video::Display;

/// Values of ten bits from one point of the lattice to the next, which gives the 33 points usual in grading.
const SPACING: usize = 32;
const VALUES: usize = 1024;
const POINTS: usize = VALUES / SPACING + 1;

pub struct Grading {
    display: Display,
    /// `None` for video that is in the movie's colours already.
    table: Option<Table>,
}

struct Table {
    /// Y, Cb and Cr in the movie for each Y, Cb and Cr. The fourth number fills a SIMD register.
    points: Vec<[f32; 4]>,
    /// What each Y becomes in a grey pixel.
    greys: Vec<f32>,
}

impl Grading {
    /// For all frames like `first`. `None`, here and below, for a pixel format that cannot be converted.
    pub fn new(display: Display, first: &frame::Video) -> Option<Self> {
        let (planes, colour) = (Display::planes(first), Colour::of_frame(first));
        let is_bt709 = planes.matrix == ffi::AVColorSpace::AVCOL_SPC_BT709 as i32 && !planes.full_range;
        let table =
            if is_bt709 && colour == Colour::Srgb { None } else { Some(Table::new(&planes, &colour)?) };
        Some(Self { display, table })
    }

    /// Upright, and of this size.
    pub fn picture(&self, decoded: &frame::Video, size: Size) -> Option<Yuv> {
        let orientation = self.display.orientation;
        let (planes, stored) = (Display::planes(decoded), orientation.size(size));
        let picture = match &self.table {
            Some(table) => table.apply(&planes.scale(stored, Pixel::YUV420P10LE)?),
            None => Yuv::of_frame(&planes.scale(stored, Pixel::YUV420P)?),
        };
        let mut widths = yuv::widths(stored).into_iter();
        let upright = |plane| orientation.apply_to_plane(plane, widths.next().expect("one for each plane"));
        Some(Yuv { size, planes: picture.planes.map(upright) })
    }
}

impl Table {
    fn new(like: &Planes, colour: &Colour) -> Option<Self> {
        let size = Size { width: POINTS as u32, height: (POINTS * POINTS) as u32 };
        let mut lattice = frame::Video::new(Pixel::YUV444P10LE, size.width, size.height);
        for plane in 0..3 {
            let stride = lattice.stride(plane);
            for (y, row) in lattice.data_mut(plane).chunks_mut(stride).enumerate() {
                for (x, value) in row.as_chunks_mut().0.iter_mut().enumerate() {
                    let point = [y / POINTS, y % POINTS, x][plane];
                    *value = ((point * SPACING).min(VALUES - 1) as u16).to_le_bytes();
                }
            }
        }
        let mut planes = Planes::of_frame(&lattice);
        (planes.matrix, planes.full_range) = (like.matrix, like.full_range);
        let converted = yuv::convert(&planes.to_srgb(size, colour)?, Pixel::YUV444P).ok()?;
        let [y, cb, cr] = Yuv::of_frame(&converted).planes;
        let points = (0..y.len()).map(|at| [y[at], cb[at], cr[at], 0].map(f32::from)).collect();
        let mut table = Self { points, greys: Vec::new() };
        table.greys = (0..VALUES).map(|y| table.look_up(y, VALUES / 2, VALUES / 2)[0]).collect();
        Some(table)
    }

    /// Four pixels share their colour, and so one look-up. Their differences in brightness follow grey's curve.
    fn apply(&self, frame: &frame::Video) -> Yuv {
        let mut result = Yuv::black(Size { width: frame.width(), height: frame.height() });
        let ([width, half_width, _], height) = (yuv::widths(result.size), frame.height() as usize);
        let [luma, blue, red] = &mut result.planes;
        let row = |plane, y: usize| frame.data(plane)[y * frame.stride(plane)..].as_chunks::<2>().0;
        let value = |bytes: [u8; 2]| usize::from(u16::from_le_bytes(bytes)).min(VALUES - 1);
        for y in 0..height.div_ceil(2) {
            // At an odd edge, the last row or column counts twice.
            let (upper, lower) = (2 * y, (2 * y + 1).min(height - 1));
            let (above, below, cb, cr) = (row(0, upper), row(0, lower), row(1, y), row(2, y));
            for x in 0..half_width {
                let (left, right) = (2 * x, (2 * x + 1).min(width - 1));
                let four = [value(above[left]), value(above[right]), value(below[left]), value(below[right])];
                let mean = four.iter().sum::<usize>() / 4;
                let colour = self.look_up(mean, value(cb[x]), value(cr[x]));
                blue[y * half_width + x] = (colour[1] + 0.5) as u8;
                red[y * half_width + x] = (colour[2] + 0.5) as u8;
                let offset = colour[0] - self.greys[mean] + 0.5;
                let graded = |index: usize| (self.greys[four[index]] + offset) as u8;
                luma[upper * width + left] = graded(0);
                luma[upper * width + right] = graded(1);
                luma[lower * width + left] = graded(2);
                luma[lower * width + right] = graded(3);
            }
        }
        result
    }

    #[inline(always)]
    fn look_up(&self, y: usize, cb: usize, cr: usize) -> [f32; 4] {
        let between = |a: [f32; 4], b: [f32; 4], value: usize| {
            let share = (value % SPACING) as f32 / SPACING as f32;
            std::array::from_fn(|i| a[i] + (b[i] - a[i]) * share)
        };
        let cell = &self.points[(y / SPACING * POINTS + cb / SPACING) * POINTS + cr / SPACING..];
        let cell = &cell[..POINTS * POINTS + POINTS + 2];
        let line = |at: usize| between(cell[at], cell[at + 1], cr);
        let face = |at: usize| between(line(at), line(at + POINTS), cb);
        between(face(0), face(POINTS * POINTS), y)
    }
}
