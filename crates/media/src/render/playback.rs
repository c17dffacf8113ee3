//! A copy of a whole video that every browser plays: upright, in ordinary colours, and without metadata.

use std::fs::File;
use std::io;

use ffmpeg_next::{Packet, encoder};
use mekiki_domain::geometry::Size;

use super::FRAME_RATE;
use super::grading::Grading;
use super::h264::open_x264;
use super::mp4::Mp4;
use crate::error::Rejection;
use crate::frame::within;
use crate::sound::{Passage, SAMPLE_RATE};
use crate::video::Reel;
use crate::{Content, PrepareError, Sink};

const MOST_PIXELS: f64 = 1920.0 * 1080.0;
const TICKS_PER_SECOND: i32 = 90_000;
/// Keeps 60 frames a second whole, and thins out slow motion.
const SHORTEST_FRAME_SECONDS: f64 = 1.0 / 70.0;
/// Sound that has not come this long after its picture never will.
const LATEST_SOUND_SECONDS: f64 = 5.0;
/// Someone is waiting, so speed counts for more than size. A keyframe every 60 frames keeps seeking quick.
const OPTIONS: &[(&str, &str)] = &[
    ("preset", "superfast"),
    ("crf", "23"),
    ("maxrate", "10M"),
    ("bufsize", "10M"),
    ("g", "60"),
    ("threads", "3"),
];

pub fn render(source: &File, output: &File, sink: &mut Sink) -> Result<(), PrepareError> {
    let Content::Other { head } = Content::of(source)? else {
        return Err(Rejection::UnsupportedFormat.into());
    };
    let mut reel = Reel::open(source, &head, sink)?;
    // Only a decoded frame tells the picture's shape and colours.
    let mut next = reel.next_picture(sink)?;
    let (_, first) = next.as_ref().ok_or(Rejection::DamagedVideo)?;
    let grading = Grading::new(reel.display, first).ok_or(Rejection::UnsupportedCompression)?;
    let Size { width, height } = within(reel.display.size(first), MOST_PIXELS);
    let size = Size { width: width.next_multiple_of(2), height: height.next_multiple_of(2) };

    let (mut writer, mut last) = (Writer::start(output, size, reel.seconds)?, f64::MIN);
    while let Some((second, decoded)) = next {
        // The first picture is shown from the start, also where the sound begins before it.
        let second = if last < 0.0 { 0.0 } else { second.min(reel.seconds) };
        if second - last >= SHORTEST_FRAME_SECONDS {
            let picture = grading.picture(&decoded, size).ok_or(Rejection::UnsupportedCompression)?;
            let mut frame = picture.to_frame();
            frame.set_pts(Some((second * f64::from(TICKS_PER_SECOND)).round() as i64));
            writer.x264.send_frame(&frame).map_err(io::Error::from)?;
            writer.write_pictures()?;
            last = second;
        }
        writer.write_sound(reel.take_sound())?;
        writer.stay_silent_until(last - LATEST_SOUND_SECONDS)?;
        next = reel.next_picture(sink)?;
    }
    writer.write_sound(reel.take_sound())?;
    Ok(writer.finish()?)
}

struct Writer {
    x264: encoder::video::Encoder,
    mp4: Mp4,
    seconds: f64,
    samples: usize,
}

impl Writer {
    fn start(output: &File, size: Size, seconds: f64) -> io::Result<Self> {
        let x264 = open_x264(size, TICKS_PER_SECOND, OPTIONS)?;
        // The index needs twice a movie's room, since there may be twice the frames.
        let mp4 = Mp4::start(output, &x264, 2 * seconds.ceil() as usize)?;
        Ok(Self { x264, mp4, seconds, samples: 0 })
    }

    fn write_pictures(&mut self) -> io::Result<()> {
        loop {
            let mut packet = Packet::empty();
            if self.x264.receive_packet(&mut packet).is_err() {
                return Ok(());
            }
            // Only the last picture's counts, which players would drop without one.
            packet.set_duration(i64::from(TICKS_PER_SECOND) / i64::from(FRAME_RATE));
            self.mp4.append_picture(packet)?;
        }
    }

    /// Gaps become silence, and what overlaps is cut, so that the sound keeps step with the picture.
    fn write_sound(&mut self, passages: Vec<Passage>) -> io::Result<()> {
        for Passage { start, samples } in passages {
            self.stay_silent_until(start)?;
            let overlap = (self.samples as f64 - start * SAMPLE_RATE as f64).round() as usize;
            let room = self.samples_until(self.seconds).saturating_sub(self.samples);
            let fresh = samples.get(overlap..).unwrap_or_default();
            self.mp4.append_sound(&fresh[..fresh.len().min(room)])?;
            self.samples += fresh.len().min(room);
        }
        Ok(())
    }

    fn stay_silent_until(&mut self, second: f64) -> io::Result<()> {
        let end = self.samples_until(second);
        while self.samples < end {
            let length = (end - self.samples).min(SAMPLE_RATE);
            self.mp4.append_sound(&vec![[0.0; 2]; length])?;
            self.samples += length;
        }
        Ok(())
    }

    fn samples_until(&self, second: f64) -> usize {
        (second.min(self.seconds) * SAMPLE_RATE as f64).round() as usize
    }

    fn finish(mut self) -> io::Result<()> {
        self.x264.send_eof()?;
        self.write_pictures()?;
        self.stay_silent_until(self.seconds)?;
        self.mp4.finish()
    }
}
