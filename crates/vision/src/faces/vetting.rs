//! Compares faces with a frame's subjects. It drops what only looks like a face, such as a blob of solder, a bee or a
//! cat's ear: a real face fits the mesh or has a body. The numbers were set on WIDER FACE, COCO and Flickr8k photos.

use std::collections::BTreeSet;

use mekiki_domain::geometry::Rect;
use mekiki_domain::picture::{Frame, SubjectBox};

use super::detect::Detection;
use super::expression::Expression;
use super::tiles;
use crate::VisionError;
use crate::pixels::nearest_quarters;
use crate::subjects::{FAINTEST, PERSON, Search};

/// The mesh's logit. It fits some dogs a little, but none this well.
const SURE_FIT: f32 = 4.0;

/// Against the frame's long side. The body of a smaller face, as in a crowd, is often not found.
const SMALLEST_WITH_BODY: f32 = 0.04;

/// In a photo that is searched in tiles, such a body is seldom found, so the score decides. Wheels and leaves seldom reach it.
const SURE_IN_A_TILE: f32 = 0.72;

const LEAST_ANIMAL_SCORE: f32 = 0.4;
const ANIMALS: [&str; 7] = ["bird", "cat", "dog", "horse", "sheep", "cow", "bear"];

pub(super) fn drop_lookalikes(
    subjects: &Search,
    frame: &Frame,
    faces: &mut Vec<(Detection, Expression)>,
) -> Result<(), VisionError> {
    let is_large = |face: &Detection| {
        face.rect.long_side() >= SMALLEST_WITH_BODY * frame.picture.size.long_side() as f32
    };
    let in_tiles = tiles::are_needed(frame);
    let shows_sure_face = faces.iter().any(|(_, mesh)| mesh.fit >= SURE_FIT);
    let is_doubted = |(face, mesh): &(Detection, Expression)| {
        mesh.fit < SURE_FIT && (is_large(face) || !shows_sure_face || in_tiles)
    };
    let doubted = faces.iter().filter(|it| is_doubted(it));
    let turns = BTreeSet::from_iter(doubted.flat_map(|(face, _)| [0, nearest_quarters(face.roll())]));
    let mut seen = Vec::new();
    for quarters in turns {
        seen.extend(subjects.find(quarters, FAINTEST)?);
    }
    let is_believed = |(face, mesh): &(Detection, Expression)| {
        let holds = |subject: &SubjectBox| holds(subject, face.rect);
        let is_animal =
            |subject: &SubjectBox| ANIMALS.contains(&subject.label) && subject.score >= LEAST_ANIMAL_SCORE;
        let (is_in_a_crowd, is_far_away) = (!is_large(face) && !in_tiles, !is_large(face) && in_tiles);
        let has_body =
            seen.iter().any(|subject| subject.label == PERSON && (holds(subject) || is_in_a_crowd));
        let is_likely = mesh.fit > 0.0 || (is_far_away && face.score >= SURE_IN_A_TILE);
        has_body || (is_likely && !seen.iter().any(|subject| is_animal(subject) && holds(subject)))
    };
    faces.retain(|it| !is_doubted(it) || is_believed(it));
    Ok(())
}

/// Whether these faces account for every person or animal that the detector has a hint of. It may take a baby who
/// lies down for an animal or a toy.
pub(super) fn are_all(subjects: &Search, faces: &[Detection]) -> Result<bool, VisionError> {
    let may_have_face = |label| [PERSON, "teddy bear"].contains(&label) || ANIMALS.contains(&label);
    let mut bodies = subjects.find(0, FAINTEST)?;
    bodies.retain(|subject| may_have_face(subject.label));
    // The smallest first, so that a parent's face does not also count for the child on their arm.
    bodies.sort_by(|a, b| a.rect.area().total_cmp(&b.rect.area()));
    let mut faces = faces.to_vec();
    let mut takes_a_face = |body: &SubjectBox| {
        faces.iter().position(|face| holds(body, face.rect)).map(|index| faces.swap_remove(index)).is_some()
    };
    Ok(bodies.iter().all(&mut takes_a_face))
}

fn holds(subject: &SubjectBox, face: Rect) -> bool {
    subject.rect.shared_area(face) > face.area() / 2.0
}
