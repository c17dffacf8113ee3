//! Lets every face choose among the people that were founded, the founders too.

use std::collections::HashMap;

use super::choice::{Evidence, choose};
use super::cluster::{Cluster, targets};
use super::likeness::{MAY_JOIN, NEAR_TIE};
use super::roster::Roster;
use super::search::similar;

/// Each person's faces, in the roster's order.
pub(super) fn assign(roster: &Roster, clusters: &[Cluster]) -> Vec<Vec<usize>> {
    // A named person may have several clusters, and goes by the number of the first.
    let mut first_named = HashMap::new();
    let mut person_of = Vec::new();
    let mut home = vec![None; roster.faces.len()];
    for (number, cluster) in clusters.iter().enumerate() {
        person_of.push(cluster.name.map_or(number, |name| *first_named.entry(name).or_insert(number)));
        for &face in &cluster.members {
            home[face] = Some(number);
        }
    }

    let embeddings: Vec<_> = roster.faces.iter().map(|face| face.embedding()).collect();
    let hits = similar(&embeddings, &targets(clusters), MAY_JOIN - NEAR_TIE, 0);
    let evidence = |number: usize| {
        let face = &roster.faces[number];
        if let Some(name) = face.sighting.is {
            return Evidence::Told(first_named[&name]);
        }
        let others = hits[number].iter().map(|hit| hit.owner).filter(|&owner| Some(owner) != home[number]);
        let mut people: Vec<_> = others
            .chain(home[number])
            .filter(|&cluster| clusters[cluster].name.is_none_or(|name| roster.could_be(number, name)))
            .map(|cluster| {
                (person_of[cluster], face.likeness(&clusters[cluster].profile, Some(cluster) == home[number]))
            })
            .collect();
        people.sort_by(|a, b| a.0.cmp(&b.0).then(b.1.total_cmp(&a.1)));
        people.dedup_by_key(|&mut (person, _)| person);
        Evidence::Resembles(people)
    };

    let mut people = vec![Vec::new(); clusters.len()];
    for frame in &roster.frames {
        let faces: Vec<_> = frame.iter().map(|&face| evidence(face)).collect();
        for (&face, choice) in frame.iter().zip(choose(&faces, MAY_JOIN)) {
            if let Some(person) = choice {
                people[person].push(face);
            }
        }
    }
    let is_named = |faces: &[usize]| faces.iter().any(|&face| roster.faces[face].sighting.is.is_some());
    people.retain(|faces| is_named(faces) || roster.is_seen_twice(faces));
    people.iter_mut().for_each(|faces| faces.sort_unstable());
    people
}
