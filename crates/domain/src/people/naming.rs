//! Which id each group keeps.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};

use super::roster::Roster;
use crate::ids::PersonId;

/// The user's word comes first. The remaining ids go to the groups that they overlap most.
pub(super) fn stable_ids(roster: &Roster, people: &[Vec<usize>]) -> Vec<Option<PersonId>> {
    let sighting = |face: usize| roster.faces[face].sighting;
    let mut ids: Vec<_> =
        people.iter().map(|faces| faces.iter().find_map(|&face| roster.faces[face].owner)).collect();
    let mut used: HashSet<PersonId> = ids.iter().flatten().copied().collect();

    let mut overlaps = Vec::new();
    for (group, faces) in people.iter().enumerate() {
        let mut shared = HashMap::new();
        for &face in faces {
            if let Some(id) = sighting(face).current {
                shared.entry(id).or_insert((0_usize, face)).0 += 1;
            }
        }
        overlaps.extend(shared.into_iter().map(|(id, (count, first_face))| (count, first_face, group, id)));
    }
    overlaps.sort_unstable_by_key(|&(count, first_face, ..)| (Reverse(count), first_face));

    for (.., group, id) in overlaps {
        let is_free = ids[group].is_none() && !used.contains(&id);
        if is_free && people[group].iter().all(|&face| roster.could_have_id(face, id)) {
            ids[group] = Some(id);
            used.insert(id);
        }
    }
    ids
}
