//! Which faces are one person.
//!
//! Clear faces found people by merging into clusters. Then every face, clear or not, chooses among
//! those people by the same rules that a new medium's faces follow.

mod appearances;
mod assignment;
mod choice;
mod claims;
mod cluster;
mod exemplars;
mod likeness;
mod matching;
mod merging;
mod naming;
mod repeats;
pub mod review;
mod roster;
mod search;
mod small_groups;
#[cfg(test)]
mod tests;
mod thresholds;

use std::collections::BTreeMap;

use jiff::civil::Date;

pub use self::appearances::appearances;
pub use self::matching::match_faces;
pub(crate) use self::repeats::SAME_PHOTO;
pub use self::thresholds::Thresholds;
use crate::findings::{Embedding, Face};
use crate::ids::{BurstId, MediumId, PersonId};

/// One face, with all that bears on who it is.
#[derive(Clone, Debug)]
pub struct Sighting {
    pub medium: MediumId,
    pub burst: Option<BurstId>,
    /// With `face.at`, which says whether two faces of a video share a frame.
    pub face: Face,
    pub embedding: Embedding,
    /// `None` where the capture time is a guess.
    pub taken: Option<Date>,
    /// Who the user said that this is.
    pub is: Option<PersonId>,
    /// Who the user said that this is not.
    pub is_not: Vec<PersonId>,
    /// Who it is taken for now. This decides which id a group keeps.
    pub current: Option<PersonId>,
    /// Whether the user has confirmed `current` as a person, who then keeps this face.
    pub confirmed: bool,
    /// The confirmed people whom it had to leave, for a birth date or while recognition was off.
    /// It returns to the first that it can be.
    pub was: Vec<PersonId>,
    /// Whether it belonged to someone whom the user has deleted. No guess gives it to another known person.
    pub was_someone_else: bool,
}

impl Sighting {
    /// Of which nobody has said anything yet.
    pub fn new(medium: MediumId, face: Face, embedding: Embedding, taken: Option<Date>) -> Self {
        Self {
            medium,
            burst: None,
            face,
            embedding,
            taken,
            is: None,
            is_not: Vec::new(),
            current: None,
            confirmed: false,
            was: Vec::new(),
            was_someone_else: false,
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Group {
    /// `None` for someone new.
    pub id: Option<PersonId>,
    /// Indexes into the sightings.
    pub members: Vec<usize>,
    /// The few members that new faces are matched against, the most typical first.
    pub exemplars: Vec<usize>,
}

/// An exemplar that is like a new face.
#[derive(Clone, Debug)]
pub struct Neighbour {
    pub person: PersonId,
    pub born: Option<Date>,
    pub similarity: f32,
    pub taken: Option<Date>,
}

/// How many of the nearest exemplars [`match_faces`] wants for each face.
pub const NEIGHBOURS: usize = 32;

/// In pixels. Below this the embedder sees a face enlarged about three times.
const LEAST_CLEAR_SIDE: f32 = 36.0;

/// These three pass 99% of the labelled portraits, old scanned prints among them.
const LEAST_CLEAR_SHARPNESS: f32 = 0.3;
const MOST_CLEAR_TURN: f32 = 0.55;
const LEAST_CLEAR_SCORE: f32 = 0.7;

/// Whether a face is large, sharp and frontal enough to found a person.
pub fn is_clear(face: &Face) -> bool {
    face.rect.long_side() >= LEAST_CLEAR_SIDE
        && face.sharpness >= LEAST_CLEAR_SHARPNESS
        && face.turn <= MOST_CLEAR_TURN
        && face.score >= LEAST_CLEAR_SCORE
}

/// Groups an album's faces again, except those that a confirmed person keeps. A face in no group is unassigned.
///
/// `is_not` and a birth date keep a face out of a person that has an `is` face. Any other group
/// has no id until it is complete, so there they can only deny it that id.
pub fn regroup(
    sightings: &[Sighting],
    births: &BTreeMap<PersonId, Date>,
    thresholds: Thresholds,
) -> Vec<Group> {
    let roster = roster::Roster::new(sightings, births, thresholds);
    let mut clusters = merging::found_people(&roster);
    claims::name_other_looks(&roster, &mut clusters);
    small_groups::join_large_ones(&roster, &mut clusters);
    let people = assignment::assign(&roster, &clusters);
    let ids = naming::stable_ids(&roster, &people);
    let exemplars = exemplars::choose(&roster, &people);
    let as_given = |faces: &[usize]| faces.iter().map(|&face| roster.faces[face].index).collect::<Vec<_>>();
    let groups = people.iter().zip(ids).zip(exemplars).map(|((members, id), exemplars)| {
        let mut members = as_given(members);
        members.sort_unstable();
        Group { id, members, exemplars: as_given(&exemplars) }
    });
    groups.collect()
}

impl Sighting {
    fn could_be(&self, person: PersonId, born: Option<Date>) -> bool {
        let too_early = self.taken.zip(born).is_some_and(|(taken, born)| taken < born);
        !too_early && !self.is_not.contains(&person)
    }

    /// The person that no regrouping may take it from. Only the user's own word outranks a confirmed person.
    fn owner(&self, births: &BTreeMap<PersonId, Date>) -> Option<PersonId> {
        let mut keepers = self.was.iter().copied().chain(self.current.filter(|_| self.confirmed));
        self.is.or_else(|| keepers.find(|person| self.could_be(*person, births.get(person).copied())))
    }

    /// Equal for faces of one photo, or of one frame of a video.
    fn frame(&self) -> (MediumId, Option<u64>) {
        (self.medium, self.face.at.map(f64::to_bits))
    }
}
