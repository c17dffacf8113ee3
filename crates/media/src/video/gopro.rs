//! GoPro's metadata format, GPMF: the camera's zone, and the first fix of its GPS track.

use std::fs::File;

use ffmpeg_next::Packet;
use jiff::civil::DateTime;
use jiff::tz::Offset;
use jiff::{SignedDuration, Timestamp};
use mekiki_domain::media_info::Location;

use super::clock::Clues;
use super::container::Container;
use crate::error::PrepareError;
use crate::metadata::Metadata;

/// There is one a second. A receiver that has no fix after five minutes is indoors.
const MAX_PACKETS: usize = 300;
/// A device holds streams, which hold values.
const MAX_DEPTH: usize = 2;
/// 0 is none, 2 is a position, and 3 has the height too.
const LEAST_FIX: i32 = 2;
/// 2000-01-01, from which `GPS9` counts its days.
const GPS9_EPOCH: Timestamp = Timestamp::constant(946_684_800, 0);

pub fn read_user_data(content: &[u8], clues: &mut Clues) {
    clues.likely_wall_clock = true;
    if let Some(&[high, low, ..]) = holder_of(content, b"TZON", MAX_DEPTH).and_then(|it| value(it, b"TZON")) {
        clues.offset = Some(i32::from(i16::from_be_bytes([high, low])) * 60);
    }
}

pub fn read_track(
    container: &Container,
    file: &File,
    head: &[u8],
    metadata: &mut Metadata,
    clues: &mut Clues,
) -> Result<(), PrepareError> {
    let track = container.input.streams().find(|stream| {
        // SAFETY: a stream always has parameters.
        unsafe { (*stream.parameters().as_ptr()).codec_tag == u32::from_le_bytes(*b"gpmd") }
    });
    let Some((track, seconds_per_tick)) = track.map(|track| (track.index(), f64::from(track.time_base())))
    else {
        return Ok(());
    };
    // Opened again, since sampling reads from the start.
    let mut container = Container::open(file, head)?;
    container.read_only(&[Some(track)]);
    for _ in 0..MAX_PACKETS {
        let mut packet = Packet::empty();
        let outcome = packet.read(&mut container.input);
        container.read_errors.check()?;
        if outcome.is_err() {
            break;
        }
        if let Some((location, time)) = packet
            .data()
            .filter(|_| packet.stream() == track)
            .and_then(|it| first_fix(it).or_else(|| drones_fix(it)))
        {
            let elapsed =
                SignedDuration::try_from_secs_f64(packet.pts().unwrap_or(0) as f64 * seconds_per_tick);
            metadata.add_location(Some(location));
            clues.gps_start = elapsed.ok().and_then(|elapsed| time.checked_sub(elapsed).ok());
            break;
        }
    }
    Ok(())
}

/// Cameras up to the HERO10 write `GPS5`, with the time and the fix beside it. `GPS9` has them in each sample.
fn first_fix(packet: &[u8]) -> Option<(Location, Timestamp)> {
    let (stream, samples) = [b"GPS9", b"GPS5"].into_iter().find_map(|key| {
        let stream = holder_of(packet, key, MAX_DEPTH)?;
        Some((stream, value(stream, key)?))
    })?;
    let number = |bytes: &[u8], index: usize| Some(i32::from_be_bytes(*bytes.as_chunks().0.get(index)?));
    let scales = value(stream, b"SCAL")?;
    let scaled = |index| Some(f64::from(number(samples, index)?) / f64::from(number(scales, index)?));
    let (fix, time) = if value(stream, b"GPS9").is_some() {
        let since = SignedDuration::try_from_secs_f64(scaled(5)? * 86_400.0 + scaled(6)?).ok()?;
        (number(samples, 7)? & 0xffff, GPS9_EPOCH.checked_add(since).ok()?)
    } else {
        let digits = value(stream, b"GPSU")?.get(..12)?;
        let time = Offset::UTC.to_timestamp(DateTime::strptime("%y%m%d%H%M%S", digits).ok()?).ok()?;
        (number(value(stream, b"GPSF")?, 0)?, time)
    };
    Some((Location::new(scaled(0)?, scaled(1)?)?, time)).filter(|_| fix >= LEAST_FIX)
}

/// A Karma drone writes streams of its own: its position as `GLPI`, and `SYST` with its clock and UTC.
fn drones_fix(packet: &[u8]) -> Option<(Location, Timestamp)> {
    let scale =
        |stream, index: usize| Some(i32::from_be_bytes(*value(stream, b"SCAL")?.as_chunks().0.get(index)?));
    let (position, clock) = (holder_of(packet, b"GLPI", MAX_DEPTH)?, holder_of(packet, b"SYST", MAX_DEPTH)?);
    let degrees = |index: usize| {
        let number = i32::from_be_bytes(*value(position, b"GLPI")?.as_chunks().0.get(index)?);
        Some(f64::from(number) / f64::from(scale(position, index)?))
    };
    let utc = u64::from_be_bytes(*value(clock, b"SYST")?.as_chunks().0.get(1)?);
    let time = Timestamp::from_second(i64::try_from(utc).ok()?.checked_div(scale(clock, 1)?.into())?).ok()?;
    // Until it has a fix, its clock counts from 1970.
    Some((Location::new(degrees(1)?, degrees(2)?)?, time)).filter(|_| time > GPS9_EPOCH)
}

/// The list of entries that has `key` among them.
fn holder_of<'a>(bytes: &'a [u8], key: &[u8; 4], depth: usize) -> Option<&'a [u8]> {
    if value(bytes, key).is_some() {
        return Some(bytes);
    }
    let mut nested = entries(bytes).filter(|&(_, kind, _)| kind == 0 && depth > 0);
    nested.find_map(|(.., content)| holder_of(content, key, depth - 1))
}

fn value<'a>(bytes: &'a [u8], key: &[u8; 4]) -> Option<&'a [u8]> {
    entries(bytes).find(|entry| entry.0 == key).map(|(.., content)| content)
}

/// Each is a key, a type, a size, a count, and the values padded to four bytes.
fn entries(mut bytes: &[u8]) -> impl Iterator<Item = (&[u8; 4], u8, &[u8])> {
    std::iter::from_fn(move || {
        let (key, rest) = bytes.split_first_chunk()?;
        let (&[kind, size, high, low], rest) = rest.split_first_chunk()?;
        let length = usize::from(size) * usize::from(u16::from_be_bytes([high, low]));
        bytes = rest.get(length.next_multiple_of(4)..).unwrap_or_default();
        Some((key, kind, rest.get(..length)?))
    })
}
