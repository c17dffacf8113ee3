//! Picking a period's items, one at a time. Special days come first. Then comes the best in the emptiest part of the
//! period, and first among those that show a child who is short of their share.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashSet};

use jiff::civil::Date;

use super::special_days::{self, shows_an_event};
use super::{BOOK_PHOTOS, Candidate, Family, Item, KeepsakeKind, Pool, Reason, pages};
use crate::ids::{MediumId, PersonId};
use crate::period::Period;

/// What showing the child who appears least adds to a candidate's merit.
const CATCHING_UP_WORTH: f32 = 0.5;
/// What each item from the same day takes off it.
const SAME_DAY_COST: f32 = 0.3;
/// Special days get one in this many items at most.
const SPECIAL_EVERY: usize = 3;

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
    in_day: BTreeMap<Date, usize>,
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
    choice.shed_excess();
    let leading = wanted.count.min(wanted.parts());
    let special = special_days::among(
        usable.iter().copied().filter(|it| it.is_from(wanted.period) && it.is_eligible()),
        &pool.family,
    );
    for day in special.into_iter().take(leading / SPECIAL_EVERY) {
        if choice.picked.len() < leading
            && let Some(best) = choice.best_of(day)
        {
            choice.pick(best, Reason::SpecialDay);
        }
    }
    while choice.picked.len() < leading
        && let Some((next, reason)) = choice.next()
    {
        choice.pick(next, reason);
    }
    choice.close_up_small_photos();
    choice.fill_pages();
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
            in_part: vec![0; wanted.parts()],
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
        let share = self.wanted.parts() / (2 * self.appearances.len().max(1));
        let owed = behind.filter(|(_, appearances)| **appearances < share).map(|(child, _)| *child);
        let ranked =
            self.open.iter().filter(|(candidate, ..)| owed.is_none_or(|child| candidate.shows(child))).map(
                |&(candidate, part, merit)| {
                    let catches_up = behind.is_some_and(|(child, _)| candidate.shows(*child));
                    let same_day = self.in_day.get(&candidate.taken.date()).copied().unwrap_or(0);
                    let worth =
                        merit + CATCHING_UP_WORTH * f32::from(catches_up) - SAME_DAY_COST * same_day as f32;
                    let is_good =
                        (!candidate.shows_only_strangers(self.family), !candidate.is_poor(self.wanted.kind));
                    ((is_good, Reverse(self.in_part[part])), worth, candidate)
                },
            );
        let (.., best) = ranked.max_by(|a, b| a.0.cmp(&b.0).then(a.1.total_cmp(&b.1)))?;
        Some((best, if owed.is_some() { Reason::FairShare } else { Reason::Spread }))
    }

    fn take(&mut self, candidate: &'a Candidate, reasons: Vec<Reason>) {
        self.rule_out(candidate);
        self.in_part[self.wanted.part_of(candidate)] += 1;
        *self.in_day.entry(candidate.taken.date()).or_default() += 1;
        for (child, appearances) in &mut self.appearances {
            *appearances += usize::from(candidate.shows(*child));
        }
        self.picked.push((candidate, reasons));
    }

    fn rule_out(&mut self, like: &Candidate) {
        self.open.retain(|(candidate, ..)| !candidate.repeats(like));
    }

    fn pick(&mut self, candidate: &'a Candidate, reason: Reason) {
        self.take(candidate, [reason].into_iter().chain(candidate.virtues(self.family)).collect());
    }

    /// `None` if the day has an item already. It may be small, since that is better than none.
    fn best_of(&self, day: Date) -> Option<&'a Candidate> {
        let of_the_day = self.open.iter().filter(|(it, ..)| it.taken.date() == day && !it.is_spoilt());
        let fitting =
            of_the_day.filter(|(it, ..)| shows_an_event(it) || !it.shows_only_strangers(self.family));
        let rank = |it: &Candidate| {
            (
                !it.shows_only_strangers(self.family),
                it.favorite,
                shows_an_event(it),
                !it.is_poor(self.wanted.kind),
            )
        };
        let best = fitting.max_by(|a, b| rank(a.0).cmp(&rank(b.0)).then(a.2.total_cmp(&b.2)));
        best.map(|(candidate, ..)| *candidate).filter(|_| !self.in_day.contains_key(&day))
    }

    /// After items have returned, or a new one has parted two that shared a page. The weakest of the fullest part goes.
    fn shed_excess(&mut self) {
        while self.picked.len() > self.wanted.count || self.in_order(None).is_none() {
            let may_go =
                self.picked.iter().enumerate().filter(|(_, (it, _))| Some(it.id) != self.wanted.cover);
            let rank = |(it, reasons): &(&Candidate, Vec<Reason>)| {
                let is_needed = [Reason::User, Reason::SpecialDay].map(|reason| reasons.contains(&reason));
                ((is_needed, Reverse(self.in_part[self.wanted.part_of(it)])), self.merit(it))
            };
            let ranked = may_go.map(|(index, picked)| (rank(picked), index));
            let Some((_, weakest)) = ranked.min_by(|(a, _), (b, _)| a.0.cmp(&b.0).then(a.1.total_cmp(&b.1)))
            else {
                return;
            };
            let (gone, _) = self.picked.remove(weakest);
            self.in_part[self.wanted.part_of(gone)] -= 1;
        }
    }

    /// Adds large photos to a book for as long as each makes small ones move together, to free a page for it.
    fn close_up_small_photos(&mut self) {
        let small: Vec<_>;
        (small, self.open) = self.open.iter().partition(|(it, ..)| it.is_small());
        while self.picked.len() < self.wanted.count
            && let Some((next, reason)) = self.next()
            && !next.is_spoilt()
            && !next.shows_only_strangers(self.family)
            && self.small_and_alone(Some(next)) < self.small_and_alone(None)
        {
            self.pick(next, reason);
        }
        let repeats = |candidate: &Candidate| self.picked.iter().any(|(it, _)| candidate.repeats(it));
        self.open.extend(small.into_iter().filter(|(it, ..)| !repeats(it)));
    }

    /// How many small photos would have a page to themselves. The greatest number, if the photos do not fit.
    fn small_and_alone(&self, extra: Option<&'a Candidate>) -> usize {
        let Some((order, sizes)) = self.in_order(extra) else { return usize::MAX };
        let firsts = sizes.iter().scan(0, |next, &size| Some((std::mem::replace(next, *next + size), size)));
        firsts.filter(|&(first, size)| size == 1 && order[first].is_small()).count()
    }

    /// Adds good photos to a book, as far as they can share a page with one that it has.
    fn fill_pages(&mut self) {
        let (has_small, family, kind) =
            (self.picked.iter().any(|(it, _)| it.is_small()), self.family, self.wanted.kind);
        self.open.retain(|(it, ..)| {
            let has_company = (has_small && it.is_small())
                || (self.in_day.contains_key(&it.taken.date()) && !it.is_poor(kind));
            has_company && !it.is_spoilt() && !it.shows_only_strangers(family)
        });
        while self.picked.len() < self.wanted.count
            && let Some((next, _)) = self.next()
        {
            match self.small_and_alone(Some(next)) <= self.small_and_alone(None) {
                true => self.pick(next, Reason::SharesPage),
                false => self.open.retain(|(it, ..)| {
                    (it.taken.date(), it.is_small()) != (next.taken.date(), next.is_small())
                }),
            }
        }
    }

    /// The picked ones and `extra`, and how many each page of a book takes. `None` if they do not fit into one.
    fn in_order(&self, extra: Option<&'a Candidate>) -> Option<(Vec<&'a Candidate>, Vec<usize>)> {
        let mut all =
            Vec::from_iter(self.picked.iter().map(|(it, _)| *it).chain(extra).map(|it| (it, self.merit(it))));
        all.sort_by_key(|(candidate, _)| (candidate.taken, candidate.id));
        let mut sizes = Vec::new();
        if self.wanted.kind == KeepsakeKind::Photobook {
            let chosen = all.iter().position(|(it, _)| Some(it.id) == self.wanted.cover);
            let rank = |index: &usize| (!all[*index].0.is_small() || all[*index].0.favorite, all[*index].1);
            let best = || {
                (0..all.len()).max_by(|a, b| rank(a).0.cmp(&rank(b).0).then(rank(a).1.total_cmp(&rank(b).1)))
            };
            if let Some(cover) = chosen.or_else(best) {
                all[..=cover].rotate_right(1);
                sizes = [vec![1], pages::sizes(&all[1..])?].concat();
            }
        }
        Some((all.into_iter().map(|(candidate, _)| candidate).collect(), sizes))
    }

    fn merit(&self, candidate: &Candidate) -> f32 {
        candidate.merit(self.wanted.kind, self.family)
    }

    fn into_items(self) -> Vec<Item> {
        let (order, sizes) = self.in_order(None).expect("only what fits was picked");
        let mut pages = sizes.iter().enumerate().flat_map(|(page, &size)| std::iter::repeat_n(page, size));
        let mut reasons =
            BTreeMap::from_iter(self.picked.into_iter().map(|(candidate, reasons)| (candidate.id, reasons)));
        Vec::from_iter(order.into_iter().map(|candidate| {
            let (page, reasons) = (pages.next(), reasons.remove(&candidate.id).unwrap_or_default());
            Item { page, small: page.is_some() && candidate.is_small(), ..Item::new(candidate.id, reasons) }
        }))
    }
}

impl Wanted<'_> {
    /// The period is cut into so many equal ones: one for each second of a movie, or page of a book.
    fn parts(&self) -> usize {
        self.count.clamp(1, if self.kind == KeepsakeKind::Photobook { BOOK_PHOTOS } else { usize::MAX })
    }

    pub(super) fn part_of(&self, candidate: &Candidate) -> usize {
        let since_start =
            |time: jiff::civil::DateTime| time.duration_since(self.period.first.into()).as_secs();
        let part = since_start(candidate.taken) * self.parts() as i64 / since_start(self.period.end.into());
        // What the user put in may be from before the period or after it.
        (part.max(0) as usize).min(self.parts() - 1)
    }

    fn is_users_own(&self, candidate: &Candidate) -> bool {
        self.kept.iter().any(|item| item.medium_id == candidate.id && item.is_users_own())
    }
}
