//! The temporary files that pass from one job to the next: byte strings, each after its length.

use std::fs::File;
use std::io::{self, Write};

use crate::read_at;
use crate::sound::Sample;

pub fn write<'a>(mut file: &File, parts: impl IntoIterator<Item = &'a [u8]>) -> io::Result<()> {
    parts.into_iter().try_for_each(|part| {
        file.write_all(&(part.len() as u64).to_ne_bytes())?;
        file.write_all(part)
    })
}

/// Reads each part when it is asked for, without using the file's offset.
pub struct Parts<'a> {
    file: &'a File,
    position: u64,
}

impl<'a> Parts<'a> {
    pub fn of(file: &'a File) -> Self {
        Self { file, position: 0 }
    }

    pub fn read(&mut self) -> io::Result<Vec<u8>> {
        let length = u64::from_ne_bytes(self.take(8)?.as_chunks().0[0]);
        self.take(length)
    }

    pub fn read_sound(&mut self) -> io::Result<Vec<Sample>> {
        Ok(self
            .read()?
            .as_chunks()
            .0
            .as_chunks()
            .0
            .iter()
            .map(|sides| sides.map(f32::from_ne_bytes))
            .collect())
    }

    fn take(&mut self, length: u64) -> io::Result<Vec<u8>> {
        self.position += length;
        read_at(self.file, self.position - length, length)
    }
}

pub fn of_sound(sound: &[Sample]) -> Vec<u8> {
    sound.as_flattened().iter().flat_map(|value| value.to_ne_bytes()).collect()
}
