//! One-second movies, photobooks, and copies of videos for browsers.
//!
//! Each item is rendered by itself, so that the caller can replace an unreadable one, and the results
//! are then put together. All of it happens in child processes at the lowest priority, and every
//! result is in a temporary file that has no name.

mod book;
mod clip;
pub mod collage;
mod composer;
mod crop;
mod fonts;
pub mod framing;
mod grading;
mod h264;
mod label;
pub mod layout;
mod levels;
mod movie;
mod mp4;
pub(crate) mod music;
mod page;
mod parts;
mod playback;
mod resample;
mod task;
mod text;
mod title_card;
mod yuv;

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, Seek};
use std::ops::ControlFlow;
use std::path::PathBuf;

use mekiki_domain::geometry::{Rect, Size};
use serde::{Deserialize, Serialize};

use crate::{DecoderLimits, DecoderPool, PrepareError};
pub use fonts::{check_fonts, unprintable};
pub(crate) use task::RenderTask;

/// Two items with one thread each take less time and CPU than one item with several threads.
pub const ITEMS_AT_ONCE: usize = 2;
/// Also the length of a clip in frames.
const FRAME_RATE: u32 = 30;

/// Called at the start and then about every second. `Break` ends the work with [`PrepareError::Stopped`].
pub type GoOn<'a> = &'a mut dyn FnMut() -> ControlFlow<()>;

/// What is known of a photo or video.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Shot {
    /// `MediaInfo::size`.
    pub size: Size,
    /// As for [`crate::prepare`].
    pub orientation: Option<u8>,
    /// From [`mekiki_domain::heads::faces_to_keep`], in those pixels. In a video, those of its best frame.
    pub faces: Vec<Rect>,
    /// Where a video's second starts.
    pub second: Option<f64>,
    /// Ready to print.
    pub date: String,
    /// Only books show it.
    pub place: Option<String>,
    /// Such as "はな · 1 year 2 months". A movie shows them beside the date.
    pub people: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Title {
    pub heading: String,
    pub period: String,
    /// On a movie's last card.
    pub closing: String,
}

/// One second of a movie.
#[derive(Debug)]
pub struct Clip {
    file: File,
    frame: Size,
}

/// One photo on a page of a book.
#[derive(Debug)]
pub struct Page {
    file: File,
}

/// [`PrepareError::Rejected`] always means that the user's file which the call was given is at fault.
pub struct Renderer {
    pool: DecoderPool,
}

impl Renderer {
    /// `program` with `args` must call [`crate::serve_decoder`].
    pub fn new(program: PathBuf, args: Vec<OsString>, limits: DecoderLimits) -> Self {
        Self { pool: DecoderPool::new(program, args, limits) }
    }

    /// `frame` is 1920 × 1080 or 1080 × 1920.
    pub fn clip(&self, source: &File, shot: &Shot, frame: Size, go_on: GoOn) -> Result<Clip, PrepareError> {
        Ok(Clip { file: self.run(RenderTask::Clip { shot: shot.clone(), frame }, &[source], go_on)?, frame })
    }

    /// An MP4 file of `clips`, which were made for this `frame`, between two cards.
    pub fn movie(
        &self,
        title: &Title,
        clips: &[&Clip],
        music: Option<&File>,
        frame: Size,
        go_on: GoOn,
    ) -> Result<File, PrepareError> {
        if clips.iter().any(|clip| clip.frame != frame) {
            return Err(io::Error::other("a clip was made for another frame than the movie's").into());
        }
        let music = music
            .map(|music| self.run(RenderTask::Music, &[music], go_on))
            .transpose()
            .map_err(music::blame)?;
        let inputs: Vec<_> = music.iter().chain(clips.iter().map(|clip| &clip.file)).collect();
        self.assemble(
            RenderTask::Movie { title: title.clone(), frame, has_music: music.is_some() },
            &inputs,
            go_on,
        )
    }

    /// Rejects exactly the files that [`Self::movie`] would.
    pub fn check_music(&self, music: &File, go_on: GoOn) -> Result<(), PrepareError> {
        self.pool.check_music(music, go_on)
    }

    /// `source` is `shots[index]`, and the others share its page. Place 0 is the cover, and 1 is the first page, on the right.
    pub fn page(
        &self,
        source: &File,
        shots: &[Shot],
        index: usize,
        place: usize,
        go_on: GoOn,
    ) -> Result<Page, PrepareError> {
        Ok(Page {
            file: self.run(RenderTask::Page { shots: shots.to_vec(), index, place }, &[source], go_on)?,
        })
    }

    /// A PDF file of `pages`, which are in the order of their places.
    pub fn book(&self, title: &Title, pages: &[&Page], go_on: GoOn) -> Result<File, PrepareError> {
        let inputs: Vec<_> = pages.iter().map(|page| &page.file).collect();
        self.assemble(RenderTask::Book { title: title.clone() }, &inputs, go_on)
    }

    /// The whole video as H.264 in MP4, without metadata.
    pub fn playback(&self, source: &File, go_on: GoOn) -> Result<File, PrepareError> {
        self.run(RenderTask::Playback, &[source], go_on)
    }

    /// These jobs read only what mekiki wrote, so no file of the user's can be at fault.
    fn assemble(&self, job: RenderTask, inputs: &[&File], go_on: GoOn) -> Result<File, PrepareError> {
        self.run(job, inputs, go_on).map_err(|error| match error {
            PrepareError::Rejected(cause) => {
                io::Error::other(format!("rendering failed: {}", cause.code)).into()
            }
            other => other,
        })
    }

    fn run(&self, job: RenderTask, inputs: &[&File], go_on: GoOn) -> Result<File, PrepareError> {
        if go_on().is_break() {
            return Err(PrepareError::Stopped);
        }
        let mut output = tempfile::tempfile()?;
        self.pool.render(job, &[&[&output], inputs].concat(), &mut |_| go_on())?;
        output.rewind()?;
        Ok(output)
    }
}
