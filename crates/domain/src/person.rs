//! People as users see them, what users say about faces, and when an album is regrouped.

use std::time::Duration;

use jiff::civil::Date;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::findings::{Face, Pose, Subject};
use crate::geometry::Rect;
use crate::ids::{MediumId, PersonId};
use crate::people::review::QuestionKind;

/// Two detectors' boxes of one face overlap by more, and those of two faces by less.
const SAME_FACE_OVERLAP: f32 = 0.4;
/// Half the gap between a video's samples, so that other samples still have one this near.
const SAME_FACE_SECONDS: f64 = 1.0;
/// A regrouping waits until no face has come for this long.
const QUIET: Duration = Duration::from_secs(10);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Person {
    pub id: PersonId,
    pub name: Option<String>,
    /// No earlier photo is taken for this person.
    pub birth_date: Option<Date>,
    pub hidden: bool,
    pub media_count: u64,
    /// How many of those are hidden, so that a search does not find them. To a read key, none.
    #[serde(default)]
    #[schema(required)]
    pub hidden_count: u64,
    /// Their most typical face.
    pub cover: Option<FaceRef>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, ToSchema)]
pub struct FaceRef {
    pub medium_id: MediumId,
    /// The index into the record's `faces`.
    pub face: u16,
}

/// Whether `faces` and `like` show one person. In each, the first is the one to show.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Question {
    pub kind: QuestionKind,
    pub faces: Vec<FaceRef>,
    /// Who `faces` are taken for now.
    pub from: Option<PersonId>,
    pub like: Vec<FaceRef>,
    /// Who `like` is.
    pub person: Option<PersonId>,
}

#[derive(Clone, Debug, PartialEq, Deserialize, ToSchema)]
pub struct Answer {
    pub faces: Vec<FaceRef>,
    #[serde(flatten)]
    pub says: Says,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Says {
    Is(PersonId),
    IsNot(PersonId),
    /// Takes back what was said of these faces and this person, and takes the faces from them.
    Forget(PersonId),
    /// Answers a `pair` with no.
    Unlike(FaceRef),
}

/// A medium's faces as a user thinks of them.
#[derive(Clone, Debug, PartialEq, Serialize, ToSchema)]
pub struct Appearances {
    /// Indexes into the record's `faces`: in a video, all that show one person, known or not.
    pub groups: Vec<Vec<usize>>,
    /// The seconds of a video that were analysed. A still stretch has few, and nothing changes between them.
    pub samples: Vec<f64>,
}

/// What is still being done for an album.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, ToSchema)]
pub struct WorkUnderWay {
    /// How many media wait for their analysis.
    pub analysing: u64,
    /// Whether its faces are about to be regrouped, or are being.
    pub regrouping: bool,
}

/// Where in a medium a user pointed. It outlives the model that found the face there.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Anchor {
    pub at: Option<f64>,
    #[serde(rename = "box")]
    pub rect: Rect,
}

impl From<&Face> for Anchor {
    fn from(face: &Face) -> Self {
        Self { at: face.at, rect: face.rect }
    }
}

impl From<&Pose> for Anchor {
    fn from(pose: &Pose) -> Self {
        Self { at: pose.at, rect: pose.rect }
    }
}

impl From<&Subject> for Anchor {
    fn from(subject: &Subject) -> Self {
        Self { at: subject.at, rect: subject.rect }
    }
}

