//! The faces step.

mod detect;
mod embed;
mod expression;
mod search;

use std::sync::Arc;

use mekiki_domain::findings::{Embedding, Face, round_score};
use mekiki_domain::picture::Frame;
use mekiki_domain::pipeline::FacesSettings;

pub(crate) use self::detect::DETECTOR;
pub(crate) use self::embed::EMBEDDER;
pub(crate) use self::expression::MESH;
use crate::pixels::{Pyramid, fit_area};
use crate::runtime::Model;
use crate::{VisionError, report};

/// The detector sees faces down to 10 pixels, so here down to a fiftieth of a photo's short side.
const DETECTOR_AREA: f32 = 640.0 * 480.0;

pub(crate) struct Models {
    pub detector: Arc<Model>,
    pub embedder: Arc<Model>,
    pub mesh: Arc<Model>,
}

pub(crate) fn analyze(
    models: &Models,
    settings: &FacesSettings,
    frame: &Frame,
) -> Result<Vec<(Face, Embedding)>, VisionError> {
    let pyramid = Pyramid::new(&frame.picture, fit_area(frame.picture.size, DETECTOR_AREA));
    let mut found = search::find(&models.detector, &pyramid, settings.min_score)?;
    found.retain(|face| report::rect(frame, face.rect).area() > 0.0);
    found.sort_by(|a, b| b.rect.area().total_cmp(&a.rect.area()));
    found.truncate(settings.max_faces);
    let identities = embed::identify(&models.embedder, &pyramid, &found)?;
    let expressions = expression::read(&models.mesh, &pyramid, &found)?;
    let faces = found.iter().zip(identities).zip(expressions).map(|((found, identity), expression)| {
        let face = Face {
            rect: report::rect(frame, found.rect),
            score: round_score(found.score),
            eyes_open: round_score(expression.eyes_open),
            smile: round_score(expression.smile),
            sharpness: round_score(identity.sharpness),
            turn: round_score(expression.turn.max(found.turn())),
            at: frame.at,
        };
        (face, identity.embedding)
    });
    Ok(faces.collect())
}
