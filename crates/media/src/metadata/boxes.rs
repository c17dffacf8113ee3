//! The boxes of MP4, QuickTime, HEIF and CR3 files.

/// The longest header: a size, a type and a 64-bit size.
pub const MAX_HEADER_BYTES: u64 = 16;

pub struct Header {
    pub kind: [u8; 4],
    pub header_bytes: u64,
    /// With the header, and cut to what remains of the parent.
    pub total_bytes: u64,
}

impl Header {
    pub fn parse(bytes: &[u8], remaining: u64) -> Option<Self> {
        let (size, rest) = bytes.split_first_chunk()?;
        let (kind, rest) = rest.split_first_chunk()?;
        let (header_bytes, total_bytes) = match u32::from_be_bytes(*size) {
            0 => (8, remaining),
            1 => (16, u64::from_be_bytes(*rest.first_chunk()?)),
            size => (8, size.into()),
        };
        let total_bytes = total_bytes.min(remaining);
        (total_bytes >= header_bytes).then_some(Self { kind: *kind, header_bytes, total_bytes })
    }
}

/// The type and the content of each box in `bytes`.
pub fn children(mut bytes: &[u8]) -> impl Iterator<Item = ([u8; 4], &[u8])> {
    std::iter::from_fn(move || {
        let header = Header::parse(bytes, bytes.len() as u64)?;
        let (whole, rest) = bytes.split_at(header.total_bytes as usize);
        bytes = rest;
        Some((header.kind, &whole[header.header_bytes as usize..]))
    })
}

pub fn find<'a>(bytes: &'a [u8], kind: &[u8; 4]) -> Option<&'a [u8]> {
    children(bytes).find(|child| child.0 == *kind).map(|child| child.1)
}
