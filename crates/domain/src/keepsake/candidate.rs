//! What the chooser knows of a period's media, and its judgement of one or two of them.

use std::collections::BTreeSet;

use jiff::SignedDuration;
use jiff::civil::{Date, DateTime};
use serde::{Deserialize, Serialize};

use super::{KeepsakeKind, Reason};
use crate::analysis::{Analysis, is_paperwork};
use crate::capture::Source;
use crate::decisions::Decided;
use crate::findings::{LAYOUT_SIDE, similarity};
use crate::geometry::Size;
use crate::ids::{BurstId, MediumId, PersonId};
use crate::media_info::{Kind, Origin};
use crate::period::Period;
use crate::person::age_in_months;
use crate::search::Signature;

pub(super) const ADULT_MONTHS: u32 = 18 * 12;

/// A book goes to a printer, and a movie is passed around.
const PRIVATE: &str = "bath";

/// Smaller, grey and mirrored copies had 0.997 or more, and none of two million pairs of other photos reached this.
const COPY_LAYOUT_CORRELATION: f32 = 0.995;
const SAME_SCENE_WITHIN: SignedDuration = SignedDuration::from_mins(10);

/// Under this a picture is dark or smeared, and is taken only when nothing else is left.
const POOR_QUALITY: f32 = 0.1;
const GOOD_QUALITY: f32 = 0.5;
/// Under this, the people in a picture have their heads outside it.
const HEADLESS_FRAMING: f32 = 0.25;
/// Short sides: one that fills a framed page at 300 dpi, and the least that is not poor in each kind.
const PRINT_PIXELS: u32 = 1500;
const LEAST_BOOK_PIXELS: u32 = 700;
const LEAST_MOVIE_PIXELS: u32 = 360;
/// A long side under this prints less than 15 cm wide at 200 dpi.
const SMALL_PIXELS: u32 = 1200;

/// What each good property adds to quality, which runs from 0 to 1. Chosen, not fitted: a favourite beats
/// all else together, and a picture of the family beats a somewhat better one of nobody.
const FAVORITE_WORTH: f32 = 3.0;
const NAMED_WORTH: f32 = 0.4;
const FACE_WORTH: f32 = 0.2;
const SMILE_WORTH: f32 = 0.25;
const SUITED_WORTH: f32 = 0.3;

/// How phones and desktops begin the names of what they capture from the screen, without spaces or marks.
const SCREEN_NAMES: [&str; 16] = [
    "screenshot",
    "screenrecord",
    "rpreplay",
    "スクリーンショット",
    "画面収録",
    "屏幕截图",
    "截屏",
    "스크린샷",
    "снимокэкрана",
    "bildschirmfoto",
    "bildschirmaufnahme",
    "capturedécran",
    "capturedecran",
    "capturadepantalla",
    "capturadetela",
    "schermafbeelding",
];

/// The similarities of two signatures from which pictures repeat each other. They differ for each model.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Duplicates {
    pub same_picture: f32,
    /// For two of one shape, of which one is at most half as large.
    pub rescaled: f32,
    /// For two that were taken within ten minutes.
    pub same_scene: f32,
}

#[derive(Clone, Debug, Default)]
pub struct Pool {
    /// With the album's hidden media of any date, since a copy often has another date than its original.
    pub candidates: Vec<Candidate>,
    pub family: Family,
}

#[derive(Clone, Debug)]
pub struct Candidate {
    pub id: MediumId,
    pub kind: Kind,
    pub size: Size,
    pub origin: Origin,
    pub damaged: bool,
    /// Of its uploads.
    pub names: Vec<String>,
    pub taken: DateTime,
    pub dated_by: Source,
    pub quality: f32,
    pub framing: Option<f32>,
    pub smiling: bool,
    pub favorite: bool,
    pub hidden: bool,
    pub missing: bool,
    pub burst: Option<BurstId>,
    pub best: bool,
    pub signature: Signature,
    /// The version of its scene step. Only the signatures of one version can be compared.
    pub scene_version: String,
    /// Its brightness in a coarse grid, centred. No model changes it.
    pub layout: Vec<f32>,
    /// Of the pipeline that published it.
    pub duplicates: Duplicates,
    pub scenes: Vec<String>,
    pub decided: Decided,
    /// It is from the first day on which the album shows its city, after other cities.
    pub is_of_a_new_place: bool,
    /// Whether the keepsake's search finds it.
    pub is_wanted: bool,
    /// Who each face is taken for, once each.
    pub people: Vec<Option<PersonId>>,
}

