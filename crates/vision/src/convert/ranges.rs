//! The default models that run in 8-bit integers on the CPU, and the range of each such value.
//!
//! BlazePose, and SFace's convolutions, lost too much accuracy in 8 bits. YuNet gained no speed.

use crate::files::{RESNET_DIGEST, SFACE_DIGEST};

/// A value's name in the converted graph, then its least and its greatest. Any beyond are clamped.
pub(crate) type Range = (&'static str, f32, f32);

/// Empty for any file but those that were measured.
pub(crate) fn of(sha256: &str) -> &'static [Range] {
    match sha256 {
        RESNET_DIGEST => RESNET,
        SFACE_DIGEST => SFACE,
        _ => &[],
    }
}

/// Each value was made an output of the float graph, which ran on 90 photos from WIDER FACE and
/// `samples/`. These are the extremes of 4,000 random elements from each run; the input's are those
/// of its encoding. The names count nodes, so a change to `resnet.rs` moves them.
#[rustfmt::skip]
const RESNET: &[Range] = &[
    ("input", -2.12, 2.64), ("value1", 0.0, 18.6), ("value4", 0.0, 6.3), ("value5", -26.9, 14.5),
    ("value7", 0.0, 17.5), ("value9", 0.0, 7.8), ("value10", -47.0, 25.0), ("value12", 0.0, 28.6),
    ("value14", 0.0, 12.5), ("value15", -35.3, 17.0), ("value16", -20.3, 12.6), ("value18", 0.0, 18.8),
    ("value20", 0.0, 13.5), ("value21", -34.5, 27.1), ("value23", 0.0, 36.0), ("value25", 0.0, 29.6),
    ("value26", -35.1, 44.7), ("value27", -16.1, 19.0), ("value29", 0.0, 53.2), ("value31", 0.0, 23.2),
    ("value32", -42.6, 34.9), ("value34", 0.0, 39.4), ("value36", 0.0, 12.7), ("value37", -26.9, 13.5),
    ("value38", -15.9, 13.3), ("value40", 0.0, 20.2), ("value42", 0.0, 13.3), ("value43", -27.5, 20.5),
    ("value45", 0.0, 21.5),
];

/// The input of the last layer, whose 26 MB of float weights take longer to read than to multiply.
/// The extremes of all its elements on 30 faces from FG-NET, rounded outward.
const SFACE: &[Range] = &[("flatten_254", -1.0, 1.0)];
