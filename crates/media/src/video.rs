//! A video's samples, poster, thumbnail and metadata.

mod clock;
mod container;
mod decoder;
mod display;
mod excerpt;
mod gopro;
mod maker_tags;
mod packets;
mod plan;
mod reel;
mod samples;
mod schedule;
mod tags;
mod wav;

use std::fs::File;

use mekiki_domain::media_info::{MediaInfo, PrepareSettings};

use crate::Sink;
use crate::error::{PrepareError, Rejection};
use crate::limits::check_duration;
use crate::metadata::Metadata;
use container::Container;
use decoder::Decoder;
pub use display::Display;
pub use excerpt::Excerpt;
use packets::Packets;
use plan::Planner;
pub use reel::Reel;
use samples::{Sampled, Samples};
use schedule::Schedule;
pub use wav::write_sound;

/// A stated duration this close to the measured one is kept, since it also covers the sound.
const DURATION_TOLERANCE: f64 = 1.0;

/// Whether the container's word on which frames decode alone is believed.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Keyframes {
    Trusted,
    Ignored,
}

pub fn prepare(
    file: &File,
    head: &[u8],
    settings: &PrepareSettings,
    sink: &mut Sink,
) -> Result<MediaInfo, PrepareError> {
    let container = Container::open(file, head)?;
    let (mime_type, plays_as_is) = (container.mime_type(head), container.plays_as_is(head));
    let mut metadata = Metadata::default();
    tags::read(&container, file, head, &mut metadata)?;

    let stated = container.stated_duration();
    let (container, duration) = match stated {
        Some(duration) if !container.has_timestamp_jumps() => (container, duration),
        _ => {
            let measured = measure_duration(container, sink)?;
            let stated = stated.filter(|stated| (stated - measured).abs() <= DURATION_TOLERANCE);
            (Container::open(file, head)?, stated.unwrap_or(measured))
        }
    };
    check_duration(duration)?;

    let mut samples = sample(container, duration, Keyframes::Trusted, settings, &mut metadata, sink)?;
    if samples.are_mostly_missing() {
        // Some recorders flag every frame as a keyframe, or none, or refresh the picture gradually.
        let container = Container::open(file, head)?;
        samples = sample(container, duration, Keyframes::Ignored, settings, &mut metadata, sink)?;
    }
    let Sampled { size, seconds, poster, hash } = samples.finish(sink)?;
    // In a damaged file the first picture can claim to come after the end.
    let frames = seconds.into_iter().map(|second| Some(second.min(duration))).collect();
    let info = MediaInfo { plays_as_is, ..metadata.into_info(mime_type, size, Some(duration), frames) };
    sink.finish(info, hash, &poster)
}

/// Reads every packet and decodes none.
fn measure_duration(container: Container, sink: &mut Sink) -> Result<f64, PrepareError> {
    let mut packets = Packets::new(container, None);
    while packets.read(sink)?.is_some() {
        check_duration(packets.end())?;
    }
    Ok((packets.end() * 1000.0).round() / 1000.0)
}

fn sample(
    container: Container,
    duration: f64,
    keyframes: Keyframes,
    settings: &PrepareSettings,
    metadata: &mut Metadata,
    sink: &mut Sink,
) -> Result<Samples, PrepareError> {
    let samples = Samples::new(&container, settings.video_pixels);
    let mut decoder = Decoder::open(&container, samples).ok_or(Rejection::UnsupportedCompression)?;
    let schedule = Schedule::new(container.picture_end().unwrap_or(duration), settings);
    let mut planner = Planner::new(schedule, keyframes, container.is_interlaced());
    let mut packets = Packets::new(container, None);
    let mut is_first = true;
    while let Some(due) = planner.next_due() {
        if keyframes == Keyframes::Trusted && packets.seek_towards(due) {
            planner.forget_pending();
        }
        let Some(packet) = packets.read(sink)? else { break };
        if std::mem::take(&mut is_first) {
            tags::read_avchd_date(packet.data.data().unwrap_or_default(), metadata);
        }
        planner.push(packet).into_iter().try_for_each(|step| decoder.run(step, sink))?;
    }
    planner.finish(packets.end()).into_iter().try_for_each(|step| decoder.run(step, sink))?;
    decoder.finish(sink)
}
