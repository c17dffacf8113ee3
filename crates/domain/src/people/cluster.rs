//! Faces taken for one person so far, and what forbids two such sets to merge.

use std::collections::BTreeMap;

use super::likeness::Profile;
use super::roster::Roster;
use super::search::Target;
use crate::ids::PersonId;

/// A cluster outweighs another from this weight, and this many times the other's. On halves of two family
/// albums, ten times left a child in pieces.
const LEAST_LARGE: f32 = 20.0;
const TIMES_LARGER: f32 = 5.0;

/// The second faces of a few mirrors or photo pairs make a cluster that has no other photo. It is judged as one of this
/// weight, which allows three.
const LENIENT_WEIGHT: f32 = 10.0;

#[derive(Default)]
pub(super) struct Cluster {
    /// Who the user said that it is.
    pub name: Option<PersonId>,
    pub members: Vec<usize>,
    pub profile: Profile,
    pub weight: f32,
    /// The members' weight in each frame.
    frames: BTreeMap<usize, f32>,
}

impl Cluster {
    pub fn new(roster: &Roster, name: Option<PersonId>, members: Vec<usize>) -> Self {
        let faces = || members.iter().map(|&face| &roster.faces[face]);
        let weight = faces().map(|face| face.weight).sum();
        let frames = faces().map(|face| (face.frame, face.weight)).collect();
        Self { name, profile: roster.profile(&members), members, weight, frames }
    }

    pub fn absorb(&mut self, other: Self) {
        self.name = self.name.or(other.name);
        self.members.extend(other.members);
        self.weight += other.weight;
        self.frames.extend(other.frames);
        for look in other.profile.looks {
            self.profile.add(look.era, &look.mean, look.weight);
        }
    }

    pub fn outweighs(&self, other: &Self) -> bool {
        self.weight >= LEAST_LARGE.max(TIMES_LARGER * other.weight)
    }

    /// One odd photo must not cut a person in two, so a few objections are overruled here. The
    /// faces that raised them are turned away later, when each is assigned.
    pub fn may_merge(&self, other: &Self, likeness: f32, roster: &Roster) -> bool {
        let name_fits = match (self.name, other.name) {
            (Some(ours), Some(theirs)) => ours == theirs,
            (Some(name), None) => other.could_be(name, roster),
            (None, Some(name)) => self.could_be(name, roster),
            (None, None) => true,
        };
        name_fits && !self.is_seen_beside(other, likeness >= roster.thresholds.unmistakable)
    }

    fn could_be(&self, person: PersonId, roster: &Roster) -> bool {
        let ruled_out = self.members.iter().filter(|&&face| !roster.could_be(face, person));
        are_few(ruled_out.map(|&face| roster.faces[face].weight).sum(), self.weight)
    }

    fn is_seen_beside(&self, other: &Self, is_unmistakable: bool) -> bool {
        let (fewer, more) =
            if self.frames.len() < other.frames.len() { (self, other) } else { (other, self) };
        let shared =
            fewer.frames.iter().filter_map(|(frame, weight)| Some(weight.max(*more.frames.get(frame)?)));
        let shared: f32 = shared.sum();
        // A mirror or a pair of photos shows one person twice. Twins share photos far more often.
        let among =
            self.weight.min(other.weight).max(LENIENT_WEIGHT).min(self.weight + other.weight - shared);
        let is_reflection = is_unmistakable && are_few(shared, among);
        shared > 0.0 && !is_reflection
    }
}

/// Each look of each cluster, owned by the cluster's index.
pub(super) fn targets(clusters: &[Cluster]) -> Vec<Target<'_>> {
    let looks = clusters.iter().enumerate().flat_map(|(owner, cluster)| {
        cluster.profile.looks.iter().map(move |look| Target {
            owner,
            vector: &look.mean,
            weight: look.weight,
        })
    });
    looks.collect()
}

/// Up to about the square root: one in two, but only a hundred in ten thousand.
fn are_few(objections: f32, among: f32) -> bool {
    objections == 0.0 || objections * objections + 1.0 <= among
}
