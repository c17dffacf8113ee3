//! The pose step: subjects, and keypoints for the people among them.

mod blazepose;
mod lying;
mod movenet;

use std::sync::Arc;

use mekiki_domain::findings::{Bodies, Face, Pose, Subject, round_score};
use mekiki_domain::picture::{Frame, SubjectBox};
use mekiki_domain::pipeline::{PoseFamily, PoseSettings};

use crate::pixels::Point;
use crate::runtime::{Model, Role};
use crate::subjects::{PERSON, Search};
use crate::{VisionError, report};

/// A person shorter than this, in pixels of the frame, has no joints to see.
const SMALLEST_PERSON: f32 = 48.0;

/// COCO's keypoints in pixels of the frame, each with its score.
type Skeleton = [(Point, f32); 17];

pub(crate) struct Models {
    pub detector: Arc<Model>,
    pub landmarks: Arc<Model>,
}

pub(crate) fn role(family: PoseFamily) -> &'static Role {
    match family {
        PoseFamily::BlazePose => &blazepose::LANDMARKS,
        PoseFamily::MoveNet => &movenet::MAPS,
    }
}

pub(crate) fn analyze(
    models: &Models,
    settings: &PoseSettings,
    frame: &Frame,
    faces: &[Face],
) -> Result<Bodies, VisionError> {
    let search = Search::new(&models.detector, frame);
    let upright = search.find(0, settings.min_score)?;
    let (subjects_seen, people) = match settings.family {
        PoseFamily::BlazePose => {
            let people = largest_people(&upright, settings.max_poses);
            let boxes = Vec::from_iter(people.iter().map(|person| person.rect));
            let skeletons = blazepose::locate(&models.landmarks, search.pyramid(), &boxes)?;
            (upright, people.into_iter().zip(skeletons).collect())
        }
        PoseFamily::MoveNet => lying::find_people(&models.landmarks, settings, &search, upright, faces)?,
    };
    let keypoint = |(point, score)| {
        let [x, y] = report::point(frame, point);
        [x, y, round_score(score)]
    };
    let poses = people.into_iter().map(|(person, skeleton): (SubjectBox, Skeleton)| Pose {
        rect: report::rect(frame, person.rect),
        score: round_score(person.score),
        keypoints: skeleton.map(keypoint).to_vec(),
        at: frame.at,
    });
    let subjects = subjects_seen.iter().map(|seen| Subject {
        label: seen.label.to_owned(),
        rect: report::rect(frame, seen.rect),
        score: round_score(seen.score),
        at: frame.at,
    });
    Ok(Bodies { subjects: subjects.collect(), poses: poses.collect() })
}

fn largest_people(subjects_seen: &[SubjectBox], most: usize) -> Vec<SubjectBox> {
    let is_posed = |seen: &SubjectBox| seen.label == PERSON && seen.rect.long_side() >= SMALLEST_PERSON;
    let mut people = Vec::from_iter(subjects_seen.iter().copied().filter(is_posed));
    people.sort_by(|a, b| b.rect.area().total_cmp(&a.rect.area()));
    people.truncate(most);
    people
}
