//! EXIF tags.

use jiff::SignedDuration;
use jiff::tz::Offset;
use mekiki_domain::capture::{Moment, Source, parse_offset};
use mekiki_domain::media_info::Location;

use super::Metadata;
use super::tiff::Directory;
use crate::pixels::Orientation;

const MAKE: u16 = 0x10f;
const MODEL: u16 = 0x110;
const ORIENTATION: u16 = 0x112;
const SOFTWARE: u16 = 0x131;
const DATE_MODIFIED: u16 = 0x132;
const XMP: u16 = 0x2bc;
const IPTC: u16 = 0x83bb;
const EXIF_DIRECTORY: u16 = 0x8769;
const GPS_DIRECTORY: u16 = 0x8825;
const DATE_ORIGINAL: u16 = 0x9003;
const DATE_DIGITIZED: u16 = 0x9004;
const OFFSET_MODIFIED: u16 = 0x9010;
const OFFSET_ORIGINAL: u16 = 0x9011;
const OFFSET_DIGITIZED: u16 = 0x9012;
const MAKER_NOTE: u16 = 0x927c;
const USER_COMMENT: u16 = 0x9286;
const COLOUR_SPACE: u16 = 0xa001;
const INTEROPERABILITY_DIRECTORY: u16 = 0xa005;

const INTEROPERABILITY_INDEX: u16 = 1;
const GPS_LATITUDE: u16 = 2;
const GPS_LONGITUDE: u16 = 4;
const GPS_TIME: u16 = 7;
const GPS_DATE: u16 = 29;
const APPLE_CONTENT_IDENTIFIER: u16 = 0x11;

/// Containers put `Exif\0\0`, an offset, both or neither before the TIFF header.
const MAX_PREFIX_BYTES: usize = 32;

impl Metadata {
    pub fn read_exif(&mut self, block: &[u8]) {
        let is_header = |bytes: &[u8]| matches!(bytes, b"II*\0" | b"MM\0*");
        let start = block.windows(4).take(MAX_PREFIX_BYTES).position(is_header).unwrap_or(0);
        let Some(main) = Directory::first(&block[start..]) else { return };
        self.orientation = self.orientation.or_else(|| Orientation::from_exif(main.integer(ORIENTATION)?));
        self.add_camera(main.text(MAKE).as_deref(), main.text(MODEL).as_deref());

        // Some writers, and CR3 always, put the EXIF directory's tags into the main one.
        let exif = main.child(EXIF_DIRECTORY).unwrap_or(main);
        let text = |tag| exif.text(tag).or_else(|| main.text(tag));
        let offset = |tag| parse_offset(&text(tag)?);
        let date = |tag, offset| Some(wall_clock(Moment::parse(&text(tag)?)?).with_offset(offset));
        self.add_date(Source::Exif, date(DATE_ORIGINAL, offset(OFFSET_ORIGINAL)));
        let digitized_offset = offset(OFFSET_DIGITIZED).or(offset(OFFSET_ORIGINAL));
        self.add_date(Source::ExifDigitized, date(DATE_DIGITIZED, digitized_offset));
        self.add_date(Source::ExifModified, date(DATE_MODIFIED, offset(OFFSET_MODIFIED)));

        self.add_software(main.text(SOFTWARE).as_deref());
        // Eight bytes name the encoding. Without its zeros, UTF-16 reads as ASCII too.
        let comment = exif.bytes(USER_COMMENT).and_then(|comment| comment.get(8..));
        self.add_comment(comment.map(|text| String::from_utf8_lossy(text).replace('\0', "")).as_deref());

        let index =
            exif.child(INTEROPERABILITY_DIRECTORY).and_then(|child| child.text(INTEROPERABILITY_INDEX));
        self.is_adobe_rgb |= match exif.integer(COLOUR_SPACE) {
            Some(1) => false,
            Some(2) => true,
            _ => index.as_deref() == Some("R03"),
        };
        if let Some(note) = exif.bytes(MAKER_NOTE).filter(|note| note.starts_with(b"Apple iOS\0")) {
            // After the name come a version, the byte order and one directory.
            let directory = Directory::new(note, note.get(12) != Some(&b'I'), 14);
            self.add_pair_id(directory.text(APPLE_CONTENT_IDENTIFIER).as_deref());
        }
        if let Some(gps) = main.child(GPS_DIRECTORY) {
            self.read_gps(gps);
        }
        if let Some(packet) = main.bytes(XMP) {
            self.read_xmp(packet);
        }
        if let Some(records) = main.bytes(IPTC) {
            self.read_iptc(records);
        }
    }

    pub fn read_gps(&mut self, gps: Directory) {
        let coordinate = |tag: u16, negative: [char; 2]| {
            let degrees = sexagesimal(gps, tag)?;
            // The tag before each coordinate holds its hemisphere.
            let is_negative = gps.text(tag - 1).is_some_and(|side| side.trim().starts_with(negative));
            Some(if is_negative && degrees > 0.0 { -degrees } else { degrees })
        };
        let position = coordinate(GPS_LATITUDE, ['S', 's']).zip(coordinate(GPS_LONGITUDE, ['W', 'w']));
        let location = position.and_then(|(lat, lon)| Location::new(lat, lon));
        self.add_location(location);
        // Without a fix, the receiver's clock is not set either.
        self.add_date(Source::Gps, location.and_then(|_| fix_time(gps)));
    }
}

/// EXIF dates are wall clocks, whatever a writer appends.
fn wall_clock(moment: Moment) -> Moment {
    match moment {
        Moment::Utc(instant) => Moment::Wall(Offset::UTC.to_datetime(instant), None),
        other => other,
    }
}

fn fix_time(gps: Directory) -> Option<Moment> {
    let Moment::Day(day) = Moment::parse(&gps.text(GPS_DATE)?)? else { return None };
    let hours = sexagesimal(gps, GPS_TIME).filter(|hours| (0.0..24.0).contains(hours))?;
    let time =
        day.at(0, 0, 0, 0).checked_add(SignedDuration::from_secs((hours * 3600.0).round() as i64)).ok()?;
    Offset::UTC.to_timestamp(time).ok().map(Moment::Utc)
}

/// Degrees or hours, with their minutes and seconds. Writers leave unused parts as 0/0.
fn sexagesimal(directory: Directory, tag: u16) -> Option<f64> {
    let mut parts = directory.numbers(tag);
    let whole = parts.next().filter(|whole| whole.is_finite())?;
    let rest: f64 =
        parts.zip([60.0, 3600.0]).map(|(part, per)| part.abs() / per).filter(|p| p.is_finite()).sum();
    Some(whole + rest.copysign(whole))
}
