//! What a search may ask for, and the few values of a medium that answer it.

use std::collections::BTreeSet;
use std::f32::consts::PI;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::analysis::Analysis;
use crate::findings::{Embedding, View, likeness};
use crate::ids::{BurstId, MediumId, PersonId};
use crate::media_info::Kind;
use crate::period::Period;
use crate::places::PlaceName;
use crate::record::Record;
use crate::understanding::{Ages, Understood};

const SIGNATURE_BITS: usize = 256;
const LAYOUT_SHARE: f32 = 0.6;

/// Every filter that is set must hold.
#[derive(Clone, Debug, Default)]
pub struct Filters {
    pub people: Vec<PersonId>,
    /// All of `people`, instead of any.
    pub together: bool,
    pub period: Option<Period>,
    pub ages: Vec<Aged>,
    /// Nothing later than this period.
    pub until: Option<Period>,
    /// All of these.
    pub scenes: Vec<String>,
    pub subject: Option<String>,
    /// Each as `step:label`, in lower case.
    pub labels: Vec<String>,
    pub without_labels: Vec<String>,
    pub min_scores: Vec<MinScore>,
    /// Any of these.
    pub places: Option<Vec<PlaceName>>,
    pub smiling: bool,
    pub kind: Option<Kind>,
    /// Of each burst, only the best shot that passes the other filters.
    pub best: bool,
    pub favorite: bool,
    /// Only hidden media, which are otherwise left out.
    pub hidden: bool,
    /// The same for missing ones.
    pub missing: bool,
    pub burst: Option<BurstId>,
    pub like: Option<MediumId>,
    /// Someone of each list. This and the fields below come from the text.
    pub typed_people: Vec<Vec<PersonId>>,
    pub typed_period: Option<Period>,
    pub typed_places: Option<Vec<PlaceName>>,
    /// Patterns that its written words all have.
    pub written: Vec<String>,
    pub description: Option<Matching>,
}

/// One of these people is in it, at such an age.
#[derive(Clone, Debug)]
pub struct Aged {
    pub people: Vec<PersonId>,
    pub ages: Ages,
}

/// A medium may match in any one of these ways. They are in the order of the results.
#[derive(Clone, Debug, Default)]
pub struct Matching {
    /// Its written words have all of these patterns, if there are any.
    pub written: Vec<String>,
    pub words: Option<Words>,
    pub scene: Option<String>,
}

impl Filters {
    /// A medium shows someone of each list.
    pub fn people_lists(&self) -> impl Iterator<Item = &[PersonId]> {
        let given = self.people.chunks(if self.together { 1 } else { usize::MAX });
        given.chain(self.typed_people.iter().map(Vec::as_slice))
    }
}

/// Of a step's number, or of the score of one of its labels. One face that has it is enough.
#[derive(Clone, Debug, PartialEq)]
pub struct MinScore {
    /// In lower case, as is `label`.
    pub step: String,
    pub label: Option<String>,
    pub least: f64,
}

impl MinScore {
    /// Reads `step:0.7`, `step:label:0.9`, or a number alone, which holds for each of `labels`.
    pub fn read(text: &str, labels: &[String]) -> Option<Vec<Self>> {
        let (named, least) =
            text.rsplit_once(':').map_or((None, text), |(named, least)| (Some(named), least));
        let least = least.trim().parse().ok().filter(|least: &f64| least.is_finite())?;
        let of = |named: &str| {
            let (step, label) =
                named.split_once(':').map_or((named, None), |(step, label)| (step, Some(label)));
            let plain = |text: &str| text.trim().to_lowercase();
            Self { step: plain(step), label: label.map(plain), least }
        };
        match named {
            Some(named) => Some(vec![of(named)]),
            None => (!labels.is_empty()).then(|| labels.iter().map(|label| of(label)).collect()),
        }
    }
}

/// A text to search by, of which nothing is kept but its meaning.
#[derive(Clone, Debug)]
pub struct Words {
    /// The SHA-256 of the model that read it.
    pub model: String,
    pub embedding: Embedding,
    pub thresholds: SearchThresholds,
}

