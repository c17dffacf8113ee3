//! Finds people at any quarter turn. Both models know only upright ones, so they are shown the frame
//! turned, but only where something hints at that. The numbers were set on COCO photos, upright and turned.

use std::collections::BTreeSet;

use mekiki_domain::findings::Face;
use mekiki_domain::picture::SubjectBox;
use mekiki_domain::pipeline::PoseSettings;

use super::{Skeleton, largest_people, movenet};
use crate::VisionError;
use crate::detection::distinct;
use crate::pixels::nearest_quarters;
use crate::runtime::Model;
use crate::subjects::{self, PERSON, SAME_SUBJECT_OVERLAP, Search};

/// A box wider than it is tall is also read turned, unless its keypoints' mean score reaches this.
const SURE_UPRIGHT: f32 = 0.5;

/// A turned reading with a lower mean score shows nobody.
const LEAST_TURNED: f32 = 0.25;

/// Most people are upright, so a turned reading must beat that by this much.
const UPRIGHT_LEAD: f32 = 0.05;

/// Of the box's score, beside that of the keypoints.
const BOX_WEIGHT: f32 = 0.1;

/// Boxes of two turns that overlap more than this show one person.
const SAME_PERSON_OVERLAP: f32 = 0.4;

type Posed = (SubjectBox, Skeleton);

struct Reading {
    person: SubjectBox,
    quarters: usize,
    skeleton: Skeleton,
}

/// All subjects, and the people who get a skeleton, the largest first.
pub(super) fn find_people(
    landmarks: &Model,
    settings: &PoseSettings,
    search: &Search,
    upright: Vec<SubjectBox>,
    faces: &[Face],
) -> Result<(Vec<SubjectBox>, Vec<Posed>), VisionError> {
    let read = |people: Vec<SubjectBox>, quarters: usize| {
        let boxes = Vec::from_iter(people.iter().map(|person| (person.rect, quarters)));
        let skeletons = movenet::locate(landmarks, search.pyramid(), &boxes)?;
        let readings = people.into_iter().zip(skeletons).map(|(person, skeleton)| Reading {
            person,
            quarters,
            skeleton,
        });
        Ok::<_, VisionError>(Vec::from_iter(readings))
    };
    let mut readings = read(largest_people(&upright, settings.max_poses), 0)?;
    let mut turns = BTreeSet::from_iter(
        faces.iter().filter_map(|face| face.roll).map(|roll| nearest_quarters(roll.to_radians())),
    );
    let is_wide = |Reading { person, .. }: &&Reading| person.rect.0[2] > person.rect.0[3];
    let wide = Vec::from_iter(
        readings.iter().filter(is_wide).filter(|it| it.sureness() < SURE_UPRIGHT).map(|it| it.person),
    );
    for quarters in [1, 3] {
        let turned = read(wide.clone(), quarters)?;
        let is_better = |turned: &Reading| {
            readings.iter().any(|it| it.person.rect == turned.person.rect && it.merit() < turned.merit())
        };
        turns.extend(turned.iter().any(is_better).then_some(quarters));
        readings.extend(turned);
    }
    for quarters in turns.into_iter().filter(|&quarters| quarters > 0) {
        let found = search.find(quarters, settings.min_score)?;
        readings.extend(read(largest_people(&found, settings.max_poses), quarters)?);
    }
    readings.retain(|reading| reading.quarters == 0 || reading.sureness() >= LEAST_TURNED);
    let repeats = |one: &Reading, better: &Reading| {
        let limit = if one.quarters == better.quarters { SAME_SUBJECT_OVERLAP } else { SAME_PERSON_OVERLAP };
        one.person.rect.overlap(better.person.rect) > limit
    };
    let mut people = distinct(readings, usize::MAX, Reading::merit, repeats);
    people.sort_by(|a, b| b.person.rect.area().total_cmp(&a.person.rect.area()));
    people.truncate(settings.max_poses);
    let lying = Vec::from_iter(people.iter().filter(|it| it.quarters > 0).map(|it| it.person));
    let is_replaced = |seen: &SubjectBox| {
        seen.label == PERSON && lying.iter().any(|it| it.rect.overlap(seen.rect) > SAME_PERSON_OVERLAP)
    };
    let all = upright.into_iter().filter(|seen| !is_replaced(seen)).chain(lying.iter().copied());
    Ok((
        subjects::without_repeats(all.collect()),
        people.into_iter().map(|it| (it.person, it.skeleton)).collect(),
    ))
}

impl Reading {
    fn sureness(&self) -> f32 {
        self.skeleton.iter().map(|(_, score)| score).sum::<f32>() / self.skeleton.len() as f32
    }

    fn merit(&self) -> f32 {
        self.sureness() + BOX_WEIGHT * self.person.score - if self.quarters > 0 { UPRIGHT_LEAD } else { 0.0 }
    }
}
