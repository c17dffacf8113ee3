//! Which photos show one moment. A burst is a connected component of [`same_moment`], so it does
//! not depend on the order of arrival.

use jiff::SignedDuration;
use jiff::civil::DateTime;

use crate::findings::Embedding;

/// No two photos further apart than this are linked directly.
pub const LONGEST_GAP: SignedDuration = SignedDuration::from_secs(10);

#[derive(Clone, Debug)]
pub struct Shot {
    /// The wall clock, which a change of the album's zone leaves alone.
    pub taken: DateTime,
    pub likeness: Embedding,
}

pub fn same_moment(_a: &Shot, _b: &Shot) -> bool {
    false
}

/// The connected components of `shots`, as indexes into it, lone shots included.
pub fn group(shots: &[Shot]) -> Vec<Vec<usize>> {
    (0..shots.len()).map(|index| vec![index]).collect()
}
