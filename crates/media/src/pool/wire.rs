//! What the pool and a child say to each other over their socket.
//!
//! A message is two lengths, a JSON head and raw bytes. A request follows one byte that carries the file.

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

/// Several times the largest frame. A child gone wrong cannot make its parent allocate more.
const MAX_PART_BYTES: u32 = 128 << 20;

#[derive(Serialize, Deserialize)]
pub struct Request {
    pub settings: PrepareSettings,
    pub memory_bytes: u64,
}

#[derive(Serialize, Deserialize)]
pub enum Reply {
    /// Sent once, when the child has started.
    Ready,
    Frame(usize),
    Poster,
    Thumbnail,
    Progress,
    Done(Box<MediaInfo>),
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

pub fn send_request(socket: &UnixStream, file: &File, request: &Request) -> io::Result<()> {
    let descriptors = [file.as_fd()];
    let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(1))];
    let mut control = SendAncillaryBuffer::new(&mut space);
    control.push(SendAncillaryMessage::ScmRights(&descriptors));
    rustix::io::retry_on_intr(|| {
        rustix::net::sendmsg(socket, &[IoSlice::new(&[0])], &mut control, SendFlags::empty())
    })?;
    send(socket, request, &[])
}

/// Fails once the pool has closed its end.
pub fn receive_request(mut socket: &UnixStream) -> io::Result<(File, Request)> {
    let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(1))];
    let mut control = RecvAncillaryBuffer::new(&mut space);
    rustix::io::retry_on_intr(|| {
        rustix::net::recvmsg(socket, &mut [IoSliceMut::new(&mut [0])], &mut control, RecvFlags::empty())
    })?;
    let descriptor = control.drain().find_map(|message| match message {
        RecvAncillaryMessage::ScmRights(mut descriptors) => descriptors.next(),
        _ => None,
    });
    let file = File::from(descriptor.ok_or(io::ErrorKind::UnexpectedEof)?);
    Ok((file, receive(&mut socket)?.0))
}
