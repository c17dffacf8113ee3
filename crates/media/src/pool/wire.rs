//! What the pool and a child say to each other over their socket.
//!
//! A message is two lengths, a JSON head and raw bytes. After a request, one byte carries each of its files.

use std::fs::File;
use std::io::{self, IoSlice, IoSliceMut, Read, Write};
use std::mem::MaybeUninit;
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;

use mekiki_domain::media_info::{Cause, MediaInfo, PrepareSettings};
use rustix::net::{
    RecvAncillaryBuffer, RecvAncillaryMessage, RecvFlags, SendAncillaryBuffer, SendAncillaryMessage,
    SendFlags,
};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::render;

/// Several times the largest frame. A child gone wrong cannot make its parent allocate more.
const MAX_PART_BYTES: u32 = 128 << 20;

#[derive(Serialize, Deserialize)]
pub struct Request {
    pub job: DecoderTask,
    pub files: usize,
    pub memory_bytes: u64,
}

#[derive(Serialize, Deserialize)]
pub enum DecoderTask {
    Prepare(PrepareSettings, Option<u8>),
    CheckMusic,
    /// Of a video that lasts so many seconds.
    Sound(f64),
    Render(render::RenderTask),
}

#[derive(Serialize, Deserialize)]
pub enum Reply {
    /// Sent once, when the child has started.
    Ready,
    Frame(usize),
    Poster,
    Thumbnail,
    Progress,
    /// With what preparing found. Rendering leaves its result in a file.
    Done(Option<Box<MediaInfo>>),
    Rejected(Cause),
    ReadFailed {
        errno: Option<i32>,
        message: String,
    },
}

pub fn send(mut socket: &UnixStream, head: &impl Serialize, bytes: &[u8]) -> io::Result<()> {
    let head = serde_json::to_vec(head)?;
    let lengths = [head.len(), bytes.len()].map(|length| (length as u32).to_le_bytes());
    socket.write_all(&[lengths.as_flattened(), &head].concat())?;
    socket.write_all(bytes)
}

pub fn receive<T: DeserializeOwned>(socket: &mut impl Read) -> io::Result<(T, Vec<u8>)> {
    let mut lengths = [[0; 4]; 2];
    socket.read_exact(lengths.as_flattened_mut())?;
    let mut read_part = |length: [u8; 4]| {
        let length = u32::from_le_bytes(length);
        if length > MAX_PART_BYTES {
            return Err(io::Error::from(io::ErrorKind::InvalidData));
        }
        let mut part = vec![0; length as usize];
        socket.read_exact(&mut part).map(|()| part)
    };
    let head = serde_json::from_slice(&read_part(lengths[0])?).map_err(|_| io::ErrorKind::InvalidData)?;
    Ok((head, read_part(lengths[1])?))
}

pub fn send_request(socket: &UnixStream, request: &Request, files: &[&File]) -> io::Result<()> {
    send(socket, request, &[])?;
    files.iter().try_for_each(|file| send_file(socket, file))
}

/// Fails once the pool has closed its end.
pub fn receive_request(mut socket: &UnixStream) -> io::Result<(Request, Vec<File>)> {
    let (request, _): (Request, _) = receive(&mut socket)?;
    let files = (0..request.files).map(|_| receive_file(socket)).collect::<io::Result<_>>()?;
    Ok((request, files))
}

fn send_file(socket: &UnixStream, file: &File) -> io::Result<()> {
    let descriptors = [file.as_fd()];
    let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(1))];
    let mut control = SendAncillaryBuffer::new(&mut space);
    control.push(SendAncillaryMessage::ScmRights(&descriptors));
    rustix::io::retry_on_intr(|| {
        rustix::net::sendmsg(socket, &[IoSlice::new(&[0])], &mut control, SendFlags::empty())
    })?;
    Ok(())
}

fn receive_file(socket: &UnixStream) -> io::Result<File> {
    let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(1))];
    let mut control = RecvAncillaryBuffer::new(&mut space);
    rustix::io::retry_on_intr(|| {
        rustix::net::recvmsg(socket, &mut [IoSliceMut::new(&mut [0])], &mut control, RecvFlags::empty())
    })?;
    let descriptor = control.drain().find_map(|message| match message {
        RecvAncillaryMessage::ScmRights(mut descriptors) => descriptors.next(),
        _ => None,
    });
    Ok(File::from(descriptor.ok_or(io::ErrorKind::UnexpectedEof)?))
}
