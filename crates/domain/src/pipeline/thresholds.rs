//! The similarity thresholds that were measured for the default models.

use crate::keepsake::Duplicates;
use crate::people::Thresholds;
use crate::search::SearchThresholds;

/// Set on the labelled adults and children.
pub const SFACE_THRESHOLDS: Thresholds = Thresholds {
    // Different children start to merge below 0.53, and one child falls apart by age above 0.55.
    same_person: 0.54,
    // At 0.46 the adults lose a point of recall.
    may_join: 0.42,
    // 0.5 takes more than twice as many unknown children for known ones, and finds no more of those.
    first_match: 0.55,
    // Keeps the children's precision and recall about equally far above their floors.
    near_tie: 0.06,
    // About one in a thousand pairs of different children is this alike.
    unmistakable: 0.6,
    near_copy: 0.7,
    // The others are about 0.22 alike for an adult, and 0.35 for a child, whose groups this leaves as they are.
    lowest_merge: 0.5,
    clear_of_others: 0.25,
};

/// In 72 generated bursts, a shifted and spoiled shot stayed above 0.65 to its nearest twin, and
/// 999 in 1,000 pairs of different bursts stayed under this.
pub const RESNET_BURST_SIMILARITY: f32 = 0.58;

pub const RESNET_DUPLICATES: Duplicates = Duplicates {
    // Of 30 photos, 19 in 20 smaller copies came above 0.93, and no two of 80 children's portraits above 0.86.
    same_picture: 0.88,
    // Of 40 photos, every copy at a quarter of the size came above 0.73, and no other photo above 0.58.
    rescaled: 0.67,
    // 19 in 20 pairs from one generated burst came above 0.70, and none from two bursts above 0.66.
    same_scene: 0.67,
};

/// In 10 generated bursts, each shot stayed above 0.82 to its nearest twin. The layout tells bursts apart.
pub const SIGLIP_BURST_SIMILARITY: f32 = 0.78;

/// Copies of 20 photos at a quarter of the size stayed above 0.92, and 19 in 20 pairs from one burst above
/// 0.8. As many pairs of children's portraits stayed under 0.86, and of other photos under 0.58.
pub const SIGLIP_DUPLICATES: Duplicates = Duplicates { same_picture: 0.93, rescaled: 0.87, same_scene: 0.75 };

/// Two versions of a picture may have other tokens merged. The least alike shots of a burst, and the least alike
/// copies at a quarter of the size, then came out about 0.03 lower.
pub const MERGED_BURST_SIMILARITY: f32 = 0.75;
pub const MERGED_DUPLICATES: Duplicates = Duplicates { rescaled: 0.84, ..SIGLIP_DUPLICATES };

/// Set on the labelled captions: nearly every photo is this like its own caption, and within this of the
/// best match, while words for something absent match hardly anything so well.
pub const SIGLIP_SEARCH: SearchThresholds =
    SearchThresholds { least_similarity: 0.075, furthest_behind: 0.045 };
