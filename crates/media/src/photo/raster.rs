//! Formats that can only be decoded whole. Of a many-paged file, the first picture counts.

use std::io::Cursor;

use ffmpeg_next::{Dictionary, Packet, codec, frame};
use image::codecs::{gif::GifDecoder, png::PngDecoder, webp::WebPDecoder};
use image::{ColorType, ImageDecoder, ImageError, Limits};
use mekiki_domain::geometry::Size;

use super::animation::{Animation, watch};
use super::{Photo, Sizing, png_chunks};
use crate::error::Rejection;
use crate::limits::{MAX_DECODED_BYTES, MAX_PHOTO_PIXELS, check_photo_size, pixel_buffer};
use crate::metadata::Metadata;

use crate::pixels::{Channels, Colour, Planes, into_picture, over_white};

pub fn decode_png(bytes: &[u8], sizing: Sizing, metadata: &mut Metadata) -> Result<Photo, Rejection> {
    let decoder = PngDecoder::with_limits(Cursor::new(bytes), limits())?;
    let colour = png_chunks::read(bytes, metadata);
    let is_animated = decoder.is_apng()?;
    let animation = |size| {
        let again = PngDecoder::with_limits(Cursor::new(bytes), limits()).ok()?;
        watch(again.apng().ok()?, size)
    };
    decode_either(decoder, is_animated.then_some(&animation), "image/png", colour, sizing, metadata)
}

pub fn decode_gif(bytes: &[u8], sizing: Sizing, metadata: &mut Metadata) -> Result<Photo, Rejection> {
    metadata.read_xmp(bytes);
    let animation = |size| {
        let mut again = GifDecoder::new(Cursor::new(bytes)).ok()?;
        again.set_limits(limits()).ok()?;
        watch(again, size)
    };
    decode_either(GifDecoder::new(Cursor::new(bytes))?, Some(&animation), "image/gif", None, sizing, metadata)
}

pub fn decode_webp(bytes: &[u8], sizing: Sizing, metadata: &mut Metadata) -> Result<Photo, Rejection> {
    let mut decoder = WebPDecoder::new(Cursor::new(bytes))?;
    metadata.read_exif(&decoder.exif_metadata().ok().flatten().unwrap_or_default());
    metadata.read_xmp(&decoder.xmp_metadata().ok().flatten().unwrap_or_default());
    let animation = |size| watch(WebPDecoder::new(Cursor::new(bytes)).ok()?, size);
    let is_animated = decoder.has_animation();
    decode_either(decoder, is_animated.then_some(&animation), "image/webp", None, sizing, metadata)
}

pub fn decode_bmp(bytes: &[u8], sizing: Sizing) -> Result<Photo, Rejection> {
    decode_with_ffmpeg(bytes, codec::Id::BMP, "image/bmp", &Colour::Srgb, true, sizing)
        .ok_or(Rejection::DamagedPhoto)
}

pub fn decode(
    decoder: impl ImageDecoder,
    mime_type: &'static str,
    colour: Option<Colour>,
    sizing: Sizing,
    metadata: &Metadata,
) -> Result<Photo, Rejection> {
    decode_either(decoder, None, mime_type, colour, sizing, metadata)
}

/// The poster of an `animation`, or else the first picture.
fn decode_either(
    mut decoder: impl ImageDecoder,
    animation: Option<&dyn Fn(Size) -> Option<Animation>>,
    mime_type: &'static str,
    colour: Option<Colour>,
    sizing: Sizing,
    metadata: &Metadata,
) -> Result<Photo, Rejection> {
    let (width, height) = decoder.dimensions();
    let size = Size { width, height };
    check_photo_size(size)?;
    let Animation { poster, hash } = animation.and_then(|watch| watch(size)).unwrap_or_default();
    let mut pixels = pixel_buffer(decoder.total_bytes(), MAX_DECODED_BYTES)?;
    decoder.set_limits(limits())?;
    let colour = colour.or_else(|| decoder.icc_profile().ok()?.map(Colour::from_icc)).unwrap_or_default();
    let (pixels, channels) = match poster {
        Some(poster) => (poster, Channels::Rgb),
        None => {
            let layout = decoder.color_type();
            decoder.read_image(&mut pixels)?;
            let channels = flatten(&mut pixels, layout);
            (pixels, channels)
        }
    };
    let mut picture = into_picture(pixels, size, channels, sizing(size));
    colour.convert(&mut picture);
    Ok(Photo {
        orientation: metadata.orientation.unwrap_or_default(),
        other_frames: hash,
        ..Photo::new(mime_type, picture, size)
    })
}

/// Makes `pixels` opaque with one byte a channel, in place.
pub fn flatten(pixels: &mut Vec<u8>, layout: ColorType) -> Channels {
    match layout.bytes_per_pixel() / layout.channel_count() {
        2 => shrink(pixels, |sample| [((u32::from(u16::from_ne_bytes(sample)) + 128) / 257) as u8]),
        4 => shrink(pixels, |sample| [(f32::from_ne_bytes(sample) * 255.0).round() as u8]),
        _ => {}
    }
    match layout.channel_count() {
        2 => shrink(pixels, |[grey, alpha]| [over_white(grey, alpha)]),
        4 => shrink(pixels, |[r, g, b, alpha]| [r, g, b].map(|value| over_white(value, alpha))),
        _ => {}
    }
    if layout.has_color() { Channels::Rgb } else { Channels::Grey }
}

fn shrink<const FROM: usize, const TO: usize>(bytes: &mut Vec<u8>, convert: impl Fn([u8; FROM]) -> [u8; TO]) {
    let count = bytes.len() / FROM;
    for index in 0..count {
        let item = convert(bytes.as_chunks().0[index]);
        bytes.as_chunks_mut().0[index] = item;
    }
    bytes.truncate(count * TO);
}

pub fn decode_with_ffmpeg(
    bytes: &[u8],
    id: codec::Id,
    mime_type: &'static str,
    colour: &Colour,
    full_range: bool,
    sizing: Sizing,
) -> Option<Photo> {
    crate::ffmpeg::init();
    let options = Dictionary::from_iter([("max_pixels", MAX_PHOTO_PIXELS.to_string().as_str())]);
    let mut decoder = codec::Context::new().decoder().open_as_with(id, options).ok()?;
    decoder.send_packet(&Packet::copy(bytes)).ok()?;
    let mut decoded = frame::Video::empty();
    decoder.receive_frame(&mut decoded).ok()?;
    let size = Size { width: decoded.width(), height: decoded.height() };
    let mut planes = Planes::of_frame(&decoded);
    planes.full_range = full_range;
    let picture = planes.to_srgb(sizing(size), colour)?;
    Some(Photo::new(mime_type, picture, size))
}

fn limits() -> Limits {
    let mut limits = Limits::no_limits();
    // The TIFF decoder counts the picture and its working copy against this.
    limits.max_alloc = Some(2 * MAX_DECODED_BYTES);
    limits
}

impl From<ImageError> for Rejection {
    fn from(error: ImageError) -> Self {
        match error {
            ImageError::Limits(_) => Self::TooMuchMemory,
            ImageError::Unsupported(_) => Self::UnsupportedCompression,
            _ => Self::DamagedPhoto,
        }
    }
}