#[derive(Clone, Debug, Default)]
pub struct Family {
    pub named: BTreeSet<PersonId>,
    /// Those who get a fair share.
    pub children: BTreeSet<PersonId>,
    pub birth_dates: Vec<Date>,
}

impl Pool {
    /// Those that are not damaged, and neither hidden nor a copy of what is.
    pub fn showable(&self) -> impl Iterator<Item = &Candidate> {
        let hidden = Vec::from_iter(self.candidates.iter().filter(|candidate| candidate.hidden));
        let is_barred = move |it: &Candidate| it.hidden || hidden.iter().any(|hidden| it.is_copy_of(hidden));
        self.candidates.iter().filter(move |candidate| !candidate.damaged && !is_barred(candidate))
    }
}

impl Family {
    /// Takes each person with whether they are named, and their birth date. Where no child's is known,
    /// anybody who is named and has none may be a child.
    pub fn on(day: Date, people: &[(PersonId, bool, Option<Date>)]) -> Self {
        let those = |is_one: &dyn Fn(bool, Option<Date>) -> bool| {
            BTreeSet::from_iter(
                people.iter().filter(|person| is_one(person.1, person.2)).map(|person| person.0),
            )
        };
        let is_child = |born| age_in_months(born, day).is_none_or(|months| months < ADULT_MONTHS);
        let mut children = those(&|_, born| born.is_some_and(is_child));
        if children.is_empty() {
            children = those(&|named, born| named && born.is_none());
        }
        Self {
            named: those(&|named, _| named),
            children,
            birth_dates: people.iter().filter_map(|person| person.2).collect(),
        }
    }
}

impl Candidate {
    /// As if this analysis were the published one. Who its faces are stays the same.
    pub(crate) fn judge_by(&mut self, analysis: &Analysis) {
        (self.quality, self.framing) = (analysis.quality.score, analysis.quality.framing);
        self.smiling = analysis.shows_a_smile();
        self.scenes = analysis.scene_labels().into_iter().map(str::to_owned).collect();
        self.decided = analysis.decided.clone().unwrap_or_default();
    }

    pub(super) fn is_from(&self, period: Period) -> bool {
        self.is_wanted && (period.first..period.end).contains(&self.taken.date())
    }

    pub(super) fn is_eligible(&self) -> bool {
        let is_screen_name = |name: &String| {
            let letters = String::from_iter(name.to_lowercase().chars().filter(|c| c.is_alphanumeric()));
            SCREEN_NAMES.iter().any(|start| letters.starts_with(start))
        };
        self.origin == Origin::Camera
            && !self.missing
            && self.decided.may_be_picked()
            && self.dated_by != Source::Upload
            && !self.names.iter().any(is_screen_name)
            && (self.favorite || !self.scenes.iter().any(|scene| scene == PRIVATE || is_paperwork(scene)))
    }

    pub(super) fn is_poor(&self, kind: KeepsakeKind) -> bool {
        let least_pixels = if kind == KeepsakeKind::Movie { LEAST_MOVIE_PIXELS } else { LEAST_BOOK_PIXELS };
        self.is_spoilt() || (self.size.short_side() < least_pixels && !self.favorite)
    }

    /// Dark, smeared, or of people without heads.
    pub(super) fn is_spoilt(&self) -> bool {
        let is_headless =
            self.people.is_empty() && self.framing.is_some_and(|framing| framing < HEADLESS_FRAMING);
        (self.quality < POOR_QUALITY || is_headless) && !self.favorite
    }

