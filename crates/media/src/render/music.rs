//! The user's music, decoded and ready to loop.

use std::fs::File;

use ffmpeg_next::{Error, Packet};

use super::{levels, parts};
use crate::error::Rejection;
use crate::input::{self, MAX_ERRORS_IN_A_ROW};
use crate::sound::{DECODERS, Sample, SoundTrack};
use crate::{PrepareError, Sink};

/// Files that hold their own sound. Playlists and the like name other files.
const DEMUXERS: &str =
    "mp3,mov,aac,wav,w64,aiff,caf,flac,ogg,matroska,asf,ac3,eac3,amr,ape,wv,avi,mpegts,mpeg,flv";
/// A year's movie, and some silence before the music starts.
const MAX_SECONDS: f64 = 137.0;
/// 60 dB below full scale.
const SILENCE: f32 = 0.001;

/// The pool's own verdicts on a crash or a hang do not say which file they mean.
pub fn blame(error: PrepareError) -> PrepareError {
    match error {
        PrepareError::Rejected(cause) if cause != Rejection::SilentMusic.into() => {
            Rejection::UnreadableMusic.into()
        }
        other => other,
    }
}

/// As a part of a temporary file.
pub fn decode(music: &File, sink: &mut Sink) -> Result<Vec<u8>, PrepareError> {
    let (mut input, read_errors) =
        input::open(music, DEMUXERS, DECODERS)?.ok_or(Rejection::UnreadableMusic)?;
    let mut track = SoundTrack::open(&input, 0.0..MAX_SECONDS).ok_or(Rejection::UnreadableMusic)?;
    let mut errors = 0;
    while errors < MAX_ERRORS_IN_A_ROW && !track.is_complete() {
        sink.show_progress()?;
        let mut packet = Packet::empty();
        let result = packet.read(&mut input);
        read_errors.check()?;
        match result {
            Ok(()) => {
                errors = 0;
                // Music keeps step with nothing, so its timestamps could only do harm.
                packet.set_pts(None);
                track.push(&packet, 0.0);
            }
            Err(Error::Eof) => break,
            Err(_) => errors += 1,
        }
    }
    let mut sound: Vec<_> = track.finish().into_iter().flat_map(|passage| passage.samples).collect();
    if sound.is_empty() {
        return Err(Rejection::UnreadableMusic.into());
    }
    // Without the silence at its ends, it starts with the movie and loops without a pause.
    let is_heard = |sample: &Sample| sample.iter().any(|value| value.abs() > SILENCE);
    let ends = sound.iter().position(is_heard).zip(sound.iter().rposition(is_heard));
    let (first, last) = ends.ok_or(Rejection::SilentMusic)?;
    let sound = &mut sound[first..=last];
    levels::fade(sound, levels::CUT_SAMPLES, levels::CUT_SAMPLES);
    Ok(parts::of_sound(sound))
}
