//! What two pipelines would put into movies and books.

use std::collections::{BTreeMap, HashMap};

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{Basis, Check, Pair, Rule, Share, Side, ranking};
use crate::ids::{AlbumId, KeepsakeId, MediumId};
use crate::keepsake::{Keepsake, KeepsakeKind, Pool};
use crate::period::{Period, Unit};

/// Each takes a read of its period's media.
const MOST_TRIED: usize = 5;

const ALLOWED: Rule = Rule {
    topic: "keepsakes",
    name: "allowed",
    meaning: "the share of media that have no label of keep_out",
    basis: Basis::Agreement,
    tolerance: 0.5,
};

/// How the items of a keepsake would differ, if it were chosen again.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct KeepsakeChange {
    pub album_id: AlbumId,
    pub kind: KeepsakeKind,
    #[schema(value_type = String, example = "2024-04")]
    pub period: Period,
    /// Items that only the baseline gives.
    pub leaving: Vec<Named>,
    /// Items that only the candidate gives.
    pub coming: Vec<Named>,
    /// Videos that stay, and show another second.
    pub retimed: Vec<Named>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[schema(as = NamedMedium)]
pub struct Named {
    pub medium_id: MediumId,
    pub file: String,
}

/// Only where a pipeline keeps something out.
pub fn allowed(pairs: &[Pair]) -> Option<Check> {
    let is_allowed = |side: &Side| side.analysis.decided.as_ref().is_none_or(|it| it.kept_out.is_empty());
    let marks = Vec::from_iter(pairs.iter().map(|pair| pair.sides.each_ref().map(is_allowed)));
    let shares = marks.iter().map(|sides| sides.map(|is_allowed| Share::from_iter([is_allowed])));
    ALLOWED.of_shares(shares).filter(|_| marks.as_flattened().contains(&false))
}

/// The keepsakes with the most media that the pipelines judge differently. A medium that is in
/// the period of none of `existing` counts for a movie of its month.
pub fn most_affected(pairs: &[Pair], existing: &[Keepsake]) -> Vec<Keepsake> {
    let mut affected = BTreeMap::new();
    for pair in pairs.iter().filter(|pair| is_judged_differently(pair)) {
        let (album, day) = (pair.medium.album_id, pair.medium.day);
        let holds = |it: &&Keepsake| it.album_id == album && (it.period.first..it.period.end).contains(&day);
        let mut keepsakes = Vec::from_iter(existing.iter().filter(holds).cloned());
        if let Some(month) = Period::around(day, Unit::Month).filter(|_| keepsakes.is_empty()) {
            keepsakes.push(Keepsake::new(KeepsakeId::random(), album, KeepsakeKind::Movie, month));
        }
        for keepsake in keepsakes {
            let key =
                (album, keepsake.kind.to_string(), keepsake.period.to_string(), keepsake.search.clone());
            affected.entry(key).or_insert((0, keepsake)).0 += 1;
        }
    }
    let mut affected = Vec::from_iter(affected.into_values());
    affected.sort_by_key(|(count, _)| std::cmp::Reverse(*count));
    affected.into_iter().take(MOST_TRIED).map(|(_, keepsake)| keepsake).collect()
}

/// `None` if its items would be the same. Media that are in no pair count as they are published.
pub fn change_in(keepsake: &Keepsake, mut pool: Pool, pairs: &[Pair]) -> Option<KeepsakeChange> {
    let by_medium = HashMap::<_, _>::from_iter(pairs.iter().map(|pair| (pair.medium.medium_id, pair)));
    let [before, after] = [0, 1].map(|side| {
        let bursts = ranking::bursts(pairs);
        let best = HashMap::<_, _>::from_iter(
            bursts
                .iter()
                .map(|shots| (shots[0].medium.burst_id, ranking::best(shots, side).medium.medium_id)),
        );
        for candidate in &mut pool.candidates {
            if let Some(pair) = by_medium.get(&candidate.id) {
                candidate.judge_by(&pair.sides[side].analysis);
            }
            candidate.best = best.get(&candidate.burst).map_or(candidate.best, |best| *best == candidate.id);
        }
        Vec::from_iter(keepsake.would_choose(&pool).into_iter().map(|item| item.medium_id))
    });
    let named = |is_listed: &dyn Fn(bool, bool, MediumId) -> bool| {
        let listed = pool
            .candidates
            .iter()
            .filter(|it| is_listed(before.contains(&it.id), after.contains(&it.id), it.id));
        let mut listed = Vec::from_iter(listed);
        listed.sort_by_key(|it| (it.taken, it.id));
        Vec::from_iter(
            listed
                .iter()
                .map(|it| Named { medium_id: it.id, file: it.names.first().cloned().unwrap_or_default() }),
        )
    };
    let is_retimed = |pair: &&Pair| pair.sides[0].analysis.best_second != pair.sides[1].analysis.best_second;
    let (leaving, coming) = (named(&|was, is, _| was && !is), named(&|was, is, _| !was && is));
    let retimed = named(&|was, is, medium| was && is && by_medium.get(&medium).is_some_and(is_retimed));
    let &Keepsake { album_id, kind, period, .. } = keepsake;
    let has_changed = [&leaving, &coming, &retimed].iter().any(|media| !media.is_empty());
    has_changed.then_some(KeepsakeChange { album_id, kind, period, leaving, coming, retimed })
}

fn is_judged_differently(pair: &Pair) -> bool {
    let [before, after] = pair.sides.each_ref().map(|Side { analysis, .. }| {
        (&analysis.quality, analysis.best_second, analysis.scene_labels(), &analysis.decided)
    });
    before != after
}
