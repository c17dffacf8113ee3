//! Times `regroup` on a made-up album and scores the result: a family of six over ten years,
//! friends, and a long tail of strangers.
//!
//!     cargo run --release -p mekiki-domain --example regroup -- 10000 30000 100000

use std::collections::{BTreeMap, HashMap};
use std::error::Error;
use std::hash::Hash;
use std::time::Instant;

use jiff::ToSpan;
use jiff::civil::date;
use mekiki_domain::findings::{Embedding, Face};
use mekiki_domain::geometry::Rect;
use mekiki_domain::ids::MediumId;
use mekiki_domain::people::{Sighting, regroup};
use mekiki_domain::pipeline::thresholds::SFACE_THRESHOLDS;

const DIMENSIONS: usize = 128;
const DAYS: usize = 3650;
const FAMILY: usize = 6;
const CHILDREN: usize = 3;
const FRIENDS: usize = 60;

fn main() -> Result<(), Box<dyn Error>> {
    let mut sizes: Vec<usize> =
        std::env::args().skip(1).map(|size| size.parse()).collect::<Result<_, _>>()?;
    if sizes.is_empty() {
        sizes = vec![10_000, 30_000, 100_000];
    }
    println!("  faces  seconds  people  exemplars  precision  recall  strangers' recall");
    for size in sizes {
        let (sightings, truth) = album(size);
        let start = Instant::now();
        let groups = regroup(&sightings, &BTreeMap::new(), SFACE_THRESHOLDS);
        let seconds = start.elapsed().as_secs_f32();

        let said = || {
            let groups = groups.iter().enumerate();
            groups.flat_map(|(number, group)| group.members.iter().map(move |&face| (number, face)))
        };
        let right = || said().map(|(group, face)| (group, truth[face]));
        let is_stranger = |person: usize| person >= FAMILY + FRIENDS;
        let precision = pairs(right()) / pairs(said().map(|(group, _)| group));
        let recall = pairs(right()) / pairs(truth.iter());
        let strangers = pairs(right().filter(|&(_, person)| is_stranger(person)))
            / pairs(truth.iter().filter(|&&person| is_stranger(person)));
        let (people, exemplars) = (groups.len(), groups.iter().map(|it| it.exemplars.len()).sum::<usize>());
        println!(
            "{size:7} {seconds:8.1} {people:7} {exemplars:10} {precision:10.3} {recall:7.3} {strangers:18.3}"
        );
    }
    Ok(())
}

/// How many pairs have equal keys.
fn pairs<Key: Hash + Eq>(keys: impl Iterator<Item = Key>) -> f64 {
    let mut counts = HashMap::new();
    keys.for_each(|key| *counts.entry(key).or_insert(0.0) += 1.0);
    counts.values().map(|count| count * (count - 1.0) / 2.0).sum()
}

/// The faces, and who each really is.
fn album(size: usize) -> (Vec<Sighting>, Vec<usize>) {
    let mut random = Random(1);
    let strangers = size / 5 + 1;
    // As with real embeddings, two people are about 0.1 alike, and one person's photos about 0.65.
    let human = random.direction();
    let looks: Vec<_> =
        (0..FAMILY + FRIENDS + strangers).map(|_| blend(&human, &random.direction(), 0.15)).collect();
    let grown_up: Vec<_> = (0..CHILDREN).map(|_| random.direction()).collect();
    let (mut sightings, mut truth) = (Vec::new(), Vec::new());
    while sightings.len() < size {
        let (medium, day) = (MediumId::random(), random.below(DAYS));
        let taken = (random.below(10) > 0).then(|| date(2015, 1, 1) + (day as i64).days());
        let mut present: Vec<usize> = (0..=random.below(4))
            .map(|_| match random.below(10) {
                0..6 => random.below(FAMILY),
                6 => FAMILY + random.below(FRIENDS),
                _ => FAMILY + FRIENDS + random.below(strangers),
            })
            .collect();
        present.sort_unstable();
        present.dedup();
        let is_video = random.below(100) == 0;
        for person in present {
            let look = match grown_up.get(person) {
                Some(grown_up) => blend(grown_up, &looks[person], 0.8 * day as f32 / DAYS as f32),
                None => looks[person].clone(),
            };
            let is_blurred = random.below(5) == 0;
            let kept = if is_blurred { 0.35 } else { 0.55 } + random.below(20) as f32 / 100.0;
            let shot = blend(&look, &random.direction(), kept);
            for second in 0..if is_video { 20 } else { 1 } {
                let face = Face {
                    rect: Rect([0.0, 0.0, 100.0, 100.0]),
                    score: 0.9,
                    eyes_open: 1.0,
                    smile: 0.0,
                    sharpness: if is_blurred { 0.1 } else { 0.5 },
                    turn: 0.1,
                    roll: None,
                    at: is_video.then_some(f64::from(second)),
                };
                let embedding = blend(&shot, &random.direction(), 0.97);
                sightings.push(Sighting::new(medium, face, embedding, taken));
                truth.push(person);
            }
        }
    }
    sightings.truncate(size);
    truth.truncate(size);
    (sightings, truth)
}

/// A unit vector that owes this share of its squared length to `first`.
fn blend(first: &[f32], second: &[f32], share: f32) -> Embedding {
    unit(first.iter().zip(second).map(|(a, b)| share.sqrt() * a + (1.0 - share).sqrt() * b).collect())
}

fn unit(vector: Vec<f32>) -> Embedding {
    let length = vector.iter().map(|value| value * value).sum::<f32>().sqrt();
    vector.into_iter().map(|value| value / length).collect()
}

/// A linear congruential generator with Knuth's constants.
struct Random(u64);

impl Random {
    fn below(&mut self, limit: usize) -> usize {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (self.0 >> 33) as usize % limit
    }

    fn direction(&mut self) -> Embedding {
        unit((0..DIMENSIONS).map(|_| self.below(2001) as f32 - 1000.0).collect())
    }
}
