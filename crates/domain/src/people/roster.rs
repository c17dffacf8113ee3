//! An album's faces in an order that only their content decides. Every later step is
//! deterministic, so arrival order and the values of ids cannot reach the result.

use std::collections::{BTreeMap, HashMap};
use std::hash::{DefaultHasher, Hash, Hasher};

use jiff::civil::Date;

use super::likeness::{Era, Profile};
use super::{Sighting, Thresholds, is_clear, repeats};
use crate::findings::similarity;
use crate::ids::{MediumId, PersonId};

/// Bounds the work on a long, crowded video: its repeats are counted in a sample of this size.
const MOST_COMPARED: usize = 512;

pub(super) struct Roster<'a> {
    pub faces: Vec<Entry<'a>>,
    /// The faces of each photo, of each frame of a video, and of each part of a collage.
    pub frames: Vec<Vec<usize>>,
    pub thresholds: Thresholds,
    births: &'a BTreeMap<PersonId, Date>,
}

pub(super) struct Entry<'a> {
    pub sighting: &'a Sighting,
    /// Its place among the sightings as they were given.
    pub index: usize,
    /// The person that it stays with.
    pub owner: Option<PersonId>,
    pub frame: usize,
    pub era: Era,
    pub clear: bool,
    /// 1 in a photo. In a video or a collage, a person's faces share that weight.
    pub weight: f32,
}

impl<'a> Roster<'a> {
    pub fn new(
        sightings: &'a [Sighting],
        births: &'a BTreeMap<PersonId, Date>,
        thresholds: Thresholds,
    ) -> Self {
        let fingerprints = fingerprints(sightings, births);
        let mut order: Vec<usize> = (0..sightings.len()).collect();
        order.sort_by_key(|&index| fingerprints[index]);
        let frames =
            repeats::pictures(&Vec::from_iter(order.iter().map(|&index| &sightings[index])), thresholds);
        let entry = |index: usize| {
            let sighting = &sightings[index];
            let (era, clear) = (Era::of(sighting.taken), is_clear(&sighting.face));
            Entry { sighting, index, owner: sighting.owner(births), frame: 0, era, clear, weight: 1.0 }
        };
        let mut faces = Vec::from_iter(order.into_iter().map(entry));
        for (number, frame) in frames.iter().enumerate() {
            frame.iter().for_each(|&face| faces[face].frame = number);
        }
        let mut roster = Self { faces, frames, thresholds, births };
        roster.share_weight_within_media();
        roster
    }

    pub fn could_have_id(&self, face: usize, person: PersonId) -> bool {
        self.faces[face].sighting.could_be(person, self.births.get(&person).copied())
    }

    /// Of a person that the user has had a say about.
    pub fn could_be(&self, face: usize, person: PersonId) -> bool {
        let Sighting { was_someone_else, current, .. } = *self.faces[face].sighting;
        self.could_have_id(face, person) && (!was_someone_else || current == Some(person))
    }

    /// Whether clear faces among these come from two moments or more. A burst is one, or every passer-by would be a person.
    pub fn is_seen_twice(&self, faces: &[usize]) -> bool {
        let clear = faces.iter().map(|&face| &self.faces[face]).filter(|face| face.clear);
        let mut media = clear.map(|face| face.sighting.burst.map_or(face.sighting.medium.0, |burst| burst.0));
        media.next().is_some_and(|first| media.any(|medium| medium != first))
    }

    /// Of the clear faces only.
    pub fn profile(&self, faces: &[usize]) -> Profile {
        let mut profile = Profile::default();
        for face in faces.iter().map(|&face| &self.faces[face]).filter(|face| face.clear) {
            profile.add(face.era, face.embedding(), face.weight);
        }
        profile
    }

    fn share_weight_within_media(&mut self) {
        let mut media: HashMap<MediumId, Vec<usize>> = HashMap::new();
        for (number, face) in self.faces.iter().enumerate().filter(|(_, face)| face.clear) {
            media.entry(face.sighting.medium).or_default().push(number);
        }
        for medium in media.values() {
            // The roster's order is as good as random, so its first faces are a fair sample.
            let sample = &medium[..medium.len().min(MOST_COMPARED)];
            for &number in medium {
                let face = &self.faces[number];
                let others = sample.iter().map(|&other| &self.faces[other]);
                let repeats = others.filter(|other| {
                    other.frame != face.frame
                        && similarity(face.embedding(), other.embedding()) >= self.thresholds.same_person
                });
                let repeats = (repeats.count() * medium.len() / sample.len()) as f32;
                self.faces[number].weight = 1.0 / (1.0 + repeats);
            }
        }
    }
}

impl<'a> Entry<'a> {
    pub fn embedding(&self) -> &'a [f32] {
        &self.sighting.embedding
    }

    pub fn likeness(&self, profile: &Profile, is_member: bool) -> f32 {
        let own_weight = if is_member && self.clear { self.weight } else { 0.0 };
        profile.likeness_of_face(self.era, self.embedding(), own_weight)
    }
}

/// A hash of each face's content. Copies of one picture give equal faces, which are then told
/// apart by the other faces of their medium and of the people that the user tied them to.
fn fingerprints(sightings: &[Sighting], births: &BTreeMap<PersonId, Date>) -> Vec<(u64, u64)> {
    let contents: Vec<u64> = sightings.iter().map(content_hash).collect();
    let mut surroundings = contents.clone();
    // The second pass carries what the user said of a face to the others in its medium.
    for _ in 0..2 {
        let (mut media, mut people) = (HashMap::new(), HashMap::new());
        for (sighting, &print) in sightings.iter().zip(&surroundings) {
            mix_in(media.entry(sighting.medium).or_default(), print);
            if let Some(person) = sighting.owner(births) {
                mix_in(people.entry(person).or_default(), print);
            }
        }
        let person = |id: &PersonId| hash((people.get(id), births.get(id)));
        for (sighting, print) in sightings.iter().zip(&mut surroundings) {
            let denied = sighting.is_not.iter().map(person).fold(0, u64::wrapping_add);
            *print =
                hash((*print, media[&sighting.medium], sighting.owner(births).as_ref().map(person), denied));
        }
    }
    contents.into_iter().zip(surroundings).collect()
}

fn content_hash(Sighting { face, embedding, taken, .. }: &Sighting) -> u64 {
    let bits: Vec<u32> = embedding.iter().chain(&face.rect.0).map(|value| value.to_bits()).collect();
    hash((bits, face.at.map(f64::to_bits), is_clear(face), taken))
}

/// A sum, because it is the same in any order.
fn mix_in(total: &mut u64, print: u64) {
    *total = total.wrapping_add(print);
}

pub(super) fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}
