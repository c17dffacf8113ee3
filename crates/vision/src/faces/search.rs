//! Finds faces at any roll for little more than the cost of one pass. Only doubtful places get a
//! closer look, and the whole frame is turned only at a low resolution.
//!
//! The scores here were set on WIDER FACE photos, upright and turned by a quarter.

use std::f32::consts::{FRAC_PI_2, FRAC_PI_4, PI};
use std::iter::zip;

use mekiki_domain::geometry::Rect;
use mekiki_domain::picture::Picture;

use super::detect::{Detection, detect, one_for_each_face};
use super::{tiles, vetting};
use crate::pixels::{Beyond, Mapping, Pyramid, Square, direction, fit_area, quarter_turn, resized};
use crate::runtime::Model;
use crate::{VisionError, subjects};

/// Weaker candidates found no further faces.
const WORTH_A_LOOK: f32 = 0.35;

/// Tiles show far more patterns than a whole frame does, so a weak candidate is far less often a face.
const LEAST_TILE_SCORE: f32 = 0.6;

/// A clear, upright face scores more than this. At any other roll it can score nearly
/// as much, with landmarks that are wrongly upright.
const SURE: f32 = 0.91;

/// Turning gives a stray pattern more chances, so a turned face must score this much, and beat
/// its upright scores by the margin. Against the whole frame's score, it is enough to be sure.
const SURE_WHEN_TURNED: f32 = 0.8;
const TURNED_MARGIN: f32 = 0.02;

/// A face half way between two quarter turns scores at least this in one of them.
const PERHAPS_ASLANT: f32 = 0.6;

/// The whole frame tells a face from its surroundings better than a close look does.
const CLOSE_LOOK_SHARE: f32 = 1.0 / 3.0;

/// A close look shows the face at 48 pixels, where the detector is at its best.
const LOOK_PIXELS: usize = 96;
const LOOK_MARGIN: f32 = 2.0;
const LEAST_LOOK_SCORE: f32 = 0.2;

/// Bounds the work: of each pass's doubtful candidates, only the best get a close look.
const MOST_LOOKS: usize = 32;

/// The turned frame's pixels. Where a face was found, the sweep is only for a baby lying nearby.
const SWEEP_AREA: f32 = 384.0 * 288.0;
const SWEEP_AREA_BESIDE_FACES: f32 = 256.0 * 192.0;
const LEAST_SWEEP_SCORE: f32 = 0.5;

/// A face that fills the frame is too large for the first pass, but not at this size.
const CLOSE_UP_AREA: f32 = 128.0 * 96.0;

struct Search<'a> {
    detector: &'a Model,
    pyramid: &'a Pyramid<'a>,
}

/// With `subjects`, a frame with upright faces is turned only if it shows a body that has none of them.
pub(super) fn find(
    detector: &Model,
    pyramid: &Pyramid,
    subjects: Option<&subjects::Search>,
    in_tiles: bool,
    min_score: f32,
) -> Result<Vec<Detection>, VisionError> {
    let search = Search { detector, pyramid };
    let mut candidates =
        detect(detector, &[(&pyramid.small, pyramid.small_to_full())], WORTH_A_LOOK)?.concat();
    if in_tiles {
        candidates.extend(tiles::search(detector, pyramid.full, LEAST_TILE_SCORE)?);
        candidates = one_for_each_face(candidates);
    }
    let (mut faces, doubtful): (Vec<_>, Vec<_>) = candidates.into_iter().partition(|face| face.score >= SURE);
    let any_upright = faces.first().or(doubtful.first()).is_some_and(|best| best.score >= SURE_WHEN_TURNED);
    let (best, rest) = doubtful.split_at(doubtful.len().min(MOST_LOOKS));
    faces.extend(search.settle(best)?);
    faces.extend(rest);
    let kept = |faces: &[Detection]| {
        one_for_each_face(faces.iter().copied().filter(|face| face.score >= min_score).collect())
    };
    let are_all = subjects.filter(|_| any_upright).map(|subjects| vetting::are_all(subjects, &kept(&faces)));
    if are_all.transpose()? != Some(true) {
        faces.extend(search.sweep(&faces, any_upright)?);
    }
    Ok(kept(&faces))
}

