//! The two cards, the clips and the music, put together.

use std::fs::File;
use std::panic::resume_unwind;
use std::{io, thread};

use mekiki_domain::geometry::Size;
use mekiki_domain::media_info::Kind;

use super::clip::Rendered;
use super::h264::Encoder;
use super::mp4::Mp4;
use super::parts::Parts;
use super::{FRAME_RATE, Title, levels, title_card};
use crate::sound::SAMPLE_RATE;
use crate::{PrepareError, Sink};

const CARD_SECONDS: usize = 2;

pub fn render(
    title: &Title,
    clips: &[File],
    music: Option<&File>,
    frame: Size,
    output: &File,
    sink: &mut Sink,
) -> Result<(), PrepareError> {
    // The cards are encoded beside the sound.
    let card = |ending| {
        let (card, mut encoder) =
            (title_card::draw(title, ending, clips, frame)?, Encoder::open(frame, Kind::Photo)?);
        (0..CARD_SECONDS * FRAME_RATE as usize).try_for_each(|_| encoder.push(&card))?;
        encoder.finish()
    };
    thread::scope(|scope| {
        let [opening, closing] = [false, true].map(|ending| scope.spawn(move || card(ending)));
        let finished = |card: thread::ScopedJoinHandle<io::Result<_>>| {
            card.join().unwrap_or_else(|panic| resume_unwind(panic))
        };
        let mut sounds = vec![Vec::new(); CARD_SECONDS];
        for clip in clips {
            sounds.push(Rendered::read(clip, frame)?.sound);
        }
        sounds.resize(sounds.len() + CARD_SECONDS, Vec::new());
        let music = music.map(|music| Parts::of(music).read_sound()).transpose()?;
        let sound = levels::mix(&sounds, &music.unwrap_or_default());
        let (under_opening, rest) = sound.split_at(CARD_SECONDS * SAMPLE_RATE);
        let (under_clips, under_closing) = rest.split_at(clips.len() * SAMPLE_RATE);

        let mut mp4 = Mp4::start(output, Encoder::open(frame, Kind::Photo)?.context(), sounds.len())?;
        sink.show_progress()?;
        mp4.append(&finished(opening)?, under_opening)?;
        for (clip, sound) in clips.iter().zip(under_clips.chunks(SAMPLE_RATE)) {
            sink.show_progress()?;
            mp4.append(&Rendered::read(clip, frame)?.frames, sound)?;
        }
        mp4.append(&finished(closing)?, under_closing)?;
        Ok(mp4.finish()?)
    })
}
