//! A photo's one frame, its thumbnail and its metadata.

mod heif;
mod heif_tiles;
mod jpeg;
mod jpeg_decoder;
mod jpeg_progressive;
mod jpeg_segments;
mod png_chunks;
mod raster;
mod raw;
mod tiff;

use mekiki_domain::geometry::Size;
use mekiki_domain::media_info::{MediaInfo, PrepareSettings};
use mekiki_domain::picture::Picture;

use crate::error::PrepareError;
use crate::format::Format;
use crate::frame::{encode_frame, encode_thumbnail};
use crate::metadata::Metadata;
use crate::pixels::Orientation;
use crate::{Output, Sink};

/// What each format's decoder returns.
struct Photo {
    mime_type: &'static str,
    /// In sRGB and at the frame's size, but not yet turned.
    picture: Picture,
    /// The full size, not yet turned.
    size: Size,
    orientation: Orientation,
    /// The file's own compressed pixels, where they are exactly `picture`.
    original_jpeg: Option<Vec<u8>>,
}

pub fn prepare(
    bytes: &[u8],
    format: Format,
    settings: &PrepareSettings,
    sink: &mut Sink,
) -> Result<MediaInfo, PrepareError> {
    let mut metadata = Metadata::default();
    let max_pixels = settings.photo_pixels;
    let photo = match format {
        Format::Jpeg => jpeg::decode(bytes, max_pixels, &mut metadata),
        Format::Heif(mime_type) => heif::decode(bytes, mime_type, max_pixels, &mut metadata),
        Format::Raw(mime_type) => raw::decode(bytes, mime_type, max_pixels, &mut metadata),
        Format::Tiff => match raw::mime_type_of_tiff(bytes) {
            Some(mime_type) => raw::decode(bytes, mime_type, max_pixels, &mut metadata),
            None => tiff::decode(bytes, max_pixels, &mut metadata),
        },
        Format::Png => raster::decode_png(bytes, max_pixels, &mut metadata),
        Format::Gif => raster::decode_gif(bytes, max_pixels, &mut metadata),
        Format::Webp => raster::decode_webp(bytes, max_pixels, &mut metadata),
        Format::Bmp => raster::decode_bmp(bytes, max_pixels),
    }?;
    let picture = photo.orientation.apply(photo.picture);
    let original_jpeg = photo.original_jpeg.filter(|_| photo.orientation.is_upright());
    sink.send(Output::Frame { index: 0, jpeg: original_jpeg.unwrap_or_else(|| encode_frame(&picture)) })?;
    sink.send(Output::Thumbnail(encode_thumbnail(&picture)))?;
    Ok(metadata.into_info(photo.mime_type, photo.orientation.size(photo.size), None, vec![None]))
}
