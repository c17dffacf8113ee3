//! Old prints, and files that did not survive the years whole.

use std::io::Write;

use mekiki_domain::capture::Source;
use mekiki_media::{DecoderLimits, DecoderPool};

use crate::support::*;
use crate::tiff::{self, Value::*};

fn with_xmp(jpeg: &[u8], description: &str) -> Vec<u8> {
    with_segment(jpeg, 0xe1, &[b"http://ns.adobe.com/xap/1.0/\0", xmp(description).as_bytes()])
}

#[test]
fn the_date_that_a_print_was_given_beats_the_scanners() {
    let scanned = tiff::tiff(vec![(tiff::EXIF, Directory(vec![(0x9004, Text("2019:09:28 12:30:03"))]))]);
    let scan = with_exif(&jpeg(&card()), &scanned);
    for (description, expected, source) in [
        (r#"exif:DateTimeOriginal="1983-09-28T10:00:00">"#, "1983-09-28T10:00:00", Source::Xmp),
        (
            r#"ps:DateCreated="1978" xap:CreateDate="2019-09-28T12:30:03">"#,
            "1978-01-01T12:00:00",
            Source::Xmp,
        ),
        (r#"ps:DateCreated="2019-09-28">"#, "2019-09-28T12:30:03", Source::ExifDigitized),
        (r#"xap:CreateDate="2025-01-01T00:00:00">"#, "2019-09-28T12:30:03", Source::ExifDigitized),
    ] {
        assert_eq!(prepare(&with_xmp(&scan, description)).captured(), (format!("{expected}+09:00"), source));
    }
}

#[test]
fn hemispheres_may_be_stated_apart() {
    let tags = r#"exif:GPSLatitude="33.5" exif:GPSLatitudeRef="S" exif:GPSLongitude="-70.5" exif:GPSLongitudeRef="W">"#;
    let location = prepare(&with_xmp(&jpeg(&card()), tags)).info.location.unwrap();
    assert_eq!((location.lat, location.lon), (-33.5, -70.5));
}

#[test]
fn a_jpeg_is_damaged_only_where_pixels_are_missing() {
    let whole = jpeg(&card());
    let progressive = jpeg_with(&card(), |compressor| compressor.set_progressive(true).unwrap());
    let (cut, unended) = (&whole[..whole.len() - 200], &whole[..whole.len() - 2]);
    let last_scan = progressive.windows(2).rposition(|marker| marker == [0xff, 0xda]).unwrap();
    for (case, bytes, expected) in [
        ("whole", whole.clone(), false),
        ("with a trailer", [&whole[..], b"a clip"].concat(), false),
        ("with stray bytes", [unended, &[7; 40], &[0xff, 0xd9]].concat(), false),
        ("without its end marker", unended.to_vec(), false),
        ("cut", cut.to_vec(), true),
        ("cut and closed", [cut, &[0xff, 0xd9]].concat(), true),
        ("cut and padded", [cut, &[0; 9000]].concat(), true),
        ("progressive", progressive.clone(), false),
        ("without its last scan", progressive[..last_scan].to_vec(), true),
    ] {
        assert_eq!(prepare(&bytes).info.damaged, expected, "{case}");
    }
}

/// The head of a TIFF of 16-bit RGB, whose one strip follows it.
fn deep_tiff(width: u16, height: u16, channels: u16, photometric: u16) -> Vec<u8> {
    let length = u32::from(width) * u32::from(height) * u32::from(channels) * 2;
    let layout = [
        (0x100, width),
        (0x101, height),
        (0x102, 16),
        (0x106, photometric),
        (0x115, channels),
        (0x116, height),
    ];
    let layout = layout.map(|(tag, value)| (tag, Short(value)));
    tiff::tiff(
        layout.into_iter().chain([(0x117, Longs(vec![length])), (0x111, Pointer(Vec::new()))]).collect(),
    )
}

#[cfg(target_os = "linux")]
#[test]
fn a_large_tiff_needs_room_for_its_file_and_one_copy_of_its_pixels() {
    const BYTES: u64 = 6000 * 5000 * 6;
    let mut file = file_of(&deep_tiff(6000, 5000, 3, 2));
    file.write_all(&vec![0x80; BYTES as usize]).unwrap();
    let within = |memory_bytes| {
        let pool = DecoderPool::new(
            DECODER.into(),
            Vec::new(),
            DecoderLimits { memory_bytes, ..Default::default() },
        );
        collect(|emit| pool.prepare(&file, &Default::default(), None, emit))
    };
    assert_quarters(&within(BYTES * 29 / 10).unwrap().picture(), [[128; 3]; 4], "grey");
    assert_eq!(rejection_code(within(BYTES * 18 / 10)), "too_large");
}

#[test]
fn a_tiff_past_the_limits_is_refused_with_the_cause() {
    for (head, cause) in [
        (deep_tiff(17_000, 17_000, 4, 2), "2.31 GB, more than the limit of 1.8 GB"),
        (deep_tiff(15_000, 15_000, 4, 5), "1.35 GB, more than the limit of 1.2 GB"),
    ] {
        let refusal = try_prepare(&head, &Default::default()).err().unwrap().to_string();
        assert!(refusal.contains(cause), "{refusal}");
    }
}
