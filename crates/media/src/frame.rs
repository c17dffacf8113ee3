//! The stored pictures: their sizes and their encoding.

use mekiki_domain::geometry::Size;
use mekiki_domain::media_info::Cause;
use mekiki_domain::picture::Picture;
use turbojpeg::{Image, PixelFormat, Subsamp};

use crate::photo::JpegDecoder;
use crate::pixels::{Channels, area, resize};

/// Scales, in eighths, that libjpeg decodes directly. Every format uses them, so that a frame's size
/// depends on the photo's size alone.
const EIGHTHS: [u32; 6] = [8, 6, 4, 3, 2, 1];
/// Beyond this shape a photo is a panorama, and its frame's pixels grow with its length…
const PANORAMA_ASPECT: f64 = 2.0;
/// …up to this many times the usual number.
const MAX_PANORAMA_GROWTH: f64 = 4.0;
/// Half of what JPEG can hold, and within what browsers show.
const MAX_FRAME_SIDE: u32 = 32_000;

/// Up to this size a face has few pixels to spare and bytes are cheap, so frames are nearly lossless.
const SMALL_FRAME_PIXELS: u64 = 500_000;
const SMALL_FRAME_QUALITY: i32 = 97;
/// A frame is a reduced picture, so its blocks are too small to show on a screen. Its bytes are most of what
/// mekiki stores, and coding them is a tenth of its CPU time.
const FRAME_QUALITY: i32 = 80;

/// Fills a square tile of 180 CSS pixels on a screen of double density.
const THUMBNAIL_SHORT_SIDE: f64 = 360.0;
const THUMBNAIL_LONG_SIDE: f64 = 1440.0;
const THUMBNAIL_QUALITY: i32 = 80;

/// A stored frame's pixels.
pub fn decode_frame(jpeg: &[u8]) -> Result<Picture, Cause> {
    Ok(JpegDecoder::new(jpeg)?.decode_whole()?)
}

/// The size of a photo's frame.
pub fn photo_frame_size(original: Size, max_pixels: u32) -> Size {
    let (short, long) = sides(original);
    let budget = f64::from(max_pixels) * (long / short / PANORAMA_ASPECT).clamp(1.0, MAX_PANORAMA_GROWTH);
    (EIGHTHS.into_iter().map(|eighths| at_eighths(original, eighths)))
        .find(|&size| area(size) as f64 <= budget && size.width.max(size.height) <= MAX_FRAME_SIDE)
        .unwrap_or_else(|| within(original, budget))
}

/// The smallest scale, in eighths, that gives at least `frame`.
pub fn eighths_for(original: Size, frame: Size) -> u32 {
    let covers = |size: Size| size.width >= frame.width && size.height >= frame.height;
    EIGHTHS.into_iter().rfind(|&eighths| covers(at_eighths(original, eighths))).unwrap_or(8)
}

/// Rounded up, as libjpeg does.
pub fn at_eighths(size: Size, eighths: u32) -> Size {
    let scale = |side: u32| (u64::from(side) * u64::from(eighths)).div_ceil(8) as u32;
    Size { width: scale(size.width), height: scale(size.height) }
}

/// `size`, reduced if need be to about `max_pixels`.
pub fn within(size: Size, max_pixels: f64) -> Size {
    reduced(size, (max_pixels / area(size) as f64).sqrt().min(f64::from(MAX_FRAME_SIDE) / sides(size).1))
}

pub fn encode_frame(picture: &Picture) -> Vec<u8> {
    if area(picture.size) <= SMALL_FRAME_PIXELS {
        encode(&picture.rgb, picture.size, SMALL_FRAME_QUALITY, Subsamp::None)
    } else {
        encode(&picture.rgb, picture.size, FRAME_QUALITY, Subsamp::Sub2x2)
    }
}

pub fn encode_thumbnail(picture: &Picture) -> Vec<u8> {
    let (short, long) = sides(picture.size);
    let size = reduced(picture.size, (THUMBNAIL_SHORT_SIDE / short).min(THUMBNAIL_LONG_SIDE / long));
    encode(&resize(&picture.rgb, picture.size, Channels::Rgb, size), size, THUMBNAIL_QUALITY, Subsamp::Sub2x2)
}

pub fn encode(pixels: &[u8], size: Size, quality: i32, subsampling: Subsamp) -> Vec<u8> {
    let (width, height) = (size.width as usize, size.height as usize);
    let image = Image { pixels, width, pitch: width * 3, height, format: PixelFormat::RGB };
    turbojpeg::compress(image, quality, subsampling).expect("a frame is within JPEG's limits").to_vec()
}

/// Never enlarged.
pub fn reduced(size: Size, scale: f64) -> Size {
    let side = |side: u32| ((f64::from(side) * scale.min(1.0)).round() as u32).max(1);
    Size { width: side(size.width), height: side(size.height) }
}

/// The short and the long one.
fn sides(size: Size) -> (f64, f64) {
    (size.width.min(size.height).into(), size.width.max(size.height).into())
}

#[cfg(test)]
mod tests {
    use mekiki_domain::media_info::PrepareSettings;

    use super::*;

    #[test]
    fn frame_sizes() {
        for ([width, height], expected, eighths) in [
            ([640, 416], [640, 416], 8),
            ([2592, 1944], [1944, 1458], 6),
            ([4032, 3024], [2016, 1512], 4),
            ([6000, 4000], [2250, 1500], 3),
            ([8064, 6048], [2016, 1512], 2),
            ([16320, 12240], [2040, 1530], 1),
            ([17000, 17000], [2048, 2048], 1),
            ([16000, 3800], [6000, 1425], 3),
            ([24000, 1000], [18000, 750], 6),
            ([1_000_000, 2], [32000, 1], 1),
        ] {
            let original = Size { width, height };
            let frame = photo_frame_size(original, PrepareSettings::default().photo_pixels);
            assert_eq!(([frame.width, frame.height], eighths_for(original, frame)), (expected, eighths));
        }
    }
}
