//! Combines the steps' results into what is published.

mod best_second;
mod framing;
mod prompts;
mod ranking;
mod rating;
mod scene_cues;
mod scenes;
#[cfg(test)]
mod tests;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

pub use self::prompts::{Prompts, SceneLabel};
pub use self::rating::Rater;
pub use self::scene_cues::has_cues;
pub(crate) use self::scenes::{SCREENSHOT, is_paperwork};
use crate::decisions::{Decided, Given};
use crate::findings::{Bodies, Face, Pose, Subject, View};
use crate::media_info::MediaInfo;

/// Raise it when other things are decided from the same results. A backfill then publishes each medium again.
pub const ANALYSIS_REVISION: i32 = 2;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Analysis {
    /// As the faces step gave them, in the same order.
    pub faces: Vec<Face>,
    pub poses: Vec<Pose>,
    pub subjects: Vec<Subject>,
    pub scenes: Vec<Scene>,
    pub quality: Quality,
    /// Where a video's best second starts.
    pub best_second: Option<f64>,
    /// `None` where the pipeline has no decisions.
    pub decided: Option<Decided>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Scene {
    pub label: String,
    pub score: f32,
}

/// How good a photo, or a video's best frame, is. Each reason runs from 0, bad, to 1.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Quality {
    /// From 0 to 1. A burst's best shot is the one with the highest.
    pub score: f32,
    /// How people would rate the picture. Null where the scene model is not the built-in SigLIP, and no step rates it.
    pub rating: Option<f32>,
    pub sharpness: f32,
    pub exposure: f32,
    /// Null where no face could be read, as is `smiles`.
    pub eyes_open: Option<f32>,
    pub smiles: Option<f32>,
    /// 1 where nobody is cut off by the edge. Null where no person was found.
    pub framing: Option<f32>,
}

/// All that was found in one frame.
struct FrameFindings<'a> {
    view: &'a View,
    faces: Vec<&'a Face>,
    poses: Vec<&'a Pose>,
    subjects: Vec<&'a Subject>,
}

/// `views` has one entry for each frame, and a finding belongs to the frame with the same `at`.
pub fn combine(
    info: &MediaInfo,
    faces: Vec<Face>,
    bodies: Bodies,
    views: &[View],
    rater: Option<&Rater>,
    given: Given,
) -> Analysis {
    let moments: Vec<_> = views.iter().map(|view| FrameFindings::of(view, &faces, &bodies)).collect();
    // A step rates a video as a whole, which does not tell its frames apart.
    let shown = match given.best_second {
        Some(start) => best_second::nearest_frame(&moments, start),
        None => {
            best_second::best_frame(&moments, |moment| ranking::rate(moment, rater, None, info.size).score)
        }
    };
    let start = given.best_second.or_else(|| Some(shown?.view.at? - 0.5));
    Analysis {
        scenes: scenes::label(&moments, info.size),
        quality: shown
            .map(|moment| ranking::rate(moment, rater, given.rating, info.size))
            .unwrap_or_default(),
        best_second: start.map(|start| best_second::within(start, info.duration)),
        decided: None,
        faces,
        poses: bodies.poses,
        subjects: bodies.subjects,
    }
}

impl<'a> FrameFindings<'a> {
    fn of(view: &'a View, faces: &'a [Face], bodies: &'a Bodies) -> Self {
        Self {
            view,
            faces: faces.iter().filter(|face| face.at == view.at).collect(),
            poses: bodies.poses.iter().filter(|pose| pose.at == view.at).collect(),
            subjects: bodies.subjects.iter().filter(|subject| subject.at == view.at).collect(),
        }
    }
}
