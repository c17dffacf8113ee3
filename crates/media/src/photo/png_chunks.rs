//! A PNG's metadata, which may lie before or after its pixels.

use std::io::Cursor;

use mekiki_domain::capture::{Moment, Source};

use crate::metadata::Metadata;
use crate::pixels::Colour;

/// Returns the colour space, if the `cICP` chunk names one.
pub fn read(bytes: &[u8], metadata: &mut Metadata) -> Option<Colour> {
    let mut reader = png::Decoder::new(Cursor::new(bytes)).read_info().ok()?;
    // Whatever was read before any damage is still in `info`.
    reader.finish().ok();
    let info = reader.info();
    if let Some(exif) = &info.exif_metadata {
        metadata.read_exif(exif);
    }
    let plain = info.uncompressed_latin1_text.iter().map(|chunk| (&chunk.keyword, Ok(chunk.text.clone())));
    let compressed = info.compressed_latin1_text.iter().map(|chunk| {
        let mut chunk_text = chunk.clone();
        (&chunk.keyword, chunk_text.decompress_text().and_then(|()| chunk_text.get_text()))
    });
    let international = info.utf8_text.iter().map(|chunk| {
        let mut chunk_text = chunk.clone();
        (&chunk.keyword, chunk_text.decompress_text().and_then(|()| chunk_text.get_text()))
    });
    for (keyword, text) in plain.chain(compressed).chain(international) {
        let Ok(text) = text else { continue };
        match keyword.as_str() {
            "XML:com.adobe.xmp" => metadata.read_xmp(text.as_bytes()),
            "Raw profile type exif" | "Raw profile type APP1" => metadata.read_exif(&raw_profile(&text)),
            "Raw profile type xmp" => metadata.read_xmp(&raw_profile(&text)),
            "Creation Time" => metadata.add_date(Source::Container, creation_time(&text)),
            "Software" => metadata.add_software(Some(&text)),
            _ => {}
        }
    }
    let named = info.coding_independent_code_points?;
    Some(Colour::from_code_points(named.color_primaries.into(), named.transfer_function.into()))
}

/// ImageMagick's and GIMP's form: a name, a length, and lines of hexadecimal.
fn raw_profile(text: &str) -> Vec<u8> {
    hex::decode(text.split_whitespace().skip(2).collect::<String>()).unwrap_or_default()
}

/// PNG recommends the date format of e-mail, and most writers use EXIF's.
fn creation_time(text: &str) -> Option<Moment> {
    Moment::parse(text).or_else(|| {
        let zoned = jiff::fmt::rfc2822::parse(text).ok()?;
        Some(Moment::Wall(zoned.datetime(), Some(zoned.offset().seconds())))
    })
}
