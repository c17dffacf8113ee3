//! Opening a file so that FFmpeg sees its bytes and nothing else.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::os::unix::fs::FileExt;
use std::sync::mpsc::{self, Receiver, Sender};

use ffmpeg_next::Dictionary;
use ffmpeg_next::format::context::{Input, StreamIo};

/// Demuxers find their way past a damaged stretch, but some never leave it.
pub const MAX_ERRORS_IN_A_ROW: u32 = 100;

/// FFmpeg takes a failed read for damage or for the end, which would blame the file for an outage.
pub struct ReadErrors(Receiver<io::Error>);

impl ReadErrors {
    pub fn check(&self) -> io::Result<()> {
        self.0.try_recv().map_or(Ok(()), Err)
    }
}

/// `None` if none of `demuxers` can read the file.
pub fn open(file: &File, demuxers: &str, decoders: &str) -> io::Result<Option<(Input, ReadErrors)>> {
    crate::ffmpeg::init();
    let (errors, read_errors) = mpsc::channel();
    let reader = Reader { file: file.try_clone()?, position: 0, length: file.metadata()?.len(), errors };
    let options =
        [("format_whitelist", demuxers), ("codec_whitelist", decoders), ("protocol_whitelist", "none")];
    let input = StreamIo::from_read_seek(reader).and_then(|bytes| {
        ffmpeg_next::format::input_from_stream(bytes, None, Some(Dictionary::from_iter(options)))
    });
    let read_errors = ReadErrors(read_errors);
    read_errors.check()?;
    Ok(input.ok().map(|input| (input, read_errors)))
}

/// Reads at its own position, since the descriptor's is shared with whoever handed the file over.
struct Reader {
    file: File,
    position: u64,
    length: u64,
    errors: Sender<io::Error>,
}

impl Read for Reader {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        // A damaged index can point so far out that the system call itself would fail.
        let count = self.length.saturating_sub(self.position).min(buffer.len() as u64);
        if let Err(error) = self.file.read_exact_at(&mut buffer[..count as usize], self.position) {
            self.errors.send(error).ok();
            return Err(io::ErrorKind::Other.into());
        }
        self.position += count;
        Ok(count as usize)
    }
}

impl Seek for Reader {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let position = match to {
            SeekFrom::Start(position) => Some(position),
            SeekFrom::Current(distance) => self.position.checked_add_signed(distance),
            SeekFrom::End(distance) => self.length.checked_add_signed(distance),
        };
        self.position = position.ok_or(io::ErrorKind::InvalidInput)?;
        Ok(self.position)
    }
}
