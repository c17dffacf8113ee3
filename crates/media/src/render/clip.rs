//! One photo or video to one second of the movie.

use std::fs::File;
use std::io;

use mekiki_domain::geometry::{Rect, Size};
use mekiki_domain::media_info::Kind;

use super::composer::{Composer, tile_size};
use super::crop::{project, whole};
use super::grading::Grading;
use super::h264::Coded;
use super::parts::{self, Parts};
use super::yuv::Yuv;
use super::{FRAME_RATE, Shot, levels};
use crate::error::Rejection;
use crate::format::Format;
use crate::frame::reduced;
use crate::sound::Sample;
use crate::video::{Display, Excerpt};
use crate::{Content, PrepareError, Sink, photo};

pub struct Rendered {
    /// For the title card.
    pub tile: Yuv,
    /// One second, or nothing.
    pub sound: Vec<Sample>,
    pub frames: Vec<Coded>,
}

impl Rendered {
    pub fn write(&self, file: &File) -> io::Result<()> {
        let sound = parts::of_sound(&self.sound);
        parts::write(file, self.tile.planes.iter().chain([&sound]).chain(&self.frames).map(Vec::as_slice))
    }

    pub fn read(file: &File, frame: Size) -> io::Result<Self> {
        let mut parts = Parts::of(file);
        let tile = Yuv { size: tile_size(frame), planes: [parts.read()?, parts.read()?, parts.read()?] };
        let sound = parts.read_sound()?;
        Ok(Self { tile, sound, frames: (0..FRAME_RATE).map(|_| parts.read()).collect::<io::Result<_>>()? })
    }
}

pub fn render(source: &File, shot: &Shot, frame: Size, sink: &mut Sink) -> Result<Rendered, PrepareError> {
    let (composer, sound) = match Content::of(source)? {
        Content::Photo(bytes, format) => (show_photo(&bytes, format, shot, frame, sink)?, Vec::new()),
        Content::Other { head } => show_video(source, &head, shot, frame, sink)?,
    };
    let (tile, frames) = composer.finish()?;
    Ok(Rendered { tile, sound, frames })
}

fn show_photo(
    bytes: &[u8],
    format: Format,
    shot: &Shot,
    frame: Size,
    sink: &mut Sink,
) -> Result<Composer, PrepareError> {
    let mut composer = Composer::new(shot, shot.size, frame, Kind::Photo)?;
    let long_side = shot.size.long_side() as f32 * composer.framing.magnification();
    let picture = Yuv::of(&photo::picture(bytes, format, shot.orientation, long_side.round() as u32)?)?;
    for index in 0..FRAME_RATE {
        sink.show_progress()?;
        let window = composer.framing.window(index as f32 / (FRAME_RATE - 1) as f32);
        composer.show(&picture, project(window, whole(shot.size), whole(picture.size)), 1)?;
    }
    Ok(composer)
}

fn show_video(
    source: &File,
    head: &[u8],
    shot: &Shot,
    frame: Size,
    sink: &mut Sink,
) -> Result<(Composer, Vec<Sample>), PrepareError> {
    // Only a decoded frame tells the picture's shape and colours.
    let mut opened = None;
    let mut show = |display: Display, decoded: &_, count| {
        let (composer, grading) = match &mut opened {
            Some(opened) => opened,
            None => opened.insert((
                Composer::new(shot, display.size(decoded), frame, Kind::Video)?,
                Grading::new(display, decoded).ok_or(Rejection::UnsupportedCompression)?,
            )),
        };
        let size = reduced(composer.picture, composer.framing.magnification().into());
        let picture = grading.picture(decoded, size).ok_or(Rejection::UnsupportedCompression)?;
        // On even pixels, a window of the frame's own scale is only copied.
        let window = project(composer.framing.first, whole(composer.picture), whole(size));
        let window = Rect(window.0.map(|length| (length / 2.0).round() * 2.0));
        Ok(composer.show(&picture, window, count)?)
    };
    let start = shot.second.unwrap_or(0.0).max(0.0);
    let excerpt = Excerpt { start, frames: FRAME_RATE, frames_per_second: FRAME_RATE };
    let sound = excerpt.play(source, head, &mut show, sink)?;
    Ok((opened.ok_or(Rejection::DamagedVideo)?.0, levels::clip_sound(&sound)))
}
