//! A video's sound as a WAV file, for the models of external steps.

use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;

use super::container::Container;
use super::packets::Packets;
use crate::sound::{Passage, SoundTrack};
use crate::{Content, PrepareError, Sink};

/// What models of speech and sound take. An hour is 115 MB.
const RATE: usize = 16_000;
const HEADER_BYTES: usize = 44;

/// Mono, in 16 bits, and as long as the video, so that their seconds are the same. `output` stays empty
/// if there is no sound.
pub fn write_sound(source: &File, seconds: f64, output: &File, sink: &mut Sink) -> Result<(), PrepareError> {
    let Content::Other { head } = Content::of(source)? else { return Ok(()) };
    let container = Container::open(source, &head)?;
    let Some(track) = SoundTrack::open(&container.input, 0.0..seconds) else { return Ok(()) };
    let (mut packets, length) =
        (Packets::new(container, Some(track.at_rate(RATE))), (seconds * RATE as f64) as usize);
    output.write_all_at(&header(2 * length as u32), 0)?;
    // What no passage covers reads as silence.
    output.set_len((HEADER_BYTES + 2 * length) as u64)?;
    while packets.read(sink)?.is_some() {
        write(output, length, packets.sound.as_mut().map(SoundTrack::take))?;
    }
    Ok(write(output, length, packets.sound.map(SoundTrack::finish))?)
}

fn write(output: &File, length: usize, passages: Option<Vec<Passage>>) -> io::Result<()> {
    for Passage { start, samples } in passages.into_iter().flatten() {
        let first = (start * RATE as f64).round();
        let within = samples.iter().skip(-first as usize).take(length.saturating_sub(first as usize));
        let mono = within.flat_map(|[left, right]| (((left + right) / 2.0 * 32_768.0) as i16).to_le_bytes());
        output.write_all_at(&Vec::from_iter(mono), (HEADER_BYTES + 2 * length.min(first as usize)) as u64)?;
    }
    Ok(())
}

fn header(sound_bytes: u32) -> Vec<u8> {
    let (word, half) = (u32::to_le_bytes, u16::to_le_bytes);
    let (pcm, channels, bytes_a_sample) = (half(1), half(1), half(2));
    let format =
        [&pcm[..], &channels, &word(RATE as u32), &word(2 * RATE as u32), &bytes_a_sample, &half(16)]
            .concat();
    let rest = word(HEADER_BYTES as u32 - 8 + sound_bytes);
    [&b"RIFF"[..], &rest, b"WAVEfmt ", &word(16), &format, b"data", &word(sound_bytes)].concat()
}
