//! A whole video from its start: each picture at its own time, and the sound as it passes.

use std::fs::File;

use ffmpeg_next::{decoder, frame};

use super::container::Container;
use super::decoder::{TICKS_PER_SECOND, open_codec};
use super::display::Display;
use super::measure_duration;
use super::packets::Packets;
use super::plan::Coded;
use crate::Sink;
use crate::error::{PrepareError, Rejection};
use crate::sound::{Passage, SoundTrack};

/// Encoding waits for decoding.
const DECODING_THREADS: u32 = 2;

/// For a picture that has no time.
const USUAL_FRAME_SECONDS: f64 = 1.0 / 30.0;

pub struct Reel {
    pub display: Display,
    /// Of the pictures, as measured.
    pub seconds: f64,
    codec: decoder::Opened,
    packets: Packets,
    last_shown: f64,
    is_read: bool,
}

impl Reel {
    pub fn open(file: &File, head: &[u8], sink: &mut Sink) -> Result<Self, PrepareError> {
        let seconds = measure_duration(Container::open(file, head)?, sink)?;
        let container = Container::open(file, head)?;
        let sound = SoundTrack::open(&container.input, 0.0..seconds);
        Ok(Self {
            display: Display::of(&container),
            seconds,
            codec: open_codec(&container, DECODING_THREADS).ok_or(Rejection::UnsupportedCompression)?,
            packets: Packets::new(container, sound),
            last_shown: 0.0,
            is_read: false,
        })
    }

    /// With the second at which it is shown. `None` after the last.
    pub fn next_picture(&mut self, sink: &mut Sink) -> Result<Option<(f64, frame::Video)>, PrepareError> {
        let mut picture = frame::Video::empty();
        while self.codec.receive_frame(&mut picture).is_err() {
            if self.is_read {
                return Ok(None);
            }
            let Some(Coded { mut data, shown, decoded, .. }) = self.packets.read(sink)? else {
                self.is_read = true;
                self.codec.send_eof().ok();
                continue;
            };
            let ticks = |second: f64| (second * TICKS_PER_SECOND).round() as i64;
            data.set_dts(Some(ticks(decoded)));
            data.set_pts(data.pts().map(|_| ticks(shown)));
            // A damaged packet costs its own frame.
            self.codec.send_packet(&data).ok();
        }
        let stated = picture.timestamp().map(|ticks| ticks as f64 / TICKS_PER_SECOND);
        self.last_shown = stated.unwrap_or(self.last_shown + USUAL_FRAME_SECONDS);
        Ok(Some((self.last_shown, picture)))
    }

    /// What has passed since the last call.
    pub fn take_sound(&mut self) -> Vec<Passage> {
        match self.is_read {
            true => self.packets.sound.take().map(SoundTrack::finish),
            false => self.packets.sound.as_mut().map(SoundTrack::take),
        }
        .unwrap_or_default()
    }
}
