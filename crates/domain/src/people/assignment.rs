//! Lets every face choose among the people that were founded, the founders too.

use std::collections::HashMap;

use super::Thresholds;
use super::choice::{Evidence, choose};
use super::cluster::{Cluster, targets};
use super::roster::Roster;
use super::search::similar;

/// Each person's faces, in the roster's order.
pub(super) fn assign(roster: &Roster, clusters: &[Cluster]) -> Vec<Vec<usize>> {
    let Thresholds { may_join, near_tie, .. } = roster.thresholds;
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
    let hits = similar(&embeddings, &targets(clusters), may_join - near_tie, 0);
    let evidence = |number: usize| {
        let face = &roster.faces[number];
        if let Some(name) = face.owner {
            return Evidence::Told(first_named[&name]);
        }
        let likeness =
            |cluster: usize| face.likeness(&clusters[cluster].profile, Some(cluster) == home[number]);
        let is_possible =
            |&cluster: &usize| clusters[cluster].name.is_none_or(|name| roster.could_be(number, name));
        let others = hits[number].iter().map(|hit| hit.owner).filter(|&owner| Some(owner) != home[number]);
        let possible = home[number].into_iter().chain(others).filter(is_possible);
        let possible = Vec::from_iter(possible.map(|cluster| (cluster, likeness(cluster))));
        let at_home = possible.iter().find(|(cluster, _)| Some(*cluster) == home[number]);
        let first_choice = at_home.or_else(|| possible.iter().max_by(|a, b| a.1.total_cmp(&b.1)));
        // Shots in sunglasses may stay a cluster of their own, and would tie with many of that person's other faces.
        // So a small unnamed cluster must plainly beat a large one.
        let is_rival = |&&(cluster, likeness): &&(usize, f32)| {
            first_choice.is_none_or(|&(first, its_likeness)| {
                let is_minor =
                    clusters[cluster].name.is_none() && clusters[first].outweighs(&clusters[cluster]);
                !is_minor || likeness - its_likeness >= near_tie
            })
        };
        let rivals = possible.iter().filter(is_rival);
        let mut people = Vec::from_iter(rivals.map(|&(cluster, likeness)| (person_of[cluster], likeness)));
        people.sort_by(|a, b| a.0.cmp(&b.0).then(b.1.total_cmp(&a.1)));
        people.dedup_by_key(|&mut (person, _)| person);
        Evidence::Resembles(people)
    };

    let mut people = vec![Vec::new(); clusters.len()];
    for frame in &roster.frames {
        let faces: Vec<_> = frame.iter().map(|&face| evidence(face)).collect();
        for (&face, choice) in frame.iter().zip(choose(&faces, may_join, roster.thresholds)) {
            if let Some(person) = choice {
                people[person].push(face);
            }
        }
    }
    let is_named = |faces: &[usize]| faces.iter().any(|&face| roster.faces[face].owner.is_some());
    people.retain(|faces| is_named(faces) || roster.is_seen_twice(faces));
    people.iter_mut().for_each(|faces| faces.sort_unstable());
    people
}
