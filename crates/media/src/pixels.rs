//! From a decoder's pixels to small, upright sRGB.

mod colour;
mod hdr;
mod orientation;
mod planes;
mod transpose;

use fast_image_resize::images::{Image, ImageRef};
use fast_image_resize::{FilterType, PixelType, ResizeAlg, ResizeOptions, Resizer};
use mekiki_domain::geometry::Size;
use mekiki_domain::picture::Picture;

pub use colour::{Colour, cmyk_to_srgb};
pub use orientation::Orientation;
pub use planes::Planes;
pub use transpose::transposed;

/// One byte each.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Channels {
    Grey,
    Rgb,
}

pub fn area(size: Size) -> u64 {
    u64::from(size.width) * u64::from(size.height)
}

/// `pixels` as RGB of the size `to`.
pub fn into_picture(pixels: Vec<u8>, from: Size, channels: Channels, to: Size) -> Picture {
    let pixels = if from == to { pixels } else { resize(&pixels, from, channels, to) };
    let rgb = match channels {
        Channels::Grey => pixels.into_iter().flat_map(|grey| [grey; 3]).collect(),
        Channels::Rgb => pixels,
    };
    Picture { size: to, rgb }
}

pub fn resize(pixels: &[u8], from: Size, channels: Channels, to: Size) -> Vec<u8> {
    let pixel_type = if channels == Channels::Grey { PixelType::U8 } else { PixelType::U8x3 };
    let source = ImageRef::new(from.width, from.height, pixels, pixel_type).expect("pixels match their size");
    let mut target = Image::new(to.width, to.height, pixel_type);
    // Nearly as sharp as bicubic when reducing, at the cost of bilinear.
    let options = ResizeOptions::new().resize_alg(ResizeAlg::Convolution(FilterType::Hamming));
    Resizer::new().resize(&source, &mut target, &options).expect("both have one pixel type");
    target.into_vec()
}

/// One channel of a translucent pixel, as it looks on white paper.
pub fn over_white(value: u8, alpha: u8) -> u8 {
    255 - ((u32::from(255 - value) * u32::from(alpha) + 127) / 255) as u8
}
