//! Picking a period's items, one at a time: the best in the emptiest part of the period, and first
//! among those that show a child who is short of their share.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashSet};

use super::{Candidate, Family, Item, KeepsakeKind, Pool, Reason};
use crate::ids::{MediumId, PersonId};
use crate::period::Period;

/// What showing the child who appears least adds to a candidate's merit.
const CATCHING_UP_WORTH: f32 = 0.5;
/// What each item from the same day takes off it.
const SAME_DAY_COST: f32 = 0.3;

pub(super) struct Wanted<'a> {
    pub kind: KeepsakeKind,
    pub period: Period,
    /// Of a book, if it is among the items.
    pub cover: Option<MediumId>,
    pub count: usize,
    /// These stay, as far as they are still there and may be shown.
    pub kept: &'a [Item],
    /// Neither these nor their like are chosen.
    pub dropped: &'a [MediumId],
    /// These are not chosen, but their like may be.
    pub unreadable: &'a [MediumId],
}

struct Choice<'a> {
    wanted: &'a Wanted<'a>,
    family: &'a Family,
    /// Those that may still be picked, each with its part of the period and its merit.
    open: Vec<(&'a Candidate, usize, f32)>,
    picked: Vec<(&'a Candidate, Vec<Reason>)>,
    in_part: Vec<usize>,
    in_day: BTreeMap<i16, usize>,
    appearances: BTreeMap<PersonId, usize>,
}

/// Up to `wanted.count` items in the order of showing. The order of the candidates does not matter.
pub(super) fn choose(pool: &Pool, wanted: &Wanted) -> Vec<Item> {
    let usable = |candidate: &&Candidate| {
        (candidate.is_from(wanted.period) || wanted.is_users_own(candidate))
            && wanted.kind.takes(candidate.kind)
            && !wanted.unreadable.contains(&candidate.id)
    };
    let usable = Vec::from_iter(pool.showable().filter(usable));
    let mut choice = Choice::among(&usable, &pool.family, wanted);
    for dropped in pool.candidates.iter().filter(|candidate| wanted.dropped.contains(&candidate.id)) {
        choice.rule_out(dropped);
    }
    for item in wanted.kept {
        let kept = usable.iter().find(|candidate| candidate.id == item.medium_id);
        if let Some(kept) = kept.filter(|kept| kept.decided.kept_out.is_empty() || wanted.is_users_own(kept))
        {
            choice.take(kept, item.reasons.clone());
        }
    }
    while choice.picked.len() < wanted.count
        && let Some((next, reason)) = choice.next()
    {
        choice.take(next, [reason].into_iter().chain(next.virtues(&pool.family)).collect());
    }
    choice.into_items()
}

impl<'a> Choice<'a> {
    fn among(usable: &[&'a Candidate], family: &'a Family, wanted: &'a Wanted) -> Self {
        let eligible = usable.iter().filter(|candidate| candidate.is_eligible());
        let rated = |&candidate: &&'a Candidate| {
            (candidate, wanted.part_of(candidate), candidate.merit(wanted.kind, family))
        };
        let mut open = Vec::from_iter(eligible.map(rated));
        // A burst is one candidate: a favourite, else the shot that the user pinned or the ranking chose.
        open.sort_by(|(a, _, a_merit), (b, _, b_merit)| {
            ((b.favorite, b.best).cmp(&(a.favorite, a.best)).then(b_merit.total_cmp(a_merit)))
                .then(a.id.cmp(&b.id))
        });
        let mut bursts = HashSet::new();
        open.retain(|(candidate, ..)| candidate.burst.is_none_or(|burst| bursts.insert(burst)));
        let seen = |child: &&PersonId| usable.iter().any(|candidate| candidate.shows(**child));
        Self {
            wanted,
            family,
            open,
            picked: Vec::new(),
            in_part: vec![0; wanted.count.max(1)],
            in_day: BTreeMap::new(),
            appearances: family.children.iter().filter(seen).map(|&child| (child, 0)).collect(),
        }
    }

    fn next(&self) -> Option<(&'a Candidate, Reason)> {
        let can_appear =
            |child| self.open.iter().any(|(open, ..)| open.shows(child) && !open.is_poor(self.wanted.kind));
        let behind = (self.appearances.iter().filter(|(child, _)| can_appear(**child)))
            .min_by_key(|(_, appearances)| **appearances);
        // Half of the items are shared out equally, and the other half go where the period needs them.
        let share = self.wanted.count / (2 * self.appearances.len().max(1));
        let owed = behind.filter(|(_, appearances)| **appearances < share).map(|(child, _)| *child);
        let ranked =
            self.open.iter().filter(|(candidate, ..)| owed.is_none_or(|child| candidate.shows(child))).map(
                |&(candidate, part, merit)| {
                    let catches_up = behind.is_some_and(|(child, _)| candidate.shows(*child));
                    let same_day = self.in_day.get(&candidate.taken.day_of_year()).copied().unwrap_or(0);
                    let worth =
                        merit + CATCHING_UP_WORTH * f32::from(catches_up) - SAME_DAY_COST * same_day as f32;
                    ((!candidate.is_poor(self.wanted.kind), Reverse(self.in_part[part])), worth, candidate)
                },
            );
        let (.., best) = ranked.max_by(|a, b| a.0.cmp(&b.0).then(a.1.total_cmp(&b.1)))?;
        Some((best, if owed.is_some() { Reason::FairShare } else { Reason::Spread }))
    }

    fn take(&mut self, candidate: &'a Candidate, reasons: Vec<Reason>) {
        self.rule_out(candidate);
        self.in_part[self.wanted.part_of(candidate)] += 1;
        *self.in_day.entry(candidate.taken.day_of_year()).or_default() += 1;
        for (child, appearances) in &mut self.appearances {
            *appearances += usize::from(candidate.shows(*child));
        }
        self.picked.push((candidate, reasons));
    }

    fn rule_out(&mut self, like: &Candidate) {
        self.open.retain(|(candidate, ..)| !candidate.repeats(like));
    }

    fn into_items(mut self) -> Vec<Item> {
        self.picked.sort_by_key(|(candidate, _)| (candidate.taken, candidate.id));
        if self.wanted.kind == KeepsakeKind::Photobook {
            let merit = |index: &usize| self.picked[*index].0.merit(self.wanted.kind, self.family);
            let chosen = self.picked.iter().position(|(it, _)| Some(it.id) == self.wanted.cover);
            let best = || (0..self.picked.len()).max_by(|a, b| merit(a).total_cmp(&merit(b)));
            if let Some(cover) = chosen.or_else(best) {
                self.picked[..=cover].rotate_right(1);
            }
        }
        self.picked
            .into_iter()
            .map(|(candidate, reasons)| Item { medium_id: candidate.id, reasons })
            .collect()
    }
}

impl Wanted<'_> {
    /// The period has as many equal parts as items are wanted.
    pub(super) fn part_of(&self, candidate: &Candidate) -> usize {
        let since_start =
            |time: jiff::civil::DateTime| time.duration_since(self.period.first.into()).as_secs();
        let part = since_start(candidate.taken) * self.count as i64 / since_start(self.period.end.into());
        // What the user put in may be from before the period or after it.
        (part.max(0) as usize).min(self.count.saturating_sub(1))
    }

    fn is_users_own(&self, candidate: &Candidate) -> bool {
        self.kept.iter().any(|item| item.medium_id == candidate.id && item.reasons == [Reason::User])
    }
}
