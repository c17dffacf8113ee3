//! A photo's one frame, its thumbnail and its metadata.

mod animation;
mod heif;
mod heif_tiles;
mod jpeg;
mod jpeg_decoder;
mod jpeg_progressive;
mod jpeg_segments;
mod jpeg_xl;
mod png_chunks;
mod raster;
mod raw;
mod sensor;
mod tiff;
mod tiff_interleaved;

use mekiki_domain::geometry::Size;
use mekiki_domain::media_info::{MediaInfo, PrepareSettings};
use mekiki_domain::picture::Picture;
use twox_hash::XxHash3_128;

use crate::error::{PrepareError, Rejection};
use crate::format::Format;
use crate::frame::{encode_frame, photo_frame_size, reduced};
use crate::metadata::Metadata;
use crate::pixels::Orientation;
use crate::{Output, Sink};
pub use heif::load_plugins;
pub use jpeg_decoder::JpegDecoder;

/// From a photo's full size to the size that it is decoded at.
type Sizing<'a> = &'a dyn Fn(Size) -> Size;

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
    is_cut_short: bool,
    /// A hash of an animation's frames, and else 0.
    other_frames: u128,
}

impl Photo {
    /// One that is whole and upright.
    fn new(mime_type: &'static str, picture: Picture, size: Size) -> Self {
        Self {
            mime_type,
            picture,
            size,
            orientation: Orientation::default(),
            original_jpeg: None,
            is_cut_short: false,
            other_frames: 0,
        }
    }
}

pub fn prepare(
    bytes: &[u8],
    format: Format,
    settings: &PrepareSettings,
    orientation: Option<u8>,
    sink: &mut Sink,
) -> Result<MediaInfo, PrepareError> {
    let mut metadata = Metadata::default();
    let sizing = |size| photo_frame_size(size, settings.photo_pixels);
    let photo = decode(bytes, format, orientation, &sizing, &mut metadata)?;
    let decoded = XxHash3_128::oneshot(&photo.picture.rgb) ^ photo.other_frames;
    let picture = photo.orientation.apply(photo.picture);
    let original_jpeg = photo.original_jpeg.filter(|_| photo.orientation.is_upright());
    sink.send(Output::Frame { index: 0, jpeg: original_jpeg.unwrap_or_else(|| encode_frame(&picture)) })?;
    let info = metadata.into_info(photo.mime_type, photo.orientation.size(photo.size), None, vec![None]);
    sink.finish(MediaInfo { damaged: photo.is_cut_short, ..info }, decoded, &picture)
}

/// Upright, and reduced to `long_side` if it has more pixels than that.
pub fn picture(
    bytes: &[u8],
    format: Format,
    orientation: Option<u8>,
    long_side: u32,
) -> Result<Picture, Rejection> {
    let sizing = |size: Size| reduced(size, f64::from(long_side) / f64::from(size.long_side()));
    let photo = decode(bytes, format, orientation, &sizing, &mut Metadata::default())?;
    Ok(photo.orientation.apply(photo.picture))
}

fn decode(
    bytes: &[u8],
    format: Format,
    orientation: Option<u8>,
    sizing: Sizing,
    metadata: &mut Metadata,
) -> Result<Photo, Rejection> {
    let mut photo = decode_format(bytes, format, sizing, metadata)?;
    if let Some(wanted) = orientation.and_then(|value| Orientation::from_exif(value.into())) {
        // Some decoders have turned it already, as EXIF repeats. So that turn is undone, and not left out.
        photo.orientation =
            photo.orientation.then(metadata.orientation.unwrap_or_default().undone()).then(wanted);
    }
    Ok(photo)
}

fn decode_format(
    bytes: &[u8],
    format: Format,
    sizing: Sizing,
    metadata: &mut Metadata,
) -> Result<Photo, Rejection> {
    match format {
        Format::Jpeg => jpeg::decode(bytes, sizing, metadata),
        Format::Heif(mime_type) => heif::decode(bytes, mime_type, sizing, metadata),
        Format::Raw(mime_type) => raw::decode(bytes, mime_type, sizing, metadata),
        Format::Tiff => match raw::mime_type_of_tiff(bytes) {
            Some(mime_type) => raw::decode(bytes, mime_type, sizing, metadata),
            None => tiff::decode(bytes, sizing, metadata),
        },
        Format::JpegXl => jpeg_xl::decode(bytes, sizing, metadata),
        Format::Png => raster::decode_png(bytes, sizing, metadata),
        Format::Gif => raster::decode_gif(bytes, sizing, metadata),
        Format::Webp => raster::decode_webp(bytes, sizing, metadata),
        Format::Bmp => raster::decode_bmp(bytes, sizing),
    }
}
