//! Which photos show one moment. A burst is a connected component of [`same_burst`], so it does
//! not depend on the order of arrival.

#[cfg(test)]
mod tests;

use jiff::SignedDuration;
use jiff::civil::DateTime;

use crate::analysis::{SCREENSHOT, is_paperwork};
use crate::findings::{Embedding, Face, LAYOUT_SIDE, centred, similarity};
use crate::people::{SAME_PHOTO, is_clear};

/// No two photos further apart than this are linked directly.
pub const LONGEST_GAP: SignedDuration = SignedDuration::from_secs(10);

/// Two shots of one place are alike in meaning, but only those of one moment are framed alike. In 10
/// generated bursts, each shot's layout had 0.79 or more with its nearest twin's, and no other's over 0.65.
const LEAST_LAYOUT_CORRELATION: f32 = 0.7;

/// Of 3,160 pairs of children's portraits, one was framed this alike.
const SAME_FRAMING: f32 = 0.97;

/// A shot is overexposed beside another if this much more of it is burnt out, and all but a few of its cells are this
/// many times brighter, or nearly white.
const MORE_CLIPPED: f32 = 0.1;
const BRIGHTER: f32 = 1.2;
const NEARLY_WHITE: f32 = 230.0;
const FEW_CELLS: usize = 6;
/// Such a shot keeps less of its layout or of its likeness: each pair is how much less the likeness may be, and the
/// least correlation. Of 110 generated ones, 109 then joined their burst, and under 1 in 1,000 joined another.
const OVEREXPOSED_LIMITS: [(f32, f32); 2] = [(0.0, 0.5), (0.15, 0.8)];

/// A face of this share of the largest one's size is what a photo is about.
const PROMINENT_FACE: f32 = 0.7;

/// An overexposed face is like nobody's, unless it fills this share of the picture's short side. Even then it keeps
/// only this share of the usual similarity.
const CLOSE_UP: f32 = 0.6;
const OVEREXPOSED_LIKENESS: f32 = 0.7;

#[derive(Clone, Debug, Default)]
pub struct Shot {
    /// The wall clock, which a change of the album's zone leaves alone.
    pub taken: DateTime,
    /// Whether the file names a camera.
    pub has_camera: bool,
    pub short_side: u32,
    pub likeness: Embedding,
    /// Empty where `likeness` ends with it.
    pub layout: Vec<u8>,
    pub clipped: f32,
    /// The `burst_similarity` of the pipeline that published it.
    pub threshold: f32,
    pub scenes: Vec<String>,
    /// The embeddings are empty while recognition is off.
    pub faces: Vec<(Face, Embedding)>,
    /// The similarity from which those are one person.
    pub same_person: f32,
}

impl Shot {
    pub fn is_near(&self, other: &Self) -> bool {
        self.taken.duration_since(other.taken).abs() <= LONGEST_GAP
    }

    /// All pages look alike, to a model and in a coarse grid. A dark photo of people can pass for a screenshot.
    fn is_a_page(&self) -> bool {
        self.scenes.iter().any(|scene| is_paperwork(scene) && (scene != SCREENSHOT || self.faces.is_empty()))
    }

    fn is_framed_like(&self, other: &Self, least_correlation: f32) -> bool {
        let [own, its] = [self, other].map(|Self { layout, likeness, .. }| match layout.is_empty() {
            true => centred(&likeness[likeness.len().saturating_sub(LAYOUT_SIDE * LAYOUT_SIDE)..]),
            false => centred(layout),
        });
        own == its || similarity(&own, &its) >= least_correlation
    }

    fn is_overexposed_beside(&self, other: &Self) -> bool {
        let cells = self.layout.iter().zip(&other.layout);
        let dim = cells.filter(|&(&own, &its)| f32::from(own) < NEARLY_WHITE.min(BRIGHTER * f32::from(its)));
        !self.layout.is_empty() && self.clipped >= other.clipped + MORE_CLIPPED && dim.count() <= FEW_CELLS
    }

