use image::ImageEncoder;
use mekiki_domain::capture::Source;
use mekiki_domain::media_info::Location;

use crate::support::*;
use crate::tiff::Value::*;
use crate::tiff::{self, DATE_ORIGINAL, EXIF, GPS, MAKE, MODEL, Value};

const TAKEN: &str = "2023:05:03 14:52:07";
const IN_TOKYO: &str = "2023-05-03T14:52:07+09:00";

fn tagged(entries: Vec<(u16, Value)>) -> Prepared {
    prepare(&with_exif(&jpeg(&card()), &tiff::tiff(entries)))
}

fn gps(north: &'static str, lat: [[u32; 2]; 3], east: &'static str, lon: [[u32; 2]; 3]) -> (u16, Value) {
    (
        GPS,
        Directory(vec![
            (1, Text(north)),
            (2, Fractions(lat.into())),
            (3, Text(east)),
            (4, Fractions(lon.into())),
        ]),
    )
}

#[test]
fn exif_dates_go_with_their_own_offsets() {
    let (digitized, modified, offset_modified, offset_original) = (0x9004, 0x132, 0x9010, 0x9011);
    for (tags, expected, source) in [
        (vec![(DATE_ORIGINAL, TAKEN), (digitized, "2024:01:01 00:00:00")], IN_TOKYO, Source::Exif),
        (vec![(DATE_ORIGINAL, TAKEN), (offset_modified, "+01:00")], IN_TOKYO, Source::Exif),
        (
            vec![(DATE_ORIGINAL, TAKEN), (offset_original, "-03:30")],
            "2023-05-03T14:52:07-03:30",
            Source::Exif,
        ),
        (vec![(DATE_ORIGINAL, TAKEN), (offset_original, "   :  ")], IN_TOKYO, Source::Exif),
        (vec![(DATE_ORIGINAL, "2023-05-03T14:52:07Z")], IN_TOKYO, Source::Exif),
        (vec![(DATE_ORIGINAL, "0000:00:00 00:00:00"), (digitized, TAKEN)], IN_TOKYO, Source::ExifDigitized),
        (vec![(modified, TAKEN)], IN_TOKYO, Source::ExifModified),
    ] {
        let entries = tags.iter().map(|&(tag, text)| (tag, Text(text))).collect();
        assert_eq!(
            tagged(vec![(EXIF, Directory(entries))]).captured(),
            (expected.into(), source),
            "{tags:?}"
        );
    }
}

#[test]
fn a_position_gives_the_place_and_the_zone() {
    let (zero, unset) = ([[0, 1]; 3], [[0, 0]; 3]);
    let (forty, seventy_four) = ([[40, 1], [45, 1], [0, 0]], [[74, 1], [0, 1], [0, 1]]);
    for (position, place, offset) in [
        (gps("N", forty, "W", seventy_four), Some((40.75, -74.0)), "-04:00"),
        (
            gps("S", [[33, 1], [5250, 100], [0, 1]], "E", [[151, 1], [0, 1], [450, 1]]),
            Some((-33.875, 151.125)),
            "+10:00",
        ),
        (gps("N", [[103, 2], [0, 1], [0, 1]], "W", zero), Some((51.5, 0.0)), "+01:00"),
        (gps("N", zero, "E", zero), None, "+09:00"),
        (gps("", unset, "", unset), None, "+09:00"),
        (gps("N", [[95, 1], [0, 1], [0, 1]], "E", forty), None, "+09:00"),
    ] {
        let photo = tagged(vec![(EXIF, Directory(vec![(DATE_ORIGINAL, Text(TAKEN))])), position]);
        assert_eq!(photo.info.location, place.map(|(lat, lon)| Location { lat, lon }));
        assert_eq!(photo.captured().0, format!("2023-05-03T14:52:07{offset}"));
    }
}

#[test]
fn a_bad_pointer_costs_only_its_own_tags() {
    let exif = (EXIF, Directory(vec![(0xa005, Longs(vec![8])), (DATE_ORIGINAL, Text(TAKEN))]));
    let photo = tagged(vec![(GPS, Longs(vec![u32::MAX])), (0x14a, Longs(vec![8, 8])), exif]);
    assert_eq!((photo.captured().0.as_str(), photo.info.location), (IN_TOKYO, None));
}

