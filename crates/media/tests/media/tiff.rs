//! Writes the TIFF structures of EXIF blocks and RAW files, in big-endian order.

pub const MAKE: u16 = 0x10f;
pub const MODEL: u16 = 0x110;
pub const ORIENTATION: u16 = 0x112;
pub const EXIF: u16 = 0x8769;
pub const GPS: u16 = 0x8825;
pub const DATE_ORIGINAL: u16 = 0x9003;

pub enum Value {
    Text(&'static str),
    Short(u16),
    Longs(Vec<u32>),
    Fractions(Vec<[u32; 2]>),
    Bytes(Vec<u8>),
    /// The offset of these bytes.
    Pointer(Vec<u8>),
    Directory(Vec<(u16, Value)>),
}

pub fn tiff(entries: Vec<(u16, Value)>) -> Vec<u8> {
    let mut bytes = b"MM\0*\0\0\0\x08".to_vec();
    append_directory(&mut bytes, entries);
    bytes
}

pub fn append_directory(bytes: &mut Vec<u8>, entries: Vec<(u16, Value)>) {
    bytes.extend((entries.len() as u16).to_be_bytes());
    let table = bytes.len();
    bytes.resize(table + entries.len() * 12 + 4, 0);
    for (index, (tag, value)) in entries.into_iter().enumerate() {
        let here = (bytes.len() as u32).to_be_bytes().to_vec();
        let longs = |values: &[u32]| values.iter().flat_map(|value| value.to_be_bytes()).collect();
        let (kind, count, mut data): (u16, usize, Vec<u8>) = match value {
            Value::Text(text) => (2, text.len() + 1, [text.as_bytes(), &[0]].concat()),
            Value::Short(value) => (3, 1, value.to_be_bytes().to_vec()),
            Value::Longs(values) => (4, values.len(), longs(&values)),
            Value::Fractions(values) => (5, values.len(), longs(values.as_flattened())),
            Value::Bytes(data) => (7, data.len(), data),
            Value::Pointer(data) => {
                bytes.extend(data);
                (4, 1, here.clone())
            }
            Value::Directory(entries) => {
                append_directory(bytes, entries);
                (4, 1, here.clone())
            }
        };
        if data.len() > 4 {
            bytes.extend(std::mem::replace(&mut data, here));
        }
        let entry =
            [&tag.to_be_bytes()[..], &kind.to_be_bytes(), &(count as u32).to_be_bytes(), &data].concat();
        bytes[table + index * 12..][..entry.len()].copy_from_slice(&entry);
    }
}

pub fn oriented(orientation: u8) -> Vec<u8> {
    tiff(vec![(ORIENTATION, Value::Short(orientation.into()))])
}

/// Turned by a quarter, and taken on 2023-05-03 at 14:52:07.
pub fn turned_and_dated() -> Vec<(u16, Value)> {
    let exif = vec![(DATE_ORIGINAL, Value::Text("2023:05:03 14:52:07"))];
    vec![(ORIENTATION, Value::Short(6)), (EXIF, Value::Directory(exif))]
}
