//! Reads FlatBuffers tables, in which TFLite files are written. Fields go by their place in the schema.

use super::Result;

#[derive(Clone, Copy)]
pub struct Table<'a> {
    file: &'a [u8],
    start: usize,
}

impl<'a> Table<'a> {
    pub fn root(file: &'a [u8]) -> Result<Self> {
        Self { file, start: 0 }.table_behind(0)
    }

    pub fn byte(&self, field: usize) -> Result<u8> {
        self.field(field)?.map_or(Ok(0), |at| self.read(at).map(u8::from_le_bytes))
    }

    pub fn int_or(&self, field: usize, default: i64) -> Result<i64> {
        self.field(field)?.map_or(Ok(default), |at| Ok(i32::from_le_bytes(self.read(at)?).into()))
    }

    pub fn table(&self, field: usize) -> Result<Self> {
        self.table_behind(self.field(field)?.ok_or("a table is missing")?)
    }

    pub fn bytes(&self, field: usize) -> Result<&'a [u8]> {
        let (start, count) = self.vector(field)?;
        self.slice(start, count)
    }

    pub fn ints(&self, field: usize) -> Result<Vec<i64>> {
        let (start, count) = self.vector(field)?;
        Ok(int32s(self.slice(start, 4 * count)?))
    }

    pub fn tables(&self, field: usize) -> Result<Vec<Self>> {
        let (start, count) = self.vector(field)?;
        (0..count).map(|index| self.table_behind(start + 4 * index)).collect()
    }

    /// Where the field is stored, unless it has its default value.
    fn field(&self, field: usize) -> Result<Option<usize>> {
        let back = i32::from_le_bytes(self.read(self.start)?);
        let layout = usize::try_from(self.start as i64 - i64::from(back))?;
        let short = |at| self.read(layout + at).map(|bytes| usize::from(u16::from_le_bytes(bytes)));
        let entry = 4 + 2 * field;
        let offset = if entry < short(0)? { short(entry)? } else { 0 };
        Ok((offset != 0).then_some(self.start + offset))
    }

    fn vector(&self, field: usize) -> Result<(usize, usize)> {
        let Some(at) = self.field(field)? else { return Ok((0, 0)) };
        let start = at + self.length(at)?;
        Ok((start + 4, self.length(start)?))
    }

    fn table_behind(&self, pointer: usize) -> Result<Self> {
        Ok(Self { file: self.file, start: pointer + self.length(pointer)? })
    }

    fn length(&self, at: usize) -> Result<usize> {
        Ok(u32::from_le_bytes(self.read(at)?) as usize)
    }

    fn read<const N: usize>(&self, at: usize) -> Result<[u8; N]> {
        Ok(self.slice(at, N)?.try_into()?)
    }

    fn slice(&self, start: usize, length: usize) -> Result<&'a [u8]> {
        Ok(self.file.get(start..start + length).ok_or("the file is cut short")?)
    }
}

pub fn int32s(bytes: &[u8]) -> Vec<i64> {
    bytes.as_chunks().0.iter().map(|&bytes| i32::from_le_bytes(bytes).into()).collect()
}
