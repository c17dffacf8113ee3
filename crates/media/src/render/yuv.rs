//! The movie's pixels: BT.709 in limited range, with colour at half resolution.

use std::io;

use fast_image_resize::images::{CroppedImageMut, Image, ImageRef};
use fast_image_resize::{FilterType, PixelType, ResizeAlg, ResizeOptions, Resizer};
use ffmpeg_next::format::Pixel;
use ffmpeg_next::software::scaling::{Context, Flags};
use ffmpeg_next::{ffi, frame};
use mekiki_domain::geometry::{Rect, Size};
use mekiki_domain::picture::Picture;

/// Y, Cb and Cr.
pub const BLACK: [u8; 3] = [16, 128, 128];
pub const WHITE: [u8; 3] = [235, 128, 128];
/// How many pixels across and down share one value of each plane.
pub const STEPS: [u32; 3] = [1, 2, 2];

#[derive(Clone)]
pub struct Yuv {
    pub size: Size,
    /// Rows have no padding.
    pub planes: [Vec<u8>; 3],
}

impl Yuv {
    pub fn black(size: Size) -> Self {
        let length = |step: u32| size.width.div_ceil(step) as usize * size.height.div_ceil(step) as usize;
        Self { size, planes: [0, 1, 2].map(|plane| vec![BLACK[plane]; length(STEPS[plane])]) }
    }

    pub fn of(picture: &Picture) -> io::Result<Self> {
        const UNCHANGED: i32 = 1 << 16;
        let Size { width, height } = picture.size;
        let mut converter =
            Context::get(Pixel::RGB24, width, height, Pixel::YUV420P, width, height, Flags::AREA)?;
        // SAFETY: the converter is live, and copies the coefficients.
        unsafe {
            let matrix = ffi::sws_getCoefficients(ffi::SWS_CS_ITU709);
            ffi::sws_setColorspaceDetails(
                converter.as_mut_ptr(),
                matrix,
                1,
                matrix,
                0,
                0,
                UNCHANGED,
                UNCHANGED,
            );
        }
        // FFmpeg's own frames have the padding that its SIMD code reads and writes.
        let (mut rgb, mut converted) =
            (frame::Video::new(Pixel::RGB24, width, height), frame::Video::empty());
        copy_rows(&picture.rgb, width as usize * 3, &mut rgb, 0);
        converter.run(&rgb, &mut converted)?;
        let planes = [0, 1, 2].map(|plane| {
            let rows = converted.data(plane).chunks(converted.stride(plane));
            rows.map(|row| &row[..converted.plane_width(plane) as usize]).collect::<Vec<_>>().concat()
        });
        Ok(Self { size: picture.size, planes })
    }

    pub fn to_frame(&self) -> frame::Video {
        let mut frame = frame::Video::new(Pixel::YUV420P, self.size.width, self.size.height);
        for (index, plane) in self.planes.iter().enumerate() {
            copy_rows(plane, self.size.width.div_ceil(STEPS[index]) as usize, &mut frame, index);
        }
        frame
    }

    /// Stretches `window` of `source`, which may lie between its pixels, over the even pixels of `target`.
    pub fn draw(&mut self, source: &Self, window: Rect, target: Rect) {
        let mut resizer = Resizer::new();
        for (index, step) in STEPS.into_iter().enumerate() {
            let sides = |size: Size| [size.width, size.height].map(|side| side.div_ceil(step));
            let [width, height] = sides(source.size);
            let from =
                ImageRef::new(width, height, &source.planes[index], PixelType::U8).expect("a whole plane");
            let [[left, top], [right, bottom]] = (window.within(source.size).corners()).map(|[x, y]| {
                [(x, width), (y, height)].map(|(at, end)| f64::from(at / step as f32).min(end.into()))
            });
            // With fewer taps, fine detail pulses as it passes between pixels. Colour has no such detail.
            let filter = if index == 0 { FilterType::Lanczos3 } else { FilterType::Bilinear };
            let options = ResizeOptions::new().resize_alg(ResizeAlg::Convolution(filter));

            let [width, height] = sides(self.size);
            let mut plane = Image::from_slice_u8(width, height, &mut self.planes[index], PixelType::U8)
                .expect("a whole plane");
            let [x, y, width, height] = target.0.map(|length| length as u32 / step);
            let mut to =
                CroppedImageMut::new(&mut plane, x, y, width, height).expect("a target is in the frame");
            let options = options.crop(left, top, right - left, bottom - top);
            resizer.resize(&from, &mut to, &options).expect("a window is in the picture");
        }
    }

    /// Keeps this share of the brightness.
    pub fn dim(&mut self, kept: f32) {
        for (plane, black) in self.planes.iter_mut().zip(BLACK) {
            plane.iter_mut().for_each(|value| *value = blend(black, *value, (kept * 255.0) as u8));
        }
    }
}

pub fn blend(under: u8, over: u8, opacity: u8) -> u8 {
    ((u16::from(under) * u16::from(255 - opacity) + u16::from(over) * u16::from(opacity) + 127) / 255) as u8
}

fn copy_rows(rows: &[u8], row_bytes: usize, frame: &mut frame::Video, plane: usize) {
    let stride = frame.stride(plane);
    for (from, to) in rows.chunks_exact(row_bytes).zip(frame.data_mut(plane).chunks_mut(stride)) {
        to[..row_bytes].copy_from_slice(from);
    }
}
