//! The child's side: decode one file after another, for as long as the pool is there.

use std::fs::File;
use std::io;
use std::ops::ControlFlow;
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;
use std::sync::mpsc;

use mekiki_domain::media_info::MediaInfo;
use rustix::process::{Resource, Rlimit, setrlimit};

use super::Emit;
use super::wire::{self, DecoderTask, Reply, Request};
use crate::{Output, PrepareError, Sink};

const LOWEST_PRIORITY: i32 = 19;

/// The main function of a [`super::DecoderPool`]'s child, whose standard input is the pool's socket.
/// The process ends when the pool does.
pub fn serve_decoder() -> io::Result<()> {
    close_inherited_files();
    let socket = UnixStream::from(io::stdin().as_fd().try_clone_to_owned()?);
    socket.local_addr().map_err(|_| io::Error::other("a decoder is started by a worker, not by hand"))?;
    set_up_process()?;
    confine();

    let (sender, requests) = mpsc::channel();
    let listening = socket.try_clone()?;
    // Listening on a thread of its own notices the parent's death even while a decoder hangs. Linux's
    // parent-death signal would not do: it fires when the thread that started the child ends.
    std::thread::Builder::new().spawn(move || {
        while wire::receive_request(&listening).is_ok_and(|request| sender.send(request).is_ok()) {}
        // SAFETY: ends the process without running handlers, which could wait for the hung thread.
        unsafe { libc::_exit(0) }
    })?;

    wire::send(&socket, &Reply::Ready, &[])?;
    for (request, files) in requests {
        let mut emit = |output| match send_output(&socket, output) {
            Ok(()) => ControlFlow::Continue(()),
            Err(_) => ControlFlow::Break(()),
        };
        let reply = match run(request, files, &mut emit) {
            Ok(info) => Reply::Done(info.map(Box::new)),
            Err(PrepareError::Rejected(cause)) => Reply::Rejected(cause),
            Err(PrepareError::Io(error)) => {
                Reply::ReadFailed { errno: error.raw_os_error(), message: error.to_string() }
            }
            Err(PrepareError::Stopped | PrepareError::Killed) => break,
        };
        if wire::send(&socket, &reply, &[]).is_err() {
            break;
        }
    }
    Ok(())
}

fn run(request: Request, files: Vec<File>, emit: Emit) -> Result<Option<MediaInfo>, PrepareError> {
    limit_memory(request.memory_bytes)?;
    match request.job {
        DecoderTask::Prepare(settings, orientation) => {
            crate::prepare(&files[0], &settings, orientation, emit).map(Some)
        }
        DecoderTask::CheckMusic => {
            crate::render::music::decode(&files[0], &mut Sink::new(emit)).map(|_| None)
        }
        DecoderTask::Sound(seconds) => {
            crate::video::write_sound(&files[0], seconds, &files[1], &mut Sink::new(emit)).map(|()| None)
        }
        DecoderTask::Render(job) => {
            // On Linux this is for the calling thread, and for those that the codecs start from it.
            rustix::process::setpriority_process(None, LOWEST_PRIORITY).map_err(io::Error::from)?;
            job.run(&files[0], &files[1..], &mut Sink::new(emit)).map(|()| None)
        }
    }
}

fn send_output(socket: &UnixStream, output: Output) -> io::Result<()> {
    match output {
        Output::Frame { index, jpeg } => wire::send(socket, &Reply::Frame(index), &jpeg),
        Output::Poster(jpeg) => wire::send(socket, &Reply::Poster, &jpeg),
        Output::Thumbnail(jpeg) => wire::send(socket, &Reply::Thumbnail, &jpeg),
        Output::Progress => wire::send(socket, &Reply::Progress, &[]),
    }
}

/// A library in the worker may have opened a file or a socket that children inherit.
fn close_inherited_files() {
    #[cfg(target_os = "linux")]
    // SAFETY: nothing in this process owns a descriptor beyond the standard three yet.
    unsafe {
        libc::syscall(libc::SYS_close_range, 3, u32::MAX, 0);
    }
}

fn confine() {
    // A font that is missing fails the render that needs it.
    crate::render::check_fonts().ok();
    crate::photo::load_plugins();
    #[cfg(target_os = "linux")]
    if let Err(reason) = super::seccomp::confine() {
        eprintln!("mekiki: this decoder process is not confined: {reason}");
    }
}

fn set_up_process() -> io::Result<()> {
    // A core dump would hold somebody's photo.
    setrlimit(Resource::Core, Rlimit { current: Some(0), maximum: Some(0) })?;
    #[cfg(target_os = "linux")]
    {
        // Short of memory, the kernel then ends a decoder and not the worker, which can tell which file it was.
        // Some containers have no such file.
        std::fs::write("/proc/self/oom_score_adj", "1000").ok();
        // Dumps that are piped to a crash reporter ignore that limit.
        rustix::process::set_dumpable_behavior(rustix::process::DumpableBehavior::NotDumpable)?;
        rustix::thread::set_name(c"mekiki-decoder")?;
    }
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    {
        // Each photo needs the same few large buffers. Kept, they are not paged in again every time.
        const KEPT_BLOCK_BYTES: i32 = 32 << 20;
        const KEPT_BYTES: i32 = 64 << 20;
        // SAFETY: only sets the allocator's parameters.
        unsafe {
            libc::mallopt(libc::M_MMAP_THRESHOLD, KEPT_BLOCK_BYTES);
            libc::mallopt(libc::M_TRIM_THRESHOLD, KEPT_BYTES);
        }
    }
    Ok(())
}

/// On Linux the data limit covers all private writable memory, and not the mapped libraries.
fn limit_memory(bytes: u64) -> io::Result<()> {
    if cfg!(target_os = "linux") {
        let bytes =
            Some(rustix::process::getrlimit(Resource::Data).maximum.map_or(bytes, |most| most.min(bytes)));
        setrlimit(Resource::Data, Rlimit { current: bytes, maximum: bytes })?;
    }
    Ok(())
}
