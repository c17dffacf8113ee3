//! Bytes to metadata and upright frames.
//!
//! [`prepare`] reads one file in this process. [`DecoderPool`] does the same in child processes, so
//! that a file which crashes or hangs a native decoder harms nothing else. [`render`] makes movies and
//! books in such processes.

mod error;
mod ffmpeg;
mod format;
mod frame;
mod input;
mod limits;
mod metadata;
mod photo;
mod pixels;
mod pool;
mod portrait;
mod poster;
pub mod render;
mod sound;
mod video;

use std::fs::File;
use std::io;
use std::ops::ControlFlow;
use std::os::unix::fs::FileExt;
use std::time::{Duration, Instant};

use mekiki_domain::identity::thumbnail_digest;
use mekiki_domain::media_info::{MediaInfo, PrepareSettings};
use mekiki_domain::picture::Picture;

pub use error::PrepareError;
use error::Rejection;
pub use ffmpeg::environment_prefix;
use format::Format;
pub use frame::decode_frame;
pub use metadata::read_xmp_sidecar;
#[cfg(target_os = "linux")]
pub use pool::check_confinement;
pub use pool::{DecoderLimits, DecoderPool, serve_decoder};
pub use portrait::portrait;

/// How often a long decode gives a sign of life.
const PROGRESS_INTERVAL: Duration = Duration::from_secs(1);

/// What preparing a file hands over as it goes. Pictures are upright sRGB JPEGs without metadata.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Output {
    /// The picture for `MediaInfo::frames[index]`. A later one with the same index replaces it.
    Frame {
        index: usize,
        jpeg: Vec<u8>,
    },
    /// A representative frame of a video.
    Poster(Vec<u8>),
    Thumbnail(Vec<u8>),
    /// A sign of life in a long decode.
    Progress,
}

/// Reads `file` from its start, without using or moving its offset. `orientation` is EXIF's value from a sidecar,
/// which takes the place of a photo's own.
pub fn prepare(
    file: &File,
    settings: &PrepareSettings,
    orientation: Option<u8>,
    emit: &mut dyn FnMut(Output) -> ControlFlow<()>,
) -> Result<MediaInfo, PrepareError> {
    let mut sink = Sink::new(emit);
    match Content::of(file)? {
        Content::Photo(bytes, format) => photo::prepare(&bytes, format, settings, orientation, &mut sink),
        Content::Other { head } => video::prepare(file, &head, settings, &mut sink),
    }
}

enum Content {
    Photo(Vec<u8>, Format),
    /// A video, if anything.
    Other {
        head: Vec<u8>,
    },
}

impl Content {
    fn of(file: &File) -> Result<Self, PrepareError> {
        let stat = file.metadata()?;
        if !stat.is_file() {
            return Err(Rejection::UnsupportedFormat.into());
        }
        limits::check_file_bytes(stat.len())?;
        let head = read_at(file, 0, stat.len().min(format::HEAD_BYTES))?;
        let Some(format) = Format::of(&head) else { return Ok(Self::Other { head }) };
        limits::check_photo_bytes(stat.len())?;
        Ok(Self::Photo(read_at(file, 0, stat.len())?, format))
    }
}

struct Sink<'a> {
    emit: &'a mut dyn FnMut(Output) -> ControlFlow<()>,
    last_output: Instant,
}

impl<'a> Sink<'a> {
    fn new(emit: &'a mut dyn FnMut(Output) -> ControlFlow<()>) -> Self {
        Self { emit, last_output: Instant::now() }
    }

    fn send(&mut self, output: Output) -> Result<(), PrepareError> {
        let flow = (self.emit)(output);
        self.last_output = Instant::now();
        if flow.is_break() { Err(PrepareError::Stopped) } else { Ok(()) }
    }

    /// Sends the thumbnail of `picture`, and adds the digests. `decoded` is a hash of the pixels.
    fn finish(
        &mut self,
        info: MediaInfo,
        decoded: u128,
        picture: &Picture,
    ) -> Result<MediaInfo, PrepareError> {
        let thumbnail = frame::encode_thumbnail(picture);
        let pixels = vec![format!("{decoded:032x}"), thumbnail_digest(&thumbnail, &info)];
        self.send(Output::Thumbnail(thumbnail))?;
        Ok(MediaInfo { pixels, ..info })
    }

    fn show_progress(&mut self) -> Result<(), PrepareError> {
        if self.last_output.elapsed() < PROGRESS_INTERVAL { Ok(()) } else { self.send(Output::Progress) }
    }
}

fn read_at(file: &File, offset: u64, length: u64) -> io::Result<Vec<u8>> {
    let mut bytes = vec![0; length as usize];
    file.read_exact_at(&mut bytes, offset)?;
    Ok(bytes)
}
