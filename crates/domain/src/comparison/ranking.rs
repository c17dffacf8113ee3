//! Whether two pipelines rank pictures alike.

use std::collections::BTreeMap;

use super::{Basis, BestShotChange, Check, Pair, Rule};

/// Each medium is held against so many others.
const RIVALS: usize = 50;

const QUALITY: Rule = Rule {
    topic: "quality",
    name: "order",
    meaning: "the share of two pictures that are ranked in the same order, where chance gives 0.5,",
    basis: Basis::Agreement,
    tolerance: 0.3,
};
/// Another rating is meant to change the order, so it only must not be the reverse.
const OTHER_RATING: Rule = Rule { tolerance: 0.5, ..QUALITY };
/// Users pin where the baseline was wrong.
const PINS: Rule = Rule {
    name: "pins",
    meaning: "the share of a burst's shots that rank below the one that a user pinned",
    basis: Basis::Truth,
    tolerance: 0.1,
    ..QUALITY
};

pub fn checks(pairs: &[Pair], has_other_rating: bool) -> Vec<Check> {
    let pins = bursts(pairs).into_iter().filter_map(|shots| {
        let pinned = quality(shots.iter().find(|shot| shot.medium.pinned)?);
        let others = || shots.iter().filter(|shot| !shot.medium.pinned);
        Some([0, 1].map(|side| others().map(|shot| quality(shot)[side] < pinned[side]).collect()))
    });
    let rule = if has_other_rating { OTHER_RATING } else { QUALITY };
    let checks = [order_by(rule, &Vec::from_iter(pairs.iter().map(quality))), PINS.of_shares(pins)];
    checks.into_iter().flatten().collect()
}

/// From each medium's score on both sides. A new tie counts half.
pub fn order(topic: &str, scores: &[[f64; 2]]) -> Option<Check> {
    order_by(Rule { topic, ..QUALITY }, scores)
}

fn order_by(rule: Rule, scores: &[[f64; 2]]) -> Option<Check> {
    let against_others = |(index, own): (usize, &[f64; 2])| {
        let rivals = scores.iter().cycle().skip(index + 1).take(RIVALS.min(scores.len() - 1));
        let agrees = |other: &[f64; 2]| match own[1] == other[1] {
            true => 0.5,
            false => f64::from((own[0] < other[0]) == (own[1] < other[1])),
        };
        rivals.filter(|other| other[0] != own[0]).map(agrees).collect()
    };
    rule.of_agreement(scores.iter().enumerate().map(against_others))
}

pub fn best_shots_changed(pairs: &[Pair]) -> Vec<BestShotChange> {
    let changes = bursts(pairs).into_iter().filter_map(|shots| {
        let [baseline, candidate] = [0, 1].map(|side| best(&shots, side).named());
        (baseline != candidate).then(|| BestShotChange {
            album_id: shots[0].medium.album_id,
            baseline,
            candidate,
        })
    });
    changes.collect()
}

/// Of one of [`bursts`].
pub(super) fn best<'a>(shots: &[&'a Pair], side: usize) -> &'a Pair {
    let rank = |a: &Pair, b: &Pair| {
        a.medium.pinned.cmp(&b.medium.pinned).then(quality(a)[side].total_cmp(&quality(b)[side]))
    };
    shots.iter().copied().max_by(|a, b| rank(a, b)).expect("a burst has shots")
}

pub fn quality(pair: &Pair) -> [f64; 2] {
    pair.sides.each_ref().map(|side| side.analysis.quality.score.into())
}

/// Those that have two shots or more among these.
pub fn bursts(pairs: &[Pair]) -> Vec<Vec<&Pair>> {
    let mut bursts = BTreeMap::<_, Vec<_>>::new();
    for (burst, pair) in pairs.iter().filter_map(|pair| Some((pair.medium.burst_id?, pair))) {
        bursts.entry(burst).or_default().push(pair);
    }
    bursts.into_values().filter(|shots| shots.len() > 1).collect()
}
