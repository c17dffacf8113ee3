//! Long-lived child processes that decode, and the judgement of whose fault a dead one is.

mod child;
#[cfg(target_os = "linux")]
mod seccomp;
mod serve;
mod wire;

use std::ffi::OsString;
use std::fs::File;
use std::io;
use std::ops::ControlFlow;
use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use mekiki_domain::media_info::{MediaInfo, PrepareSettings};

use crate::error::PrepareError;
use crate::{Output, render};
use child::{Child, Failure};
#[cfg(target_os = "linux")]
pub use seccomp::check_confinement;
pub use serve::serve_decoder;
use wire::{DecoderTask, Request};

type Emit<'a> = &'a mut dyn FnMut(Output) -> ControlFlow<()>;

/// A file is rejected once it has brought down this many children that had decoded nothing before.
const FRESH_FAILURES_TO_REJECT: u32 = 2;
/// After this many children were lost through no fault of the file, the caller's backoff takes over.
const MAX_INTERRUPTIONS: u32 = 3;
/// Replacing a child this seldom costs nothing, and keeps a decoder's leaks from ever reaching its memory limit.
const FILES_PER_CHILD: u32 = 2000;

/// What one child may spend on one file. Time spent in the caller's `emit` does not count.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DecoderLimits {
    /// The longest time without a sign of life. A photo gives none until it is decoded.
    pub silence: Duration,
    pub total_time: Duration,
    /// Enforced on Linux.
    pub memory_bytes: u64,
}

impl Default for DecoderLimits {
    fn default() -> Self {
        Self {
            // Many times what a 300 MP photo takes, to allow for a loaded machine.
            silence: Duration::from_secs(120),
            // The longest video, decoded at twice the speed of playing.
            total_time: Duration::from_secs(2 * 3600),
            // The largest photo's file and its pixels.
            memory_bytes: 4 << 30,
        }
    }
}

/// Runs as many children as there are concurrent calls, and keeps them until it is dropped.
pub struct DecoderPool {
    program: PathBuf,
    args: Vec<OsString>,
    limits: DecoderLimits,
    idle: Mutex<Vec<Child>>,
}

impl DecoderPool {
    /// `program` with `args` must call [`serve_decoder`].
    pub fn new(program: PathBuf, args: Vec<OsString>, limits: DecoderLimits) -> Self {
        Self { program, args, limits, idle: Mutex::default() }
    }

    /// As [`crate::prepare`]. When a child dies, the next one emits the same outputs again.
    /// [`Output::Progress`] also comes every second while a child is silent.
    pub fn prepare(
        &self,
        file: &File,
        settings: &PrepareSettings,
        orientation: Option<u8>,
        emit: &mut dyn FnMut(Output) -> ControlFlow<()>,
    ) -> Result<MediaInfo, PrepareError> {
        let info = self.run(DecoderTask::Prepare(settings.clone(), orientation), &[file], emit)?;
        Ok(info.ok_or_else(|| io::Error::other("the decoder process answered another request"))?)
    }

    /// Rejects exactly the files that a movie could not take as its music.
    pub fn check_music(&self, music: &File, go_on: render::GoOn) -> Result<(), PrepareError> {
        self.run(DecoderTask::CheckMusic, &[music], &mut |_| go_on()).map(drop).map_err(render::music::blame)
    }

    /// The sound of a video that lasts `seconds`, as a mono WAV file. `None` if it has none that can be read.
    pub fn sound(&self, video: &File, seconds: f64) -> Result<Option<File>, PrepareError> {
        let wav = tempfile::tempfile()?;
        match self.run(DecoderTask::Sound(seconds), &[video, &wav], &mut |_| ControlFlow::Continue(())) {
            Ok(_) => Ok((wav.metadata()?.len() > 0).then_some(wav)),
            Err(PrepareError::Rejected(_)) => Ok(None),
            Err(error) => Err(error),
        }
    }

    /// A child that has rendered stays at the lowest priority, so a pool does one or the other.
    pub(crate) fn render(
        &self,
        job: render::RenderTask,
        files: &[&File],
        emit: Emit,
    ) -> Result<(), PrepareError> {
        self.run(DecoderTask::Render(job), files, emit).map(drop)
    }

    fn run(&self, job: DecoderTask, files: &[&File], emit: Emit) -> Result<Option<MediaInfo>, PrepareError> {
        let request = Request { job, files: files.len(), memory_bytes: self.limits.memory_bytes };
        let mut used = self.take_idle();
        let (mut fresh_failures, mut interruptions) = (0, 0);
        let mut lost = |error: PrepareError| {
            tracing::warn!(%error, "a decoder process was lost");
            interruptions += 1;
            if interruptions == MAX_INTERRUPTIONS { Err(error) } else { Ok(()) }
        };
        loop {
            // A child that has decoded other files may have been damaged by one of them.
            let is_fresh = used.is_none();
            let mut child = match used.take() {
                Some(child) => child,
                None => Child::start(&self.program, &self.args)?,
            };
            match child.run(&request, files, self.limits, emit) {
                Ok(result) => {
                    // It may have lacked a font, and only a new child can load one.
                    let may_lack_something = matches!(result, Err(PrepareError::Io(_)));
                    if child.files_decoded() < FILES_PER_CHILD && !may_lack_something {
                        self.idle().push(child);
                    }
                    return result;
                }
                Err(Failure::Stopped) => return Err(PrepareError::Stopped),
                Err(Failure::Suspect(rejection)) => {
                    tracing::warn!(?rejection, is_fresh, "a decoder process failed");
                    fresh_failures += u32::from(is_fresh);
                    if fresh_failures == FRESH_FAILURES_TO_REJECT {
                        return Err(rejection.into());
                    }
                }
                Err(Failure::Killed) => lost(PrepareError::Killed)?,
                Err(Failure::Interrupted(reason)) => {
                    lost(io::Error::other(format!("the decoder process {reason}")).into())?
                }
            }
        }
    }

    fn take_idle(&self) -> Option<Child> {
        let mut idle = self.idle();
        idle.retain_mut(Child::is_alive);
        idle.pop()
    }

    fn idle(&self) -> MutexGuard<'_, Vec<Child>> {
        self.idle.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
