//! JPEG. Only the first picture counts, so MPO, Ultra HDR and motion photos are each one plain photo.

use std::collections::BTreeMap;

use mekiki_domain::geometry::Size;
use mekiki_domain::picture::Picture;

use super::jpeg_decoder::JpegDecoder;
use super::jpeg_segments::{self, APP1, APP2, APP13};
use super::{Photo, Sizing, jpeg_progressive};
use crate::error::Rejection;
use crate::frame::eighths_for;
use crate::limits::check_photo_size;
use crate::metadata::Metadata;
use crate::pixels::{Channels, Colour, cmyk_to_srgb, into_picture};

/// An original larger than this is cheaper to encode again than to store and decode as a frame.
const MAX_ORIGINAL_FRAME_BYTES: usize = 1 << 20;

pub fn decode(jpeg: &[u8], sizing: Sizing, metadata: &mut Metadata) -> Result<Photo, Rejection> {
    let decoder = JpegDecoder::new(jpeg)?;
    let size = decoder.size();
    check_photo_size(size)?;
    let icc = read_segments(jpeg, metadata);

    let frame = sizing(size);
    let (mut picture, is_damaged) = read_pixels(&decoder, jpeg, frame, icc.as_deref())?;
    let is_exact = frame == size && !is_damaged && !decoder.is_cmyk();
    let colour = match icc {
        Some(icc) => Colour::from_icc(icc),
        None if metadata.is_adobe_rgb => Colour::AdobeRgb,
        None => Colour::Srgb,
    };
    let is_unchanged = !colour.convert(&mut picture) && is_exact;
    let original_jpeg = is_unchanged.then(|| jpeg_segments::stripped(jpeg)).flatten().filter(|stripped| {
        // The markers that were removed may be all that told RGB from YCbCr.
        stripped.len() <= MAX_ORIGINAL_FRAME_BYTES
            && turbojpeg::read_header(stripped)
                .is_ok_and(|header| header.colorspace as u32 == decoder.colour_space())
    });
    let is_cut_short = is_damaged && decoder.lacks_pixels();
    let orientation = metadata.orientation.unwrap_or_default();
    Ok(Photo { orientation, original_jpeg, is_cut_short, ..Photo::new("image/jpeg", picture, size) })
}

/// Also returns whether the decoder found any fault.
fn read_pixels(
    decoder: &JpegDecoder,
    jpeg: &[u8],
    frame: Size,
    icc: Option<&[u8]>,
) -> Result<(Picture, bool), Rejection> {
    let eighths = eighths_for(decoder.size(), frame);
    if eighths == 1
        && frame != decoder.size()
        && jpeg_segments::has_end(jpeg)
        && decoder.is_progressive_colour()
        && let Some(picture) = jpeg_progressive::decode_eighth(jpeg, decoder.size(), frame)
    {
        return Ok((picture, false));
    }
    let decoded = decoder.decode(eighths)?;
    let rgb = if decoder.is_cmyk() { cmyk_to_srgb(decoded.pixels, icc) } else { decoded.pixels };
    Ok((into_picture(rgb, decoded.size, Channels::Rgb, frame), decoded.is_damaged))
}

/// Returns the ICC profile.
fn read_segments(jpeg: &[u8], metadata: &mut Metadata) -> Option<Vec<u8>> {
    let mut icc_parts = BTreeMap::new();
    let mut xmp_packets = Vec::new();
    for segment in jpeg_segments::headers(jpeg) {
        match (segment.marker, segment.payload) {
            (APP1, exif) if exif.starts_with(b"Exif") => metadata.read_exif(exif),
            (APP1, xmp) if !xmp.starts_with(b"http://ns.adobe.com/xmp/extension/") => xmp_packets.push(xmp),
            (APP2, icc) => {
                if let Some([number, _count, part @ ..]) = icc.strip_prefix(b"ICC_PROFILE\0") {
                    icc_parts.entry(number).or_insert(part);
                }
            }
            (APP13, resources) => metadata.read_iptc(resources),
            _ => {}
        }
    }
    // Last, so that EXIF's position and camera win in any order of segments.
    xmp_packets.into_iter().for_each(|packet| metadata.read_xmp(packet));
    (!icc_parts.is_empty()).then(|| icc_parts.into_values().collect::<Vec<_>>().concat())
}
