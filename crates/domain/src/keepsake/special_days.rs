//! The days that a family would miss in a keepsake.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use jiff::civil::Date;

use super::{Candidate, Family};

const EVENTS: [&str; 10] = [
    "birthday",
    "camping",
    "cherry blossom",
    "christmas",
    "festivals",
    "fireworks",
    "first steps",
    "graduation",
    "halloween",
    "school events",
];
/// A day has many photos with this many, and this many times those of a usual day.
const MANY: [usize; 2] = [6, 3];

/// The weakest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Occasion {
    ManyPhotos,
    NewPlace,
    Event,
    Birthday,
}

pub(super) fn shows_an_event(candidate: &Candidate) -> bool {
    candidate.scenes.iter().any(|scene| EVENTS.contains(&scene.as_str()))
}

/// The most special first.
pub(super) fn among<'a>(candidates: impl Iterator<Item = &'a Candidate>, family: &Family) -> Vec<Date> {
    let mut days = BTreeMap::<_, Vec<_>>::new();
    candidates.for_each(|candidate| days.entry(candidate.taken.date()).or_default().push(candidate));
    let mut counts = Vec::from_iter(days.values().map(Vec::len));
    counts.sort_unstable();
    let many = MANY[0].max(MANY[1] * counts.get(counts.len().saturating_sub(1) / 2).unwrap_or(&0));
    let mut special = Vec::from_iter(days.iter().filter_map(|(&day, media)| {
        let is_birthday = |born: &Date| {
            *born <= day && (born.month(), born.day().min(day.days_in_month())) == (day.month(), day.day())
        };
        let occasions = [
            (family.birth_dates.iter().any(is_birthday), Occasion::Birthday),
            (media.iter().any(|candidate| shows_an_event(candidate)), Occasion::Event),
            (media.iter().any(|candidate| candidate.is_of_a_new_place), Occasion::NewPlace),
            (media.len() >= many, Occasion::ManyPhotos),
        ];
        let (_, occasion) = occasions.into_iter().find(|(holds, _)| *holds)?;
        Some((Reverse((occasion, media.len())), day))
    }));
    special.sort_unstable();
    special.into_iter().map(|(_, day)| day).collect()
}
