//! The title card, the clips and the music, put together.

use std::fs::File;

use mekiki_domain::geometry::Size;
use mekiki_domain::media_info::Kind;

use super::clip::Rendered;
use super::h264::Encoder;
use super::mp4::Mp4;
use super::parts::Parts;
use super::{FRAME_RATE, Title, levels, title_card};
use crate::sound::SAMPLE_RATE;
use crate::{PrepareError, Sink};

const TITLE_SECONDS: usize = 2;

pub fn render(
    title: &Title,
    clips: &[File],
    music: Option<&File>,
    frame: Size,
    output: &File,
    sink: &mut Sink,
) -> Result<(), PrepareError> {
    let mut sounds = vec![Vec::new(); TITLE_SECONDS];
    for clip in clips {
        sounds.push(Rendered::read(clip, frame)?.sound);
    }
    let music = music.map(|music| Parts::of(music).read_sound()).transpose()?;
    let sound = levels::mix(&sounds, &music.unwrap_or_default());

    let card = title_card::draw(title, clips, frame)?;
    let mut encoder = Encoder::open(frame, Kind::Photo)?;
    let mut mp4 = Mp4::start(output, encoder.context(), sounds.len())?;
    for _ in 0..TITLE_SECONDS * FRAME_RATE as usize {
        sink.show_progress()?;
        encoder.push(&card)?;
    }
    let (under_title, under_clips) = sound.split_at(TITLE_SECONDS * SAMPLE_RATE);
    mp4.append(&encoder.finish()?, under_title)?;
    for (clip, sound) in clips.iter().zip(under_clips.chunks(SAMPLE_RATE)) {
        sink.show_progress()?;
        mp4.append(&Rendered::read(clip, frame)?.frames, sound)?;
    }
    Ok(mp4.finish()?)
}
