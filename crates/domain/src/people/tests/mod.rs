//! Made-up faces. Each is a direction on a circle, for who it looks like, plus noise.

mod exemplars;
mod matching;
mod properties;
mod regrouping;
mod review;

use std::collections::BTreeMap;

use jiff::civil::{Date, date};
use uuid::Uuid;

use super::roster::hash;
use super::{Sighting, regroup};
use crate::findings::Face;
use crate::geometry::Rect;
use crate::ids::{MediumId, PersonId};
use crate::pipeline::thresholds::SFACE_THRESHOLDS as THRESHOLDS;

const NOISE_DIMENSIONS: usize = 62;

const ANN: PersonId = PersonId(Uuid::from_u128(1));
const BEN: PersonId = PersonId(Uuid::from_u128(2));

/// Two faces are about 0.9 times the cosine of the angle between them alike: one person within
/// 50°, and unrelated from 90°.
fn face(medium: u32, degrees: i32) -> Sighting {
    let (sin, cos) = (degrees as f32).to_radians().sin_cos();
    let noise = (0.1 / NOISE_DIMENSIONS as f32).sqrt();
    let noise = (0..NOISE_DIMENSIONS)
        .map(|axis| if hash((medium, degrees, axis)).is_multiple_of(2) { noise } else { -noise });
    Sighting {
        burst: None,
        medium: MediumId(Uuid::from_u128(medium.into())),
        face: Face {
            rect: Rect([0.0, 0.0, 100.0, 100.0]),
            score: 0.9,
            eyes_open: 1.0,
            smile: 0.0,
            sharpness: 0.5,
            turn: 0.1,
            roll: None,
            at: None,
        },
        embedding: [cos, sin].map(|value| value * 0.9_f32.sqrt()).into_iter().chain(noise).collect(),
        taken: None,
        is: None,
        is_not: Vec::new(),
        current: None,
        confirmed: false,
        was: Vec::new(),
        was_someone_else: false,
    }
}

fn faces(media: std::ops::Range<u32>, degrees: i32) -> impl Iterator<Item = Sighting> + Clone {
    media.map(move |medium| face(medium, degrees))
}

fn spring(year: i16) -> Date {
    date(year, 4, 1)
}

impl Sighting {
    fn blurred(mut self) -> Self {
        self.face.sharpness = 0.1;
        self
    }

    fn at(mut self, second: u32) -> Self {
        self.face.at = Some(second.into());
        self
    }

    fn in_year(self, year: i16) -> Self {
        Self { taken: Some(spring(year)), ..self }
    }

    fn named(self, person: PersonId) -> Self {
        Self { is: Some(person), ..self }
    }

    fn not(self, person: PersonId) -> Self {
        Self { is_not: vec![person], ..self }
    }

    fn kept_by(self, person: PersonId) -> Self {
        Self { confirmed: true, ..self.now(person) }
    }

    fn now(self, person: PersonId) -> Self {
        Self { current: Some(person), ..self }
    }
}

/// Ben was born in 2020.
fn births() -> BTreeMap<PersonId, Date> {
    BTreeMap::from([(BEN, spring(2020))])
}

/// A letter for each face: `A` and `B` for Ann and Ben, `x`, `y` and `z` for new people in order
/// of appearance, and `.` for no one.
fn outcome(sightings: &[Sighting]) -> String {
    let mut groups = regroup(sightings, &births(), THRESHOLDS);
    groups.sort_by_key(|group| group.members[0]);
    let (mut letters, mut new) = (vec!['.'; sightings.len()], 'x'..);
    for group in groups {
        let letter = group.id.map_or_else(|| new.next().unwrap(), initial);
        group.members.iter().for_each(|&member| letters[member] = letter);
    }
    letters.into_iter().collect()
}

fn initial(person: PersonId) -> char {
    match person {
        ANN => 'A',
        BEN => 'B',
        _ => '?',
    }
}