#[test]
fn camera_names_are_clean() {
    for (make, model, expected) in [
        ("Apple", "iPhone 15", Some("Apple iPhone 15")),
        ("NIKON CORPORATION", "NIKON D5000", Some("NIKON D5000")),
        ("OLYMPUS  \0junk", " E-M1\u{1b}\n", Some("OLYMPUS E-M1")),
        ("   ", "\0\0\0", None),
    ] {
        assert_eq!(tagged(vec![(MAKE, Text(make)), (MODEL, Text(model))]).info.camera.as_deref(), expected);
    }
}

#[test]
fn a_videos_tags_may_hold_any_bytes() {
    let mut bytes =
        clip(card(), "-movflags use_metadata_tags -metadata com.apple.quicktime.model=Cam??ra a.mov");
    let gap = position(&bytes, b"Cam??ra").unwrap() + 3;
    bytes[gap..gap + 2].copy_from_slice(&[0xf7, 0x07]);
    assert_eq!(prepare(&bytes).info.camera.as_deref(), Some("Cam\u{fffd} ra"));
}

#[test]
fn both_halves_of_a_live_photo_have_one_id() {
    const ID: &str = "0F0F0F0F-1111-4222-8333-ABCDEFABCDEF";
    let mut note = b"Apple iOS\0\0\x01MM".to_vec();
    tiff::append_directory(&mut note, vec![(1, Short(14)), (0x11, Text(ID))]);
    let photo = tagged(vec![(EXIF, Directory(vec![(0x927c, Bytes(note))]))]);
    let tag =
        format!("-movflags use_metadata_tags -metadata com.apple.quicktime.content.identifier={ID} a.mov");
    let video = prepare(&clip(card(), &tag));
    assert_eq!([photo.info.pair_id.as_deref(), video.info.pair_id.as_deref()], [Some(ID); 2]);
}

