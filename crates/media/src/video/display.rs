//! How a video's decoded frames are meant to be seen.

use ffmpeg_next::codec::packet::side_data::Type::DisplayMatrix;
use ffmpeg_next::{Rational, ffi, frame};
use mekiki_domain::geometry::Size;

use super::container::Container;
use crate::pixels::{Orientation, Planes, area};

/// Untagged video is taken for BT.709 from this many pixels, and for BT.601 below, as players do.
const HD_PIXELS: u64 = 1280 * 720;
/// No camera's pixels are further from square.
const PIXEL_SHAPES: std::ops::RangeInclusive<f64> = 0.25..=4.0;

#[derive(Clone, Copy)]
pub struct Display {
    pub orientation: Orientation,
    /// A pixel's width over its height, where the container overrides the codec.
    pixel_shape: Rational,
}

impl Display {
    pub fn of(container: &Container) -> Self {
        let stream = container.stream();
        let matrix = stream.side_data().find(|data| data.kind() == DisplayMatrix);
        let orientation =
            matrix.and_then(|matrix| Orientation::from_display_matrix(matrix.data())).unwrap_or_default();
        // SAFETY: the stream belongs to the open context.
        let pixel_shape = unsafe { (*stream.as_ptr()).sample_aspect_ratio }.into();
        Self { orientation, pixel_shape }
    }

    /// Upright, in square pixels.
    pub fn size(self, decoded: &frame::Video) -> Size {
        self.orientation.size(self.unturned_size(decoded))
    }

    pub fn unturned_size(self, decoded: &frame::Video) -> Size {
        let shapes = [self.pixel_shape, decoded.aspect_ratio()].map(f64::from);
        let shape = shapes.into_iter().find(|shape| PIXEL_SHAPES.contains(shape)).unwrap_or(1.0);
        let width = ((f64::from(decoded.width()) * shape).round() as u32).max(1);
        Size { width, height: decoded.height() }
    }

    pub fn planes(decoded: &frame::Video) -> Planes<'_> {
        let mut planes = Planes::of_frame(decoded);
        let is_untagged = planes.matrix == ffi::AVColorSpace::AVCOL_SPC_UNSPECIFIED as i32;
        let is_hd = area(Size { width: decoded.width(), height: decoded.height() }) >= HD_PIXELS;
        if is_untagged && is_hd && !planes.full_range {
            planes.matrix = ffi::AVColorSpace::AVCOL_SPC_BT709 as i32;
        }
        planes
    }
}
