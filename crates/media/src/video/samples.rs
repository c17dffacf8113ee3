//! Decoded pictures to stored frames, and the choice of the poster among them.

use ffmpeg_next::codec::packet::side_data::Type::DisplayMatrix;
use ffmpeg_next::{Rational, ffi, frame};
use mekiki_domain::geometry::Size;
use mekiki_domain::picture::Picture;

use super::container::Container;
use crate::error::{PrepareError, Rejection};
use crate::frame::{encode_frame, encode_thumbnail, within};
use crate::pixels::{Colour, Orientation, Planes, area};
use crate::{Output, Sink};

/// Untagged video is taken for BT.709 from this many pixels, and for BT.601 below, as players do.
const HD_PIXELS: u64 = 1280 * 720;
/// No camera's pixels are further from square.
const PIXEL_SHAPES: std::ops::RangeInclusive<f64> = 0.25..=4.0;
/// A later sample becomes the poster only with this many times the contrast, so a video is shown by its
/// beginning unless that is black or fading in.
const POSTER_ADVANTAGE: f64 = 1.5;
/// A prime, so that the pixels which measure contrast do not fall into columns.
const CONTRAST_STRIDE: usize = 101;

pub struct Samples {
    orientation: Orientation,
    /// A pixel's width over its height, where the container overrides the codec.
    pixel_shape: Rational,
    max_pixels: u32,
    /// The first picture's, before turning.
    stored_size: Option<Size>,
    seconds: Vec<f64>,
    missing: usize,
    poster: Option<Poster>,
}

struct Poster {
    contrast: f64,
    picture: Picture,
    jpeg: Vec<u8>,
}

impl Samples {
    pub fn new(container: &Container, max_pixels: u32) -> Self {
        let stream = container.stream();
        let matrix = stream.side_data().find(|data| data.kind() == DisplayMatrix);
        let orientation =
            matrix.and_then(|matrix| Orientation::from_display_matrix(matrix.data())).unwrap_or_default();
        // SAFETY: the stream belongs to the open context.
        let pixel_shape = unsafe { (*stream.as_ptr()).sample_aspect_ratio }.into();
        Self {
            orientation,
            pixel_shape,
            max_pixels,
            stored_size: None,
            seconds: Vec::new(),
            missing: 0,
            poster: None,
        }
    }

    /// `decoded` is `None` where the decoder gave no picture.
    pub fn add(
        &mut self,
        second: f64,
        decoded: Option<&frame::Video>,
        sink: &mut Sink,
    ) -> Result<(), PrepareError> {
        let Some(picture) = decoded.and_then(|decoded| self.upright_picture(decoded)) else {
            self.missing += 1;
            return Ok(());
        };
        let jpeg = encode_frame(&picture);
        let contrast = contrast(&picture);
        if self.poster.as_ref().is_none_or(|poster| contrast > poster.contrast * POSTER_ADVANTAGE) {
            self.poster = Some(Poster { contrast, picture, jpeg: jpeg.clone() });
        }
        sink.send(Output::Frame { index: self.seconds.len(), jpeg })?;
        self.seconds.push((second * 1000.0).round() / 1000.0);
        Ok(())
    }

    pub fn are_mostly_missing(&self) -> bool {
        self.missing >= self.seconds.len()
    }

    /// Returns the video's upright size and each frame's second.
    pub fn finish(self, sink: &mut Sink) -> Result<(Size, Vec<f64>), PrepareError> {
        let (poster, size) = self.poster.zip(self.stored_size).ok_or(Rejection::DamagedVideo)?;
        sink.send(Output::Poster(poster.jpeg))?;
        sink.send(Output::Thumbnail(encode_thumbnail(&poster.picture)))?;
        Ok((self.orientation.size(size), self.seconds))
    }

    fn upright_picture(&mut self, decoded: &frame::Video) -> Option<Picture> {
        let stored = Size { width: decoded.width(), height: decoded.height() };
        self.stored_size.get_or_insert(stored);
        let shapes = [self.pixel_shape, decoded.aspect_ratio()].map(f64::from);
        let shape = shapes.into_iter().find(|shape| PIXEL_SHAPES.contains(shape)).unwrap_or(1.0);
        let displayed = Size { width: ((f64::from(stored.width) * shape).round() as u32).max(1), ..stored };
        let colour = Colour::of_frame(decoded);
        let mut planes = Planes::of_frame(decoded);
        let is_untagged = planes.matrix == ffi::AVColorSpace::AVCOL_SPC_UNSPECIFIED as i32;
        if is_untagged && area(stored) >= HD_PIXELS && !planes.full_range {
            planes.matrix = ffi::AVColorSpace::AVCOL_SPC_BT709 as i32;
        }
        let picture = planes.to_srgb(within(displayed, self.max_pixels.into()), &colour)?;
        Some(self.orientation.apply(picture))
    }
}

/// The standard deviation of green, which stands for brightness.
fn contrast(picture: &Picture) -> f64 {
    let greens =
        || picture.rgb.as_chunks::<3>().0.iter().step_by(CONTRAST_STRIDE).map(|pixel| f64::from(pixel[1]));
    let count = greens().len() as f64;
    let mean = greens().sum::<f64>() / count;
    (greens().map(|green| (green - mean).powi(2)).sum::<f64>() / count).sqrt()
}