#[test]
fn xmp_and_iptc_in_a_jpeg() {
    let with_xmp = |text| {
        prepare(&with_segment(
            &jpeg(&card()),
            0xe1,
            &[b"http://ns.adobe.com/xap/1.0/\0", xmp(text).as_bytes()],
        ))
    };
    for description in [
        r#"xap:CreateDate="2024-01-01T00:00:00" ps:DateCreated="2023-05-03T14:52:07.12">"#,
        r#"ps:DateCreated="2023-05-03"><xap:CreateDate>2023-05-03T14:52:07</xap:CreateDate>"#,
        r#"xap:CreateDate="2023-05-03T14:52:07"><ps:Placed><rdf:Description ps:DateCreated="2001-01-01T01:01:01"/></ps:Placed>"#,
    ] {
        assert_eq!(with_xmp(description).captured(), (IN_TOKYO.into(), Source::Xmp), "{description}");
    }
    let placed = with_xmp(r#"exif:GPSLatitude="33,52.5S" exif:GPSLongitude="151,7,30E">"#);
    assert_eq!(placed.info.location, Some(Location { lat: -33.875, lon: 151.125 }));
    assert_eq!(with_xmp(r#"exif:GPSLatitude="NaN" exif:GPSLongitude="inf">"#).info.location, None);

    let records =
        b"Photoshop 3.0\08BIM\x04\x04\0\0\0\0\0\x1d\x1c\x02\x37\0\x0820230503\x1c\x02\x3c\0\x0b145207+0200";
    let photo = prepare(&with_segment(&jpeg(&card()), 0xed, &[records]));
    assert_eq!(photo.captured(), ("2023-05-03T14:52:07+02:00".into(), Source::Iptc));
}

#[test]
fn exif_in_png_webp_and_tiff() {
    let (exif, stored) = (tiff::tiff(tiff::turned_and_dated()), stored_card(6));
    let mut webp = Vec::new();
    let mut encoder = image::codecs::webp::WebPEncoder::new_lossless(&mut webp);
    encoder.set_exif_metadata([b"Exif\0\0", &exif[..]].concat()).unwrap();
    encoder.write_image(&stored, 96, 128, image::ExtendedColorType::Rgb8).unwrap();

    let layout =
        [(0x100, 96), (0x101, 128), (0x102, 8), (0x106, 2), (0x115, 3), (0x116, 128), (0x117, 96 * 128 * 3)];
    let entries =
        layout.map(|(tag, value)| (tag, Short(value))).into_iter().chain([(0x111, Pointer(stored.to_vec()))]);
    let scan = tiff::tiff(entries.chain(tiff::turned_and_dated()).collect());

    let chunk = png_ending_with(|writer| writer.write_chunk(png::chunk::eXIf, &exif));
    let profile = format!("\nexif\n{}\n{}\n", exif.len(), hex::encode(&exif));
    let text = png_ending_with(|writer| {
        writer.write_text_chunk(&png::text_metadata::ZTXtChunk::new("Raw profile type exif", profile))
    });
    for bytes in [webp, scan, chunk, text] {
        let photo = prepare(&bytes);
        photo.assert_is_card(&photo.info.mime_type);
        assert_eq!(photo.captured(), (IN_TOKYO.into(), Source::Exif));
    }
}

#[test]
fn text_in_a_png() {
    let packet = xmp(r#"ps:DateCreated="2023-05-03T14:52:07">"#);
    for (keyword, text, source) in [
        ("XML:com.adobe.xmp", packet.as_str(), Source::Xmp),
        ("Creation Time", "Wed, 03 May 2023 14:52:07 +0900", Source::Container),
    ] {
        let png = png_ending_with(|writer| {
            writer.write_text_chunk(&png::text_metadata::ITXtChunk::new(keyword, text))
        });
        assert_eq!(prepare(&png).captured(), (IN_TOKYO.into(), source));
    }
}

pub fn png_ending_with(
    append: impl FnOnce(&mut png::Writer<&mut Vec<u8>>) -> Result<(), png::EncodingError>,
) -> Vec<u8> {
    let mut bytes = Vec::new();
    let mut encoder = png::Encoder::new(&mut bytes, 96, 128);
    encoder.set_color(png::ColorType::Rgb);
    let mut writer = encoder.write_header().unwrap();
    writer.write_image_data(&stored_card(6)).unwrap();
    append(&mut writer).unwrap();
    writer.finish().unwrap();
    bytes
}

#[test]
fn video_dates_and_places() {
    let utc = "-metadata creation_time=2023-05-03T05:52:07Z";
    let keys = "-movflags use_metadata_tags -metadata";
    for (options, expected, source) in [
        (format!("{utc} a.mp4"), IN_TOKYO, Source::Container),
        (format!("{utc} a.mkv"), IN_TOKYO, Source::Container),
        (
            format!("{utc} -metadata location=+40.75-074.00/ a.mp4"),
            "2023-05-03T01:52:07-04:00",
            Source::Container,
        ),
        (
            format!("{utc} -metadata location=+40.75-074.00/ a.mov"),
            "2023-05-03T01:52:07-04:00",
            Source::Container,
        ),
        (
            format!("{utc} {keys} com.samsung.android.utc_offset=+0200 a.mp4"),
            "2023-05-03T07:52:07+02:00",
            Source::Container,
        ),
        (
            format!("{utc} {keys} com.apple.quicktime.creationdate=2020-01-02T03:04:05-0700 a.mov"),
            "2020-01-02T03:04:05-07:00",
            Source::Quicktime,
        ),
    ] {
        assert_eq!(prepare(&clip(card(), &options)).captured(), (expected.into(), source), "{options}");
    }
    let plain = clip(card(), "a.mp4");
    assert_eq!(prepare(&plain).captured().1, Source::Upload);
    let packet = xmp(r#"xap:CreateDate="2023-05-03T14:52:07">"#);
    for (appended, source) in [
        (iso_box(b"uuid", &[&[1; 16], packet.as_bytes()]), Source::Xmp),
        (iso_box(b"uuid", &[&[1; 16], b"Exif\0\0", &tiff::tiff(tiff::turned_and_dated())]), Source::Exif),
        (
            iso_box(b"uuid", &[&[1; 16], br#"<CreationDate value="2023-05-03T14:52:07+09:00"/>"#]),
            Source::Container,
        ),
    ] {
        let video = prepare(&[&plain[..], &appended].concat());
        assert_eq!(video.captured(), (IN_TOKYO.into(), source));
        assert_eq!(video.info.size, CARD_SIZE);
    }
}

#[test]
fn a_camcorders_clock_is_in_the_stream() {
    let mut stream = clip(card(), "-c:v libx264 -bf 0 a.h264");
    let id = hex::decode("17ee8c60f84d11d98cd60800200c9a66").unwrap();
    // 00:00:01 needs H.264's escape byte.
    let message =
        [b"\0\0\x01\x06\x05\x1f", &id[..], b"MDPM\x02\x18\x12\x20\x23\x05\x19\x03\0\0\x03\x01\x80"].concat();
    let first_slice = position(&stream, b"\0\0\x01\x65").unwrap();
    stream.splice(first_slice..first_slice, message);
    let video = prepare(&ffmpeg(&stream, "-f h264 -i in -c copy -bsf:v setts=ts=N/25/TB a.mts"));
    assert_eq!(video.captured(), ("2023-05-03T00:00:01+09:00".into(), Source::Container));
}

#[test]
fn captions_stars_and_named_faces_are_read_in_each_programs_form() {
    let namespaces = r#"xmlns:dc="http://purl.org/dc/elements/1.1/" xmlns:digiKam="http://www.digikam.org/ns/1.0/"
        xmlns:rs="http://www.metadataworkinggroup.com/schemas/regions/" xmlns:area="http://ns.adobe.com/xmp/sType/Area#"
        xmlns:MP="http://ns.microsoft.com/photo/1.2/" xmlns:MPReg="http://ns.microsoft.com/photo/1.2/t/Region#""#;
    let notes =
        |rest: &str| mekiki_media::read_xmp_sidecar(xmp(&format!("{namespaces} {rest}")).as_bytes()).notes;
    let list = |name: &str, items: &str| format!("><{name}><rdf:Bag>{items}</rdf:Bag></{name}>");
    let stars = [
        r#"xap:Rating="5">"#,
        "><xap:Rating>-1.0</xap:Rating>",
        r#"xap:Rating="3" digiKam:PickLabel="1">"#,
        r#"xap:Rating="99">"#,
    ];
    assert_eq!(stars.map(|rest| notes(rest).stars), [Some(5), Some(-1), Some(-1), None]);
    assert_eq!(
        notes(&list("dc:subject", "<rdf:li>運動会</rdf:li>\n<rdf:li>a &amp; b</rdf:li>")).caption,
        "運動会 a & b"
    );

    let area = r#"<rs:Area area:x="0.5" area:y="0.25" area:w="0.2" area:h="0.1"/>"#;
    for rest in [
        list(
            "rs:Regions",
            &format!(
                r#"<rdf:li><rdf:Description rs:Name="Hana" rs:Type="Face">{area}</rdf:Description></rdf:li>"#
            ),
        ),
        list(
            "rs:Regions",
            &format!(
                r#"<rdf:li><rs:Name> Hana </rs:Name>{area}</rdf:li><rdf:li rs:Name="Rex" rs:Type="Pet">{area}</rdf:li>"#
            ),
        ),
        list(
            "MP:RegionInfo",
            r#"<rdf:li MPReg:PersonDisplayName="Hana" MPReg:Rectangle="0.4, 0.2, 0.2, 0.1"/><rdf:li MPReg:Rectangle="0,0,1,1"/>"#,
        ),
    ] {
        assert_eq!(
            serde_json::to_string(&notes(&rest).faces).unwrap(),
            r#"[{"name":"Hana","box":[0.4,0.2,0.2,0.1]}]"#,
            "{rest}"
        );
    }
    let long = "word ".repeat(60);
    let iptc = [b"\x1c\x02\x19\0\x04lake\x1c\x02\x19\0\x03dog\x1c\x02\x78\x01\x2c", long.as_bytes()].concat();
    let prepared = prepare(&with_segment(&jpeg(&card()), 0xed, &[b"Photoshop 3.0\0", &iptc]));
    assert_eq!(prepared.info.notes.caption, format!("lake dog {}", long.trim()));
}