/// The similarities at which a picture matches words. They differ for each model.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SearchThresholds {
    pub least_similarity: f64,
    /// How much less alike than the best match it may be.
    pub furthest_behind: f64,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct SearchPage {
    pub items: Vec<Found>,
    /// The `cursor` of the next page; null after the last.
    pub next: Option<String>,
    /// With `text`: how many of the album's media were not searched, since their pipeline cannot read words.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub unsearched: Option<u64>,
    /// The parts of `text` that were read as filters. Left out where there are none.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub understood: Vec<Understood>,
    /// Whether the best match comes first, and not the newest. Left out if not.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub ranked: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Found {
    #[serde(flatten)]
    pub record: Record,
    /// With `text`: the second of a video that fits it best.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub matched_at: Option<f64>,
}

/// The values that an album's media have, for a page to offer as filters.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Facets {
    /// How many a search with the same filters finds.
    pub total: u64,
    pub months: Vec<Facet>,
    pub scenes: Vec<Facet>,
    pub subjects: Vec<Facet>,
    /// Those of operators' steps, each as `step:label`.
    pub labels: Vec<Facet>,
    /// Countries, and cities as `city, region, country`.
    pub places: Vec<Facet>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Facet {
    pub value: String,
    pub count: u64,
}

/// A [`signature`], ready to compare.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Signature([u64; SIGNATURE_BITS / 64]);

impl From<String> for Signature {
    fn from(bits: String) -> Self {
        let mut words = [0; SIGNATURE_BITS / 64];
        for (word, bits) in words.iter_mut().zip(bits.as_bytes().chunks(64)) {
            *word = bits.iter().fold(0, |word, &bit| word << 1 | u64::from(bit == b'1'));
        }
        Self(words)
    }
}

impl Signature {
    /// Whether their embeddings have about this similarity, or more. The angle between those is the share
    /// of the planes that part them.
    pub fn is_as_similar_as(self, other: Self, similarity: f32) -> bool {
        self.distance(other) as f32 <= (similarity.acos() / PI * SIGNATURE_BITS as f32).round()
    }

    /// In how many places they differ.
    pub fn distance(self, other: Self) -> u32 {
        self.0.iter().zip(other.0).map(|(one, other)| (one ^ other).count_ones()).sum()
    }
}

impl Analysis {
    pub fn shows_a_smile(&self) -> bool {
        self.faces.iter().any(|face| face.known_smile().is_some_and(|smile| smile > 0.5))
    }

    pub fn scene_labels(&self) -> Vec<&str> {
        self.scenes.iter().map(|scene| scene.label.as_str()).collect()
    }

    pub fn subject_labels(&self) -> Vec<&str> {
        Vec::from_iter(self.subjects.iter().map(|subject| subject.label.as_str()).collect::<BTreeSet<_>>())
    }
}

/// Of a medium's scene. A model of meaning finds all portraits alike, so then the layout counts more.
pub fn scene_signature(views: &[View], embedding: &[f32]) -> String {
    match views.iter().find(|view| view.embedding == Some(0)) {
        Some(view) => signature(&likeness(embedding, &view.layout, LAYOUT_SHARE)),
        None => signature(embedding),
    }
}

/// Which side of each of 256 fixed planes an embedding lies on, as `0`s and `1`s. Alike embeddings
/// differ in few places, so a search can shortlist by these and read only the shortlist's embeddings.
/// Signatures are stored: the planes must never change.
pub fn signature(embedding: &[f32]) -> String {
    // A classifier's features are all positive, and would otherwise crowd on one side of most planes.
    let mean = embedding.iter().sum::<f32>() / embedding.len().max(1) as f32;
    let mut sides = [0f32; SIGNATURE_BITS];
    let mut state = 0x9e37_79b9_7f4a_7c15_u64;
    for value in embedding {
        for sides in sides.chunks_mut(32) {
            state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
            for (bit, side) in sides.iter_mut().enumerate() {
                *side += if (state >> (32 + bit)) & 1 == 1 { value - mean } else { mean - value };
            }
        }
    }
    sides.iter().map(|&side| if side > 0.0 { '1' } else { '0' }).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn signatures_differ_as_their_embeddings_do() {
        let wave = |pace: f32, shift: f32| {
            Vec::from_iter((0..512).map(|index| 1.0 + (index as f32 * pace + shift).sin()))
        };
        let differences =
            |other: &[f32]| Signature::from(signature(&wave(1.0, 0.0))).distance(signature(other).into());
        // An angle of 0.2 parts 0.2/π of the planes, and a right angle half of them.
        assert!((5..30).contains(&differences(&wave(1.0, 0.2))));
        assert!((100..156).contains(&differences(&wave(1.7, 0.0))));
    }
}
