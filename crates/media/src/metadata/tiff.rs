//! TIFF directories, as EXIF, maker notes and RAW files use them.
//!
//! Nothing is read until it is asked for, so a bad entry or pointer costs only itself.

use std::borrow::Cow;

const SUB_DIRECTORIES: u16 = 0x14a;
/// A RAW file has fewer than ten. This also ends pointer loops.
const MAX_DIRECTORIES: usize = 32;
const ENTRY_BYTES: usize = 12;

#[derive(Clone, Copy)]
pub struct Directory<'a> {
    /// What offsets count from.
    bytes: &'a [u8],
    big_endian: bool,
    start: usize,
}

impl<'a> Directory<'a> {
    /// The first one of a TIFF structure. RAW formats vary the magic number, so it is not checked.
    pub fn first(bytes: &'a [u8]) -> Option<Self> {
        let big_endian = match bytes.get(..2)? {
            b"MM" => true,
            b"II" => false,
            _ => return None,
        };
        let header = Self { bytes, big_endian, start: 0 };
        header.at(header.integer_at(4, 4)?)
    }

    pub fn new(bytes: &'a [u8], big_endian: bool, start: usize) -> Self {
        Self { bytes, big_endian, start }
    }

    /// The directory that `tag` points to.
    pub fn child(self, tag: u16) -> Option<Self> {
        self.at(self.integer(tag)?)
    }

    /// This one, those chained to it and those below them.
    pub fn family(self) -> Vec<Self> {
        let mut family = vec![self];
        let mut visited = 0;
        while let Some(&directory) = family.get(visited) {
            let relatives = directory.integers(SUB_DIRECTORIES).chain(directory.next_offset());
            let room = MAX_DIRECTORIES - family.len();
            family.extend(relatives.take(room).filter_map(|offset| self.at(offset)));
            visited += 1;
        }
        family
    }

    pub fn bytes(self, tag: u16) -> Option<&'a [u8]> {
        self.entry(tag).map(|(_, value)| value)
    }

    pub fn text(self, tag: u16) -> Option<Cow<'a, str>> {
        self.bytes(tag)?.split(|&byte| byte == 0).next().map(String::from_utf8_lossy)
    }

    pub fn integer(self, tag: u16) -> Option<u32> {
        self.integers(tag).next()
    }

    pub fn integers(self, tag: u16) -> impl Iterator<Item = u32> {
        self.numbers(tag).map(|number| number as u32)
    }

    /// Values of any numeric type. A fraction over zero is not finite.
    pub fn numbers(self, tag: u16) -> impl Iterator<Item = f64> {
        let (kind, value) = self.entry(tag).unwrap_or((1, &[]));
        value.chunks_exact(type_bytes(kind).unwrap_or(1)).map(move |item| {
            let bits = self.unsigned(item);
            let halves = || (self.unsigned(&item[..4]), self.unsigned(&item[4..]));
            match kind {
                5 => halves().0 as f64 / halves().1 as f64,
                8 => (bits as i16).into(),
                9 => (bits as i32).into(),
                10 => f64::from(halves().0 as i32) / f64::from(halves().1 as i32),
                11 => f32::from_bits(bits as u32).into(),
                12 => f64::from_bits(bits),
                _ => bits as f64,
            }
        })
    }

    /// The type and the value's bytes.
    fn entry(self, tag: u16) -> Option<(u32, &'a [u8])> {
        let count = self.integer_at(self.start, 2)? as usize;
        let mut entries = (0..count).map(|index| self.start + 2 + index * ENTRY_BYTES);
        let entry = entries.find(|&entry| self.integer_at(entry, 2) == Some(tag.into()))?;
        let kind = self.integer_at(entry + 2, 2)?;
        let length = type_bytes(kind)? * self.integer_at(entry + 4, 4)? as usize;
        let start = if length <= 4 { entry + 8 } else { self.integer_at(entry + 8, 4)? as usize };
        Some((kind, self.bytes.get(start..start + length)?))
    }

    fn next_offset(self) -> Option<u32> {
        self.integer_at(self.start + 2 + self.integer_at(self.start, 2)? as usize * ENTRY_BYTES, 4)
    }

    fn at(self, offset: u32) -> Option<Self> {
        (8..self.bytes.len()).contains(&(offset as usize)).then_some(Self { start: offset as usize, ..self })
    }

    fn integer_at(self, start: usize, length: usize) -> Option<u32> {
        self.bytes.get(start..start + length).map(|bytes| self.unsigned(bytes) as u32)
    }

    fn unsigned(self, bytes: &[u8]) -> u64 {
        let append = |number: u64, &byte: &u8| number << 8 | u64::from(byte);
        if self.big_endian { bytes.iter().fold(0, append) } else { bytes.iter().rfold(0, append) }
    }
}

fn type_bytes(kind: u32) -> Option<usize> {
    match kind {
        1 | 2 | 6 | 7 | 129 => Some(1),
        3 | 8 => Some(2),
        4 | 9 | 11 | 13 => Some(4),
        5 | 10 | 12 => Some(8),
        _ => None,
    }
}
