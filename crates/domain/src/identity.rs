//! What is the same picture. A path alone is no evidence, and nor is a model's opinion. In doubt, both stay.

mod halves;
mod look;
mod presence;
#[cfg(test)]
mod tests;

use jiff::civil::DateTime;

pub use self::halves::{LONGEST_MOTION_SECONDS, WIDEST_GAP};
pub use self::look::{Look, Looks, Placement, compare};
pub use self::presence::{Presence, is_missing};
use crate::ids::sha256_hex;
use crate::media_info::MediaInfo;

/// Two files of one video state its length a few frames apart.
const SAME_LENGTH_SECONDS: f64 = 0.2;

/// What is known of one medium whose file could be read.
#[derive(Clone, Debug)]
pub struct Facts {
    pub info: MediaInfo,
    /// Of its uploads.
    pub sha256: Vec<String>,
    pub names: Vec<String>,
    /// Digests of its pixels. One in common is enough.
    pub pixels: Vec<String>,
    /// Its wall clock, once it is published with one.
    pub clock: Option<DateTime>,
    /// A user has parted it from a photo.
    pub parted: bool,
}

/// What is known of two media together.
#[derive(Clone, Copy, Debug)]
pub struct Evidence {
    /// The new one's file lies where the earlier one's did.
    pub same_path: bool,
    /// The earlier one's bytes are, or may still be, in another place.
    pub is_elsewhere: bool,
    pub looks: Looks,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Relation {
    /// One medium.
    SameBytes,
    /// Only the metadata changed. The earlier medium takes the new file, and keeps all that was said of it.
    SavedAgain,
    /// The picture changed, with the same effect.
    Edited,
    /// Perhaps the same picture, which is not enough to give one up. The new one is hidden if the earlier one is.
    Version,
    /// A photo and its motion, which are one medium.
    Halves,
    Different,
}

/// Halves that share an identifier never get here: that joins them before any model runs.
pub fn relation(earlier: &Facts, new: &Facts, evidence: Evidence) -> Relation {
    let share = |one: &[String], other: &[String]| one.iter().any(|digest| other.contains(digest));
    let Evidence { same_path, is_elsewhere, looks } = evidence;
    if earlier.info.kind != new.info.kind {
        let are_halves = looks >= Looks::Alike && halves::are_one_moment(earlier, new);
        return if are_halves { Relation::Halves } else { Relation::Different };
    } else if share(&earlier.sha256, &new.sha256) {
        return Relation::SameBytes;
    } else if !same_path {
        return Relation::Different;
    } else if share(&earlier.pixels, &new.pixels) {
        return Relation::SavedAgain;
    }
    let (is_edit, may_be_edit) = match (earlier.info.dates.shutter(), new.info.dates.shutter()) {
        (Some(before), Some(now)) if before == now => {
            // A video that is trimmed may open with another picture.
            (looks >= Looks::Alike, looks > Looks::Different || new.info.duration.is_some())
        }
        (Some(_), Some(_)) => (false, looks == Looks::NearCopy),
        (None, None) => (looks == Looks::NearCopy, looks > Looks::Faint),
        _ => (false, looks > Looks::Faint),
    };
    if is_edit && !is_elsewhere && !new.info.damaged && are_as_long(&earlier.info, &new.info) {
        Relation::Edited
    } else if may_be_edit {
        Relation::Version
    } else {
        Relation::Different
    }
}

/// A video that is cut short still states its whole length, but its last sample comes early.
fn are_as_long(one: &MediaInfo, other: &MediaInfo) -> bool {
    let ends = |info: &MediaInfo| [info.duration, info.frames.last().copied().flatten()];
    (ends(one).into_iter().zip(ends(other)))
        .all(|(a, b)| (a.unwrap_or(0.0) - b.unwrap_or(0.0)).abs() <= SAME_LENGTH_SECONDS)
}

/// A digest of a medium's pixels that needs no original. Media of release 0.2.0 and earlier have no other.
pub fn thumbnail_digest(jpeg: &[u8], info: &MediaInfo) -> String {
    let shape = serde_json::to_vec(&(info.size, info.duration, &info.frames)).expect("plain data serialises");
    sha256_hex([jpeg, &shape].concat())[..32].to_owned()
}
