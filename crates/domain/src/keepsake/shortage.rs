//! Why a period has too few items, although it may have more media.

use std::collections::HashSet;
use std::fmt;

use super::{Candidate, Item, Keepsake, Pool};
use crate::capture::Source;
use crate::ids::MediumId;

const OPENING: &str = " (left out: ";

/// Each reason, with how many of the period's media it keeps out.
#[derive(Debug, Default, PartialEq)]
pub struct LeftOut(Vec<(&'static str, usize)>);

impl LeftOut {
    pub(super) fn of(keepsake: &Keepsake, pool: &Pool, items: &[Item], unreadable: &[MediumId]) -> Self {
        let showable = HashSet::<_>::from_iter(pool.showable().map(|candidate| candidate.id));
        let dropped = Vec::from_iter(pool.candidates.iter().filter(|it| keepsake.dropped.contains(&it.id)));
        let why = |it: &Candidate| match () {
            () if it.hidden => "hidden",
            () if !keepsake.kind.takes(it.kind) => "video",
            () if it.missing => "missing",
            () if it.damaged => "cut short",
            () if !showable.contains(&it.id) => "the same as a hidden one",
            () if unreadable.contains(&it.id) => "could not be read",
            () if keepsake.dropped.contains(&it.id) => "taken out",
            () if it.dated_by == Source::Upload => "without a date",
            () if !it.decided.kept_out.is_empty() => "with a label of keep_out",
            () if !it.decided.may_be_picked() => "not yet checked for keep_out",
            () if !it.is_eligible() => "screenshot, document or bath photo",
            () if dropped.iter().any(|dropped| it.repeats(dropped)) => "like one that was taken out",
            () => "too like another",
        };
        let is_left_out =
            |it: &&Candidate| it.is_from(keepsake.period) && items.iter().all(|item| item.medium_id != it.id);
        let mut reasons = Vec::from_iter(pool.candidates.iter().filter(is_left_out).map(why));
        reasons.sort_unstable();
        Self(reasons.chunk_by(PartialEq::eq).map(|same| (same[0], same.len())).collect())
    }

    /// A message without these reasons, which tell of hidden media.
    pub fn remove_from(message: &mut String) {
        message.truncate(message.find(OPENING).unwrap_or(message.len()));
    }
}

impl fmt::Display for LeftOut {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let reasons = Vec::from_iter(self.0.iter().map(|&(reason, count)| match reason {
            "video" if count > 1 => format!("{count} videos"),
            _ => format!("{count} {reason}"),
        }));
        if reasons.is_empty() { Ok(()) } else { write!(formatter, "{OPENING}{})", reasons.join("; ")) }
    }
}
