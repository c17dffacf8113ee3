//! Matches a new medium's faces against the exemplars of the people already known.

use std::collections::BTreeMap;

use super::choice::{Evidence, choose};
use super::likeness::{Era, Likeness};
use super::{Neighbour, Sighting};
use crate::ids::PersonId;

/// Higher than a regrouping asks, because the nearest exemplars flatter. On the labelled sets, 0.5
/// takes more than twice as many unknown children for known ones, and finds no more of those.
const LEAST_LIKENESS: f32 = 0.55;

/// Who each face of one new medium is.
pub fn match_faces(faces: &[(Sighting, Vec<Neighbour>)]) -> Vec<Option<PersonId>> {
    let mut frames: BTreeMap<_, Vec<usize>> = BTreeMap::new();
    for (number, (sighting, _)) in faces.iter().enumerate() {
        frames.entry(sighting.frame()).or_default().push(number);
    }
    let mut people = vec![None; faces.len()];
    for frame in frames.values() {
        let evidence: Vec<_> = frame.iter().map(|&face| evidence(&faces[face].0, &faces[face].1)).collect();
        for (&face, person) in frame.iter().zip(choose(&evidence, LEAST_LIKENESS)) {
            people[face] = person;
        }
    }
    people
}

fn evidence(sighting: &Sighting, neighbours: &[Neighbour]) -> Evidence<PersonId> {
    if let Some(person) = sighting.is {
        return Evidence::Told(person);
    }
    let mut possible: Vec<_> = neighbours.iter().filter(|it| sighting.could_be(it.person, it.born)).collect();
    possible.sort_by(|a, b| {
        a.person.cmp(&b.person).then(b.similarity.total_cmp(&a.similarity)).then(a.taken.cmp(&b.taken))
    });
    let era = Era::of(sighting.taken);
    let people = possible.chunk_by(|a, b| a.person == b.person).map(|exemplars| {
        // Each counts half as much as the one before: no lucky exemplar decides alone, and a
        // person with many is not marked down for the least similar.
        let (mut likeness, mut weight) = (Likeness::default(), 1.0);
        for exemplar in exemplars {
            likeness.add(exemplar.similarity, weight, era.gap(Era::of(exemplar.taken)));
            weight /= 2.0;
        }
        (exemplars[0].person, likeness.mean())
    });
    Evidence::Resembles(people.collect())
}