impl Anchor {
    /// Which of a medium's faces it points at: the nearest in time, then the best fit.
    pub fn find<'a>(&self, faces: impl IntoIterator<Item = &'a Face>) -> Option<usize> {
        Self::pair_up(&[*self], &Vec::from_iter(faces.into_iter().map(Self::from)))
            .pop()
            .map(|(_, found)| found)
    }

    /// Which of `before` is which of `after`, each used once, the best fits first.
    pub fn pair_up(before: &[Self], after: &[Self]) -> Vec<(usize, usize)> {
        let mut fits = Vec::new();
        for (old, one) in before.iter().enumerate() {
            for (new, other) in after.iter().enumerate() {
                let seconds = (one.at.unwrap_or(0.0) - other.at.unwrap_or(0.0)).abs();
                if seconds <= SAME_FACE_SECONDS && one.rect.overlap(other.rect) >= SAME_FACE_OVERLAP {
                    fits.push((seconds, one.rect.overlap(other.rect), old, new));
                }
            }
        }
        fits.sort_by(|a, b| a.0.total_cmp(&b.0).then(b.1.total_cmp(&a.1)));
        let (mut old_taken, mut new_taken) = (vec![false; before.len()], vec![false; after.len()]);
        let mut pairs = Vec::new();
        for (.., old, new) in fits {
            if !old_taken[old] && !new_taken[new] {
                (old_taken[old], new_taken[new]) = (true, true);
                pairs.push((old, new));
            }
        }
        pairs
    }
}

/// Whole months; `None` before the birth.
pub fn age_in_months(born: Date, on: Date) -> Option<u32> {
    let months = (i32::from(on.year()) - i32::from(born.year())) * 12 + i32::from(on.month() - born.month());
    // Someone born on the 31st is a month older on a shorter month's last day.
    let short_of_the_day = on.day() < born.day().min(on.days_in_month());
    u32::try_from(months - i32::from(short_of_the_day)).ok()
}

/// An album's faces since it was last regrouped.
#[derive(Clone, Copy, Debug)]
pub struct UngroupedFaces {
    pub grouped_faces: u32,
    pub new_faces: u32,
    /// The new ones that are clear and matched nobody.
    pub unmatched_faces: u32,
}

impl UngroupedFaces {
    /// How long from now to regroup, if at all. A regrouping costs in proportion to the album, so
    /// the thresholds grow with it, and a long import is regrouped each time that it doubles the album.
    pub fn regroup_in(self, importing: bool) -> Option<Duration> {
        let UngroupedFaces { grouped_faces, new_faces, unmatched_faces } = self;
        if new_faces >= grouped_faces.max(200) {
            return Some(Duration::ZERO);
        }
        let enough =
            unmatched_faces >= (grouped_faces / 1000).max(2) || new_faces >= (grouped_faces / 10).max(20);
        (enough || importing).then_some(QUIET)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ages_count_whole_months() {
        for (born, on, months) in [
            ("2023-05-03", "2023-05-02", None),
            ("2023-05-03", "2023-05-03", Some(0)),
            ("2023-05-03", "2024-05-02", Some(11)),
            ("2023-05-03", "2024-05-03", Some(12)),
            ("2023-01-31", "2023-02-28", Some(1)),
        ] {
            assert_eq!(age_in_months(born.parse().unwrap(), on.parse().unwrap()), months, "{born} {on}");
        }
    }

    #[test]
    fn an_anchor_finds_its_face_after_the_boxes_have_shifted() {
        let face = |x, at| Face {
            rect: Rect([x, 0.0, 100.0, 100.0]),
            score: 1.0,
            eyes_open: 1.0,
            smile: 0.0,
            sharpness: 1.0,
            turn: 0.0,
            roll: None,
            at,
        };
        let faces =
            [face(300.0, Some(2.0)), face(0.0, Some(0.5)), face(10.0, Some(2.5)), face(0.0, Some(4.5))];
        let anchor = |x| Anchor { at: Some(2.0), rect: Rect([x, 0.0, 100.0, 100.0]) };
        assert_eq!([0.0, 290.0, 150.0].map(|x| anchor(x).find(&faces)), [Some(2), Some(0), None]);
    }

    #[test]
    fn a_large_album_waits_for_more_faces_than_a_small_one() {
        let delay = |grouped_faces, new_faces, unmatched_faces, importing| {
            UngroupedFaces { grouped_faces, new_faces, unmatched_faces }.regroup_in(importing)
        };
        assert_eq!([delay(10, 2, 1, false), delay(10, 2, 2, false)], [None, Some(QUIET)]);
        assert_eq!([delay(100_000, 99, 99, false), delay(100_000, 1, 0, true)], [None, Some(QUIET)]);
        assert_eq!(delay(1000, 1000, 0, true), Some(Duration::ZERO));
    }
}
