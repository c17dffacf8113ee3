//! Which faces are one person.

use std::collections::BTreeMap;

use jiff::civil::Date;

use crate::findings::{Embedding, Face};
use crate::ids::{MediumId, PersonId};

/// One face, with all that bears on who it is.
#[derive(Clone, Debug)]
pub struct Sighting {
    pub medium: MediumId,
    /// With `face.at`, which says whether two faces of a video share a frame.
    pub face: Face,
    pub embedding: Embedding,
    /// `None` where the capture time is a guess.
    pub taken: Option<Date>,
    /// Who the user said that this is.
    pub is: Option<PersonId>,
    /// Who the user said that this is not.
    pub is_not: Vec<PersonId>,
    /// Who it is taken for now. This decides which id a group keeps, never who is in it.
    pub current: Option<PersonId>,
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

/// Whether a face is large, sharp and frontal enough to found a person.
pub fn is_clear(_face: &Face) -> bool {
    true
}

/// Groups all of an album's faces afresh.
pub fn regroup(_sightings: &[Sighting], _births: &BTreeMap<PersonId, Date>) -> Vec<Group> {
    Vec::new()
}

/// Who each face of one new medium is.
pub fn match_faces(faces: &[(Sighting, Vec<Neighbour>)]) -> Vec<Option<PersonId>> {
    faces.iter().map(|(sighting, _)| sighting.is).collect()
}
