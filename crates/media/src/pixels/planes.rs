//! A video or HEIF decoder's planes, scaled before their colour is converted.

use std::marker::PhantomData;
use std::ptr;

use ffmpeg_next::format::Pixel;
use ffmpeg_next::software::scaling::{Context, Flags};
use ffmpeg_next::{color, ffi, frame};
use mekiki_domain::geometry::Size;
use mekiki_domain::picture::Picture;

use super::{Colour, area};

/// Its code point in ITU-T H.273, which swscale takes too.
const MATRIX_BT601: i32 = 6;
/// Up to this size every pixel counts, and gets the best interpolation. Above it that would triple the cost.
const FINE_PIXELS: u64 = 500_000;

pub struct Planes<'a> {
    format: Pixel,
    size: Size,
    data: [*const u8; 4],
    strides: [i32; 4],
    /// An H.273 code point. An unspecified one means BT.601.
    pub matrix: i32,
    pub full_range: bool,
    pixels: PhantomData<&'a [u8]>,
}

impl<'a> Planes<'a> {
    /// Of an interlaced frame, one field: the two together would comb whatever moves.
    pub fn of_frame(frame: &'a frame::Video) -> Self {
        // SAFETY: the frame lives for `'a`, and this only reads it.
        let raw = unsafe { &*frame.as_ptr() };
        let fields = if frame.is_interlaced() && frame.height() >= 4 { 2 } else { 1 };
        // Whole pairs of rows, so that subsampled planes have every row that is read.
        let height = if fields == 2 { frame.height() / 4 * 2 } else { frame.height() };
        Self {
            format: frame.format(),
            size: Size { width: frame.width(), height },
            data: std::array::from_fn(|plane| raw.data[plane].cast_const()),
            strides: std::array::from_fn(|plane| raw.linesize[plane] * fields),
            matrix: crate::ffmpeg::code_points(frame).matrix,
            full_range: frame.color_range() == color::Range::JPEG,
            pixels: PhantomData,
        }
    }

    /// Full-range BT.601, from Y, Cb and Cr with their strides.
    ///
    /// # Safety
    /// The planes must hold a picture of this format and size.
    pub unsafe fn new(format: Pixel, size: Size, planes: [(&'a [u8], usize); 3]) -> Self {
        Self {
            format,
            size,
            data: std::array::from_fn(|plane| {
                planes.get(plane).map_or(ptr::null(), |plane| plane.0.as_ptr())
            }),
            strides: std::array::from_fn(|plane| planes.get(plane).map_or(0, |plane| plane.1 as i32)),
            matrix: MATRIX_BT601,
            full_range: true,
            pixels: PhantomData,
        }
    }

    /// `None` if swscale does not know the format.
    pub fn to_srgb(&self, size: Size, colour: &Colour) -> Option<Picture> {
        let width = size.width as usize;
        let mut picture = Picture { size, rgb: Vec::with_capacity(area(size) as usize * 3) };
        if let Colour::Hdr(hdr) = colour {
            let scaled = self.scale(size, Pixel::RGB48LE)?;
            for row in scaled.data(0).chunks(scaled.stride(0)) {
                for &[r0, r1, g0, g1, b0, b1] in &row.as_chunks::<6>().0[..width] {
                    picture.rgb.extend(hdr.to_srgb([[r0, r1], [g0, g1], [b0, b1]].map(u16::from_le_bytes)));
                }
            }
        } else {
            let scaled = self.scale(size, Pixel::RGB24)?;
            for row in scaled.data(0).chunks(scaled.stride(0)) {
                picture.rgb.extend_from_slice(&row[..width * 3]);
            }
            colour.convert(&mut picture);
        }
        Some(picture)
    }

    /// YCbCr keeps its matrix and its range.
    pub fn scale(&self, size: Size, format: Pixel) -> Option<frame::Video> {
        crate::ffmpeg::init();
        let flags = match area(size) {
            ..=FINE_PIXELS => Flags::BICUBIC | Flags::FULL_CHR_H_INT | Flags::ACCURATE_RND,
            _ => Flags::AREA,
        };
        let Size { width, height } = self.size;
        let mut scaler =
            Context::get(self.format, width, height, format, size.width, size.height, flags).ok()?;
        // FFmpeg's own frame has the padding that its SIMD code writes into.
        let mut scaled = frame::Video::new(format, size.width, size.height);
        const UNCHANGED: i32 = 1 << 16;
        // SAFETY: the source is as the constructors promise, and the target is allocated for this scaler.
        let rows = unsafe {
            if scaled.is_empty() {
                return None;
            }
            let (context, target) = (scaler.as_mut_ptr(), &*scaled.as_mut_ptr());
            // Unknown matrices get BT.601.
            let matrix = ffi::sws_getCoefficients(self.matrix);
            ffi::sws_setColorspaceDetails(
                context,
                matrix,
                self.full_range.into(),
                matrix,
                self.full_range.into(),
                0,
                UNCHANGED,
                UNCHANGED,
            );
            let (data, strides) = (self.data.as_ptr(), self.strides.as_ptr());
            ffi::sws_scale(
                context,
                data,
                strides,
                0,
                height as i32,
                target.data.as_ptr(),
                target.linesize.as_ptr(),
            )
        };
        (rows == size.height as i32).then_some(scaled)
    }
}
