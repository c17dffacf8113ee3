//! A hat, sleep or tears make a child's faces more like each other than like the rest, so each starts a small cluster.
//! Left alone, those would be people of their own, and tie for the child's other faces.

use std::mem;

use super::Thresholds;
use super::cluster::{Cluster, targets};
use super::roster::Roster;
use super::search::similar;

/// An unnamed cluster joins a far larger one that it is plainly most like, unless they are seen together.
pub(super) fn join_large_ones(roster: &Roster, clusters: &mut Vec<Cluster>) {
    let Thresholds { may_join, lowest_merge, near_tie, .. } = roster.thresholds;
    // For SFace it is 0.46. In two family albums, a child's own groups had 0.48 or more, and another toddler 0.44.
    let least = may_join.midpoint(lowest_merge);
    let looks = targets(clusters);
    let vectors: Vec<_> = looks.iter().map(|look| look.vector).collect();
    let mut near = vec![Vec::new(); clusters.len()];
    for (look, hits) in looks.iter().zip(similar(&vectors, &looks, may_join - near_tie, 0)) {
        near[look.owner].extend(hits.iter().map(|hit| hit.owner));
    }
    let mut joins = Vec::new();
    for (small, mut near) in near.into_iter().enumerate().filter(|&(small, _)| clusters[small].name.is_none())
    {
        let own = &clusters[small];
        near.sort_unstable();
        near.dedup();
        let is_large = |other: usize| clusters[other].outweighs(own);
        // Whoever the user has named is a rival too, however seldom they are seen.
        near.retain(|&other| is_large(other) || clusters[other].name.is_some());
        let mut rivals =
            Vec::from_iter(near.iter().map(|&other| (own.profile.likeness(&clusters[other].profile), other)));
        rivals.sort_by(|a, b| b.0.total_cmp(&a.0));
        let Some(&(likeness, large)) = rivals.first() else { continue };
        let name = clusters[large].name;
        let runner_up =
            rivals[1..].iter().find(|&&(_, other)| name.is_none() || clusters[other].name != name);
        // Shots of one moment say no more than one face does, and join as easily.
        let least = if is_one_moment(roster, own) { may_join } else { least };
        if is_large(large)
            && likeness >= least
            && runner_up.is_none_or(|rival| likeness - rival.0 >= near_tie)
        {
            joins.push((likeness, small, large));
        }
    }
    joins.sort_by(|a, b| b.0.total_cmp(&a.0));
    for (likeness, small, large) in joins {
        // The large one may itself have joined a larger one.
        if !clusters[large].members.is_empty()
            && clusters[large].may_merge(&clusters[small], likeness, roster)
        {
            let joining = mem::take(&mut clusters[small]);
            clusters[large].absorb(joining);
        }
    }
    clusters.retain(|cluster| !cluster.members.is_empty());
}

/// Whether its faces are plainly near copies, like a burst whose photos have no times.
fn is_one_moment(roster: &Roster, cluster: &Cluster) -> bool {
    let same_moment = roster.thresholds.near_copy + roster.thresholds.near_tie;
    let likeness = |&face: &usize| roster.faces[face].likeness(&cluster.profile, true);
    cluster.members.iter().map(likeness).all(|likeness| likeness >= same_moment)
}