    pub(super) fn is_small(&self) -> bool {
        self.size.long_side() < SMALL_PIXELS
    }

    pub(super) fn shows_only_strangers(&self, family: &Family) -> bool {
        let is_family = self
            .people
            .iter()
            .flatten()
            .any(|person| family.named.contains(person) || family.children.contains(person));
        !family.named.is_empty() && !self.people.is_empty() && !is_family && !self.favorite
    }

    pub(super) fn shows(&self, person: PersonId) -> bool {
        self.people.contains(&Some(person))
    }

    pub(super) fn repeats(&self, other: &Self) -> bool {
        let close = self.taken.duration_since(other.taken).abs() <= SAME_SCENE_WITHIN;
        let limit = if close { self.duplicates.same_scene } else { self.duplicates.same_picture };
        (self.burst.is_some() && self.burst == other.burst) || self.looks_like(other, limit)
    }

    fn looks_like(&self, other: &Self, limit: f32) -> bool {
        (self.scene_version == other.scene_version && self.signature.is_as_similar_as(other.signature, limit))
            || self.has_layout_of(other)
    }

    /// As it is, or mirrored.
    fn has_layout_of(&self, other: &Self) -> bool {
        let mirrored = other.layout.chunks(LAYOUT_SIDE).flat_map(|row| row.iter().rev());
        let mirrored: f32 = self.layout.iter().zip(mirrored).map(|(a, b)| a * b).sum();
        mirrored.max(similarity(&self.layout, &other.layout)) >= COPY_LAYOUT_CORRELATION
    }

    /// Another shot of the same burst is none, however alike: people hide the ones with a blink.
    fn is_copy_of(&self, other: &Self) -> bool {
        let is_sibling = self.burst.is_some() && self.burst == other.burst && self.size == other.size;
        let limit = if self.is_rescaled_like(other) {
            self.duplicates.rescaled
        } else {
            self.duplicates.same_picture
        };
        !is_sibling && self.looks_like(other, limit)
    }

    /// The same shape, with one at most half as large as the other.
    fn is_rescaled_like(&self, other: &Self) -> bool {
        let [across, down] = [(self.size.width, other.size.width), (self.size.height, other.size.height)]
            .map(|(own, others)| (own as f32 / others as f32).log2());
        across.abs() >= 1.0 && (across - down).abs() < 0.03
    }

    pub(super) fn merit(&self, kind: KeepsakeKind, family: &Family) -> f32 {
        let suited = match kind {
            KeepsakeKind::Movie => self.kind == Kind::Video,
            KeepsakeKind::Photobook => self.size.short_side() >= PRINT_PIXELS,
        };
        let virtues = [
            (self.favorite, FAVORITE_WORTH),
            (self.shows_someone_named(family), NAMED_WORTH),
            (!self.people.is_empty(), FACE_WORTH),
            (self.smiling, SMILE_WORTH),
            (suited, SUITED_WORTH),
        ];
        self.quality + virtues.iter().filter(|(has, _)| *has).map(|(_, worth)| worth).sum::<f32>()
    }

    pub(super) fn virtues(&self, family: &Family) -> impl Iterator<Item = Reason> {
        let virtues = [
            (self.favorite, Reason::Favorite),
            (self.shows_someone_named(family), Reason::NamedPerson),
            (self.smiling, Reason::Smile),
            (self.quality >= GOOD_QUALITY, Reason::Quality),
            (self.best, Reason::BestOfBurst),
            (self.kind == Kind::Video, Reason::Video),
        ];
        let decided = self.decided.reasons().into_iter().map(Reason::Decided);
        virtues.into_iter().filter_map(|(has, reason)| has.then_some(reason)).chain(decided)
    }

    fn shows_someone_named(&self, family: &Family) -> bool {
        self.people.iter().flatten().any(|person| family.named.contains(person))
    }
}