    /// Whether it is about someone who is none of the other's faces.
    fn shows_a_stranger_to(&self, other: &Self, is_overexposed: bool) -> bool {
        let (least_share, kept) = if is_overexposed { (CLOSE_UP, OVEREXPOSED_LIKENESS) } else { (0.0, 1.0) };
        let largest = self.faces.iter().map(|(face, _)| face.rect.long_side()).fold(0.0, f32::max);
        let least_side = (PROMINENT_FACE * largest).max(least_share * self.short_side as f32);
        let is_prominent = |face: &Face| is_clear(face) && face.rect.long_side() >= least_side;
        let is_unknown =
            |own: &[f32]| other.faces.iter().all(|(_, its)| similarity(own, its) < kept * self.same_person);
        self.faces.iter().any(|(face, own)| is_prominent(face) && !own.is_empty() && is_unknown(own))
    }

    /// A scanner or an editor gives one time to many prints. It is a whole minute, or no camera vouches for it.
    fn shares_a_set_time_with(&self, other: &Self) -> bool {
        self.taken == other.taken && (self.taken.second() == 0 || !(self.has_camera && other.has_camera))
    }

    /// As a copy is, also a cropped one.
    fn is_nearly_the_same_as(&self, other: &Self) -> bool {
        let is_shared = |own: &[f32]| other.faces.iter().any(|(_, its)| similarity(own, its) >= SAME_PHOTO);
        // All portraits are alike to a model of scenes.
        let is_same_subject = match self.faces.is_empty() && other.faces.is_empty() {
            true => {
                similarity(&self.likeness, &other.likeness)
                    >= self.threshold.max(other.threshold).midpoint(1.0)
            }
            false => self.faces.iter().any(|(_, own)| is_shared(own)),
        };
        is_same_subject || self.is_framed_like(other, SAME_FRAMING)
    }
}

pub fn same_burst(a: &Shot, b: &Shot) -> bool {
    if !a.is_near(b)
        || a.is_a_page()
        || b.is_a_page()
        || (a.shares_a_set_time_with(b) && !a.is_nearly_the_same_as(b))
    {
        return false;
    }
    let lead = similarity(&a.likeness, &b.likeness) - a.threshold.max(b.threshold);
    let is_overexposed = a.is_overexposed_beside(b) || b.is_overexposed_beside(a);
    let is_alike = match is_overexposed {
        true => OVEREXPOSED_LIMITS.iter().any(|&(less, least)| lead >= -less && a.is_framed_like(b, least)),
        false => lead >= 0.0 && (a.layout.is_empty() || a.is_framed_like(b, LEAST_LAYOUT_CORRELATION)),
    };
    // Someone may step in or turn away. It takes a stranger on each side to make them photos of different people.
    is_alike && !(a.shows_a_stranger_to(b, is_overexposed) && b.shows_a_stranger_to(a, is_overexposed))
}

/// The connected components of `shots`, as indexes into it, lone shots included. Each is sorted,
/// and so are they.
pub fn group(shots: &[Shot]) -> Vec<Vec<usize>> {
    let mut by_time: Vec<usize> = (0..shots.len()).collect();
    by_time.sort_by_key(|&index| shots[index].taken);
    let mut placed = vec![false; shots.len()];
    let mut groups = Vec::new();
    for first in 0..shots.len() {
        if std::mem::replace(&mut placed[first], true) {
            continue;
        }
        let (mut members, mut unexplored) = (vec![first], vec![first]);
        while let Some(member) = unexplored.pop() {
            let gap = |other: &usize| shots[*other].taken.duration_since(shots[member].taken);
            let start = by_time.partition_point(|other| gap(other) < -LONGEST_GAP);
            for &other in by_time[start..].iter().take_while(|other| gap(other) <= LONGEST_GAP) {
                if !placed[other] && same_burst(&shots[member], &shots[other]) {
                    placed[other] = true;
                    members.push(other);
                    unexplored.push(other);
                }
            }
        }
        members.sort_unstable();
        groups.push(members);
    }
    groups
}