impl Search<'_> {
    /// Looks closely at doubtful candidates: upright first, and turned if doubt remains.
    fn settle(&self, candidates: &[Detection]) -> Result<Vec<Detection>, VisionError> {
        let upright = self.look(candidates.iter().map(|candidate| Some((candidate.rect, [0.0]))))?;
        let in_doubt = zip(candidates, &upright).map(|(candidate, upright)| {
            upright
                .is_none_or(|face| face.score < SURE)
                .then_some((candidate.rect, [FRAC_PI_2, PI, -FRAC_PI_2]))
        });
        let quarters = self.look(in_doubt)?;
        let aslant = self.look_aslant(zip(&upright, &quarters).map(|(a, b)| better(*a, *b)))?;
        let looks = zip(upright, zip(quarters, aslant).map(|(a, b)| better(a, b)));
        Ok(zip(candidates, looks)
            .map(|(&candidate, (upright, turned))| settled(candidate, upright, turned))
            .collect())
    }

    /// Faces that left no trace in the upright pass. Where that found no likely face, this also
    /// tries upside down, and for a close-up.
    fn sweep(&self, known: &[Detection], any_upright: bool) -> Result<Vec<Detection>, VisionError> {
        let reduced = |picture: &Picture, area| {
            let small = resized(picture, fit_area(picture.size, area)).into_owned();
            let mapping = Mapping::stretching(small.size, self.pyramid.full.size);
            (small, mapping)
        };
        let turned = |(picture, mapping): &(Picture, Mapping)| {
            let (turned, back) = quarter_turn(picture);
            (turned, back.then(*mapping))
        };
        let upright =
            reduced(&self.pyramid.small, if any_upright { SWEEP_AREA_BESIDE_FACES } else { SWEEP_AREA });
        let left = turned(&upright);
        let upside_down = turned(&left);
        let mut views = vec![left, turned(&upside_down)];
        if !any_upright {
            views.extend([upside_down, reduced(&upright.0, CLOSE_UP_AREA)]);
        }
        let is_new = |candidate: &Detection| {
            !known.iter().any(|face| face.score >= SURE_WHEN_TURNED && face.is_at(candidate.rect))
        };
        let pictures = Vec::from_iter(views.iter().map(|(picture, mapping)| (picture, *mapping)));
        let candidates = zip(detect(self.detector, &pictures, LEAST_SWEEP_SCORE)?, &views);
        let seen = self.look(candidates.flat_map(|(candidates, (_, mapping))| {
            let angle = direction([0.0; 2], mapping.across);
            candidates.into_iter().filter(is_new).take(MOST_LOOKS).map(move |face| Some((face.rect, [angle])))
        }))?;
        let aslant = self.look_aslant(seen.iter().copied())?;
        let found = zip(seen, aslant).filter_map(|(a, b)| better(a, b));
        Ok(found.filter(|face| face.score >= SURE_WHEN_TURNED).collect())
    }

    /// Looks an eighth of a turn to each side of those that are likely faces, but not yet sure.
    fn look_aslant(
        &self,
        faces: impl Iterator<Item = Option<Detection>>,
    ) -> Result<Vec<Option<Detection>>, VisionError> {
        self.look(faces.map(|face| {
            let face = face.filter(|face| (PERHAPS_ASLANT..SURE).contains(&face.score))?;
            Some((face.rect, [face.roll() - FRAC_PI_4, face.roll() + FRAC_PI_4]))
        }))
    }

    /// For each box, the best sight of its face from any of its angles. All go to the model together.
    fn look<const ANGLES: usize>(
        &self,
        places: impl Iterator<Item = Option<(Rect, [f32; ANGLES])>>,
    ) -> Result<Vec<Option<Detection>>, VisionError> {
        let places = Vec::from_iter(places);
        let squares = places
            .iter()
            .flatten()
            .flat_map(|&(rect, angles)| angles.map(|angle| Square::around(rect, LOOK_MARGIN, angle)));
        let patches = Vec::from_iter(squares.map(|square| {
            (self.pyramid.patch(square, LOOK_PIXELS, Beyond::Black), square.mapping(LOOK_PIXELS))
        }));
        let pictures = Vec::from_iter(patches.iter().map(|(patch, mapping)| (patch, *mapping)));
        let mut seen = detect(self.detector, &pictures, LEAST_LOOK_SCORE)?.into_iter();
        let mut best_at = |rect| {
            let faces = seen.by_ref().take(ANGLES).flatten();
            faces.filter(|face| face.is_at(rect)).max_by(|a, b| a.score.total_cmp(&b.score))
        };
        Ok(places.into_iter().map(|place| best_at(place?.0)).collect())
    }
}

/// What the whole frame and the close looks together say of a candidate.
fn settled(candidate: Detection, upright: Option<Detection>, turned: Option<Detection>) -> Detection {
    let upright_score = upright.map_or(0.0, |face| face.score);
    let to_beat =
        SURE_WHEN_TURNED.max(upright_score + TURNED_MARGIN).max(SURE.min(candidate.score + TURNED_MARGIN));
    if let Some(face) = turned.filter(|face| face.score >= to_beat) {
        return face;
    }
    let score = candidate.score + CLOSE_LOOK_SHARE * (upright_score - candidate.score);
    let Some(close) = upright else { return Detection { score, ..candidate } };
    let share = close.score / (close.score + candidate.score);
    let (far, near) = (candidate.rect.0, close.rect.0);
    let rect = Rect(std::array::from_fn(|index| far[index] + share * (near[index] - far[index])));
    Detection { rect, score, ..if share > 0.5 { close } else { candidate } }
}

fn better(a: Option<Detection>, b: Option<Detection>) -> Option<Detection> {
    a.into_iter().chain(b).max_by(|a, b| a.score.total_cmp(&b.score))
}
