//! What a child is asked to render.

use std::fs::File;
use std::io::Seek;

use mekiki_domain::geometry::Size;
use serde::{Deserialize, Serialize};

use super::{Shot, Title, book, clip, movie, music, page, parts, playback};
use crate::{PrepareError, Sink};

#[derive(Serialize, Deserialize)]
pub enum RenderTask {
    Clip {
        shot: Shot,
        frame: Size,
    },
    Music,
    /// From what `Music` made, if it has any, and then from what `Clip` made.
    Movie {
        title: Title,
        frame: Size,
        has_music: bool,
    },
    Page {
        shots: Vec<Shot>,
        index: usize,
        place: usize,
    },
    /// From what `Page` made.
    Book {
        title: Title,
    },
    Playback,
}

impl RenderTask {
    pub fn run(self, mut output: &File, inputs: &[File], sink: &mut Sink) -> Result<(), PrepareError> {
        // A child before this one may have died while writing.
        output.set_len(0)?;
        output.rewind()?;
        match self {
            Self::Clip { shot, frame } => Ok(clip::render(&inputs[0], &shot, frame, sink)?.write(output)?),
            Self::Music => Ok(parts::write(output, [music::decode(&inputs[0], sink)?.as_slice()])?),
            Self::Movie { title, frame, has_music } => {
                let (music, clips) = inputs.split_at(has_music.into());
                movie::render(&title, clips, music.first(), frame, output, sink)
            }
            Self::Page { shots, index, place } => {
                Ok(page::render(&inputs[0], shots, index, place)?.write(output)?)
            }
            Self::Book { title } => book::render(&title, inputs, output, sink),
            Self::Playback => playback::render(&inputs[0], output, sink),
        }
    }
}
