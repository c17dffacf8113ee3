//! Rates one frame. The score is a product, so that no virtue makes up for a ruined picture.

use super::{FrameFindings, Quality, Rater, framing};
use crate::findings::{Face, View, round_score};
use crate::geometry::Size;

/// The most that each reason can take off the score. Chosen, not fitted: a blink outweighs the
/// small differences in sharpness within a burst, and a smile or a cut-off arm settles a tie.
const BLINK_COST: f32 = 0.3;
const NO_SMILE_COST: f32 = 0.1;
const CUT_OFF_COST: f32 = 0.15;

/// What counts where nothing was seen, so that a missed face neither wins nor loses a burst.
const UNKNOWN: f32 = 0.5;

/// Gives ordinary photos about the same score with a rating as without, since an album may hold both kinds.
const RATED_SCALE: f32 = 1.25;

/// Even among the worst shots, the other reasons must still decide.
const LEAST_RATING: f32 = 0.01;

/// The faces' part in sharpness: the background can be sharp while a child moves.
const FACE_SHARPNESS_SHARE: f32 = 0.3;

/// Highlights this bright make a well-lit picture.
const FULL_HIGHLIGHTS: f32 = 0.7;

/// What a wholly burnt-out frame loses. A white backdrop is no fault, so it is not everything.
const CLIPPING_COST: f32 = 0.7;

/// A `given` rating takes the place of all that is not about the people.
pub(super) fn rate(moment: &FrameFindings, rater: Option<&Rater>, given: Option<f32>, size: Size) -> Quality {
    let over_faces = |value: &dyn Fn(&Face) -> Option<f32>| {
        weighted_mean(
            moment.faces.iter().filter_map(|face| Some((value(face)?, face.score * face.rect.area()))),
        )
    };
    let (eyes_open, smiles) = (over_faces(&Face::known_eyes_open), over_faces(&Face::known_smile));
    let framing = weighted_mean(framing::of_each_person(moment, size));
    let whole_frame = moment.view.sharpness;
    let faces = over_faces(&|face| Some(face.sharpness)).unwrap_or(whole_frame);
    let sharpness = whole_frame + FACE_SHARPNESS_SHARE * (faces - whole_frame);
    let exposure = exposure(moment.view);
    let kept = |reason: Option<f32>, cost: f32| 1.0 - cost * (1.0 - reason.unwrap_or(UNKNOWN));
    // A face that cannot be read keeps its weight. Otherwise another face would decide for it.
    let of_all = |value: fn(&Face) -> Option<f32>| over_faces(&|face| value(face).or(Some(UNKNOWN)));
    let people = kept(of_all(Face::known_eyes_open), BLINK_COST)
        * kept(of_all(Face::known_smile), NO_SMILE_COST)
        * kept(framing, CUT_OFF_COST);
    let rating = rater.and_then(|rater| rater.rate(moment.view, sharpness));
    // A rating moves a little with a hand's drift, so focus counts once more, to settle a burst.
    let rated = |rating: f32| (RATED_SCALE * rating.max(LEAST_RATING) * sharpness.sqrt()).min(1.0);
    let picture = given.unwrap_or(rating.map_or(sharpness, rated) * exposure);
    Quality {
        // Finer than the reasons, so that near twins seldom tie.
        score: (picture * people * 1e5).round() / 1e5,
        rating: given.or(rating).map(round_score),
        sharpness: round_score(sharpness),
        exposure: round_score(exposure),
        eyes_open: eyes_open.map(round_score),
        smiles: smiles.map(round_score),
        framing: framing.map(round_score),
    }
}

/// Judged by the highlights and not by the mean, which would fault every night and snow scene.
fn exposure(view: &View) -> f32 {
    let lit = (view.highlights / FULL_HIGHLIGHTS).min(1.0).powi(2);
    // The root makes the first burnt-out patch count, as it does to the eye.
    lit * (1.0 - CLIPPING_COST * view.clipped.sqrt())
}

fn weighted_mean(values: impl Iterator<Item = (f32, f32)>) -> Option<f32> {
    let (sum, total) =
        values.fold((0.0, 0.0), |(sum, total), (value, weight)| (sum + value * weight, total + weight));
    (total > 0.0).then(|| sum / total)
}
