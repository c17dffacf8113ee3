//! Finds similar vectors without comparing all pairs: random planes halve the targets until few
//! are left, and a query meets only those on its own side of every plane.

use super::roster::hash;
use crate::findings::similarity;

/// Up to this many targets, the search is exact. A leaf of 128-d vectors fits a core's cache.
const LEAF: usize = 256;

/// Each is another chance for a pair that a plane parted, and costs as much as the first.
const TREES: usize = 4;

/// This many of the heaviest targets meet every query, so the family is never missed: six people
/// over twenty years.
const ALWAYS_MET: usize = 256;

/// Owners kept for each query.
const KEPT: usize = 8;

pub(super) struct Target<'a> {
    pub owner: usize,
    pub vector: &'a [f32],
    pub weight: f32,
}

#[derive(Clone, Copy)]
pub(super) struct Hit {
    pub owner: usize,
    pub similarity: f32,
}

/// For each query, the owners of targets at least this similar, best first. Another seed misses
/// other pairs.
pub(super) fn similar(queries: &[&[f32]], targets: &[Target], least: f32, seed: usize) -> Vec<Vec<Hit>> {
    let mut search = Search { queries, targets, least, hits: vec![Vec::new(); queries.len()] };
    let all_queries: Vec<usize> = (0..queries.len()).collect();
    let mut by_weight: Vec<usize> = (0..targets.len()).collect();
    by_weight.sort_by(|&a, &b| targets[b].weight.total_cmp(&targets[a].weight));
    let (heavy, light) =
        by_weight.split_at(ALWAYS_MET.min(targets.iter().filter(|it| it.weight > 1.0).count()));
    search.compare(&all_queries, heavy);
    let trees = if light.len() > LEAF { TREES } else { 1 };
    for tree in 0..trees {
        search.descend(&all_queries, light, hash((seed, tree)));
    }
    search.hits
}

struct Search<'a> {
    queries: &'a [&'a [f32]],
    targets: &'a [Target<'a>],
    least: f32,
    hits: Vec<Vec<Hit>>,
}

impl Search<'_> {
    fn descend(&mut self, queries: &[usize], targets: &[usize], seed: u64) {
        if targets.len() <= LEAF {
            return self.compare(queries, targets);
        }
        // The plane between two of the targets follows the directions in which faces really differ.
        let [a, b] = ["from", "to"].map(|end| {
            let pick = hash((seed, end)) % targets.len() as u64;
            self.targets[targets[pick as usize]].vector
        });
        let normal: Vec<f32> = a.iter().zip(b).map(|(a, b)| a - b).collect();
        let mut heights: Vec<_> = targets
            .iter()
            .map(|&target| (similarity(&normal, self.targets[target].vector), target))
            .collect();
        let middle = targets.len() / 2;
        let (_, &mut (median, _), _) = heights.select_nth_unstable_by(middle, |a, b| a.0.total_cmp(&b.0));
        let targets: Vec<usize> = heights.into_iter().map(|(_, target)| target).collect();
        let (below, above): (Vec<usize>, Vec<usize>) =
            queries.iter().partition(|&&query| similarity(&normal, self.queries[query]) < median);
        self.descend(&below, &targets[..middle], hash((seed, "below")));
        self.descend(&above, &targets[middle..], hash((seed, "above")));
    }

    fn compare(&mut self, queries: &[usize], targets: &[usize]) {
        let targets: Vec<&Target> = targets.iter().map(|&target| &self.targets[target]).collect();
        for &query in queries {
            for target in &targets {
                let similarity = similarity(self.queries[query], target.vector);
                if similarity >= self.least {
                    keep(&mut self.hits[query], Hit { owner: target.owner, similarity });
                }
            }
        }
    }
}

fn keep(hits: &mut Vec<Hit>, hit: Hit) {
    if hits.get(KEPT - 1).is_some_and(|last| last.similarity >= hit.similarity) {
        return;
    }
    let (better, _) = hits.split_at(hits.partition_point(|kept| kept.similarity >= hit.similarity));
    if better.iter().all(|kept| kept.owner != hit.owner) {
        let place = better.len();
        hits.retain(|kept| kept.owner != hit.owner);
        hits.truncate(KEPT - 1);
        hits.insert(place, hit);
    }
}
