//! Matches a new medium's faces against the exemplars of the people already known.

use super::choice::{Evidence, choose};
use super::likeness::{Era, Likeness};
use super::{Neighbour, Sighting, Thresholds, repeats};
use crate::ids::PersonId;

/// Who each face of one new medium is.
pub fn match_faces(faces: &[(Sighting, Vec<Neighbour>)], thresholds: Thresholds) -> Vec<Option<PersonId>> {
    let mut people = vec![None; faces.len()];
    for frame in repeats::pictures(&Vec::from_iter(faces.iter().map(|(sighting, _)| sighting)), thresholds) {
        let evidence: Vec<_> = frame.iter().map(|&face| evidence(&faces[face].0, &faces[face].1)).collect();
        for (&face, person) in frame.iter().zip(choose(&evidence, thresholds.first_match, thresholds)) {
            people[face] = person;
        }
    }
    people
}

fn evidence(sighting: &Sighting, neighbours: &[Neighbour]) -> Evidence<PersonId> {
    if let Some(person) = sighting.is {
        return Evidence::Told(person);
    } else if sighting.was_someone_else || !sighting.was.is_empty() {
        // The next regrouping knows whether it can return.
        return Evidence::Resembles(Vec::new());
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
