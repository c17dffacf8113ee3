//! Which clip may be a photo's motion, where no identifier says so.

use jiff::SignedDuration;

use super::Facts;
use crate::capture::differs_by_a_zone;

/// Apple's clips last 3 s, and Android's up to about 5 s.
pub const LONGEST_MOTION_SECONDS: f64 = 6.0;
/// A photo has a wall clock and its clip has UTC, so on a journey they may be dated two zones apart.
pub const WIDEST_GAP: SignedDuration = SignedDuration::from_hours(26);
/// A clip is dated by its start or its end, and is saved a moment later.
const SLACK: SignedDuration = SignedDuration::from_secs(10);
/// What Pixel phones, Apple's library and iCloud's downloads add to the name of one half.
const MARKS: [&str; 3] = [".mp", "_3", "_hevc"];

/// Of a photo and a video, in either order.
pub(super) fn are_one_moment(one: &Facts, other: &Facts) -> bool {
    let may_be_half = |it: &Facts| !it.parted && it.info.duration <= Some(LONGEST_MOTION_SECONDS);
    let identifiers = one.info.pair_id.as_ref().zip(other.info.pair_id.as_ref());
    may_be_half(one)
        && may_be_half(other)
        && identifiers.is_none_or(|(a, b)| a == b)
        && (one.clock.zip(other.clock))
            .is_some_and(|(a, b)| differs_by_a_zone(a.duration_since(b), WIDEST_GAP, SLACK))
        && one.names.iter().any(|a| other.names.iter().any(|b| name_two_halves(a, b)))
}

/// Files that lay side by side differ in their extensions. Any other name, such as `upload`, is a program's default.
fn name_two_halves(one: &str, other: &str) -> bool {
    let (one, other) = (one.to_lowercase(), other.to_lowercase());
    let Some(((stem, extension), (other_stem, other_extension))) =
        one.rsplit_once('.').zip(other.rsplit_once('.'))
    else {
        return false;
    };
    let is_marked = |long: &str, short: &str| long.strip_prefix(short).is_some_and(|it| MARKS.contains(&it));
    extension != other_extension
        && (stem == other_stem || is_marked(stem, other_stem) || is_marked(other_stem, stem))
}
