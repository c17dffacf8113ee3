//! The faces step.

mod detect;
mod embed;
mod expression;
mod search;
mod tiles;
mod vetting;

use std::sync::Arc;

use mekiki_domain::findings::{Embedding, Face, round_score};
use mekiki_domain::picture::{Frame, Picture};
use mekiki_domain::pipeline::FacesSettings;

pub(crate) use self::detect::DETECTOR;
use self::detect::Detection;
pub(crate) use self::embed::EMBEDDER;
use self::expression::Expression;
pub(crate) use self::expression::MESH;
use crate::pixels::{Pyramid, fit_area};
use crate::runtime::Model;
use crate::subjects::Search;
use crate::{VisionError, report};

/// The detector sees faces down to 10 pixels, so here down to a fiftieth of a photo's short side.
const DETECTOR_AREA: f32 = 640.0 * 480.0;

/// In radians. Up to here, both models' landmarks gave equally good embeddings.
const MOST_LEVEL_ROLL: f32 = 0.2;
const MOST_READINGS: usize = 3;

pub(crate) struct Models {
    pub detector: Arc<Model>,
    pub embedder: Arc<Model>,
    pub mesh: Arc<Model>,
    pub subjects: Option<Arc<Model>>,
}

pub(crate) fn analyze(
    models: &Models,
    settings: &FacesSettings,
    frame: &Frame,
) -> Result<Vec<(Face, Embedding)>, VisionError> {
    let pyramid = Pyramid::of(frame, fit_area(frame.picture.size, DETECTOR_AREA));
    let subjects = models.subjects.as_ref().map(|detector| Search::new(detector, frame));
    let reasons = subjects.as_ref().filter(|_| !settings.always_rotate);
    let mut found =
        search::find(&models.detector, &pyramid, reasons, tiles::are_needed(frame), settings.min_score)?;
    found.retain(|face| report::rect(frame, face.rect).area() > 0.0);
    found.sort_by(|a, b| b.rect.area().total_cmp(&a.rect.area()));
    found.truncate(settings.max_faces);
    let expressions = read_level(&models.mesh, &pyramid, &mut found, MOST_READINGS)?;
    let mut read = Vec::from_iter(found.into_iter().zip(expressions));
    if let Some(subjects) = &subjects {
        vetting::drop_lookalikes(subjects, frame, &mut read)?;
    }
    let (found, expressions): (Vec<_>, Vec<_>) = read.into_iter().unzip();
    let identities = embed::identify(&models.embedder, &pyramid, &found)?;
    let faces = found.iter().zip(identities).zip(expressions).map(|((found, identity), expression)| {
        let face = Face {
            rect: report::rect(frame, found.rect),
            score: round_score(found.score),
            eyes_open: round_score(expression.eyes_open),
            smile: round_score(expression.smile),
            sharpness: round_score(identity.sharpness),
            turn: round_score(expression.turn.max(found.turn())),
            roll: Some(found.roll().to_degrees().round()).filter(|roll| roll.abs() > 45.0),
            at: frame.at,
        };
        (face, identity.embedding)
    });
    Ok(faces.collect())
}

/// What the embedder is shown of a frame's faces.
pub(crate) fn aligned_patches(
    detector: &Model,
    frame: &Frame,
    min_score: f32,
) -> Result<Vec<Picture>, VisionError> {
    let pyramid = Pyramid::of(frame, fit_area(frame.picture.size, DETECTOR_AREA));
    Ok(embed::patches(&pyramid, &search::find(detector, &pyramid, None, false, min_score)?))
}

/// Reads the faces' expressions. The detector's landmarks lag behind a tilted face, so there they are
/// replaced by the mesh's, and the face is read again if its crop proves to have been tilted.
fn read_level(
    mesh: &Model,
    pyramid: &Pyramid,
    faces: &mut [Detection],
    readings: usize,
) -> Result<Vec<Expression>, VisionError> {
    let (mut expressions, mut tilted) = (expression::read(mesh, pyramid, faces)?, Vec::new());
    for (index, (face, expression)) in faces.iter_mut().zip(&expressions).enumerate() {
        let Some(landmarks) = expression.landmarks else { continue };
        let by_mesh = Detection { landmarks, ..*face };
        let was_level = is_level(by_mesh.roll() - face.roll());
        if !(was_level && is_level(by_mesh.roll())) {
            *face = by_mesh;
        }
        tilted.extend((!was_level).then_some(index));
    }
    if readings > 1 && !tilted.is_empty() {
        let mut again = Vec::from_iter(tilted.iter().map(|&index| faces[index]));
        let read_again = read_level(mesh, pyramid, &mut again, readings - 1)?;
        for (index, read) in tilted.into_iter().zip(again.into_iter().zip(read_again)) {
            (faces[index], expressions[index]) = read;
        }
    }
    Ok(expressions)
}

fn is_level(roll: f32) -> bool {
    roll.cos() > MOST_LEVEL_ROLL.cos()
}
