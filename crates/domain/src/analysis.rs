//! Combines the steps' results into what is published.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::findings::{Bodies, Face, Pose, Subject, View};
use crate::media_info::MediaInfo;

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
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Scene {
    pub label: String,
    pub score: f32,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Quality {
    /// From 0 to 1. A burst's best shot is the one with the highest.
    pub score: f32,
}

pub fn combine(_info: &MediaInfo, faces: Vec<Face>, bodies: Bodies, _views: &[View]) -> Analysis {
    Analysis {
        faces,
        poses: bodies.poses,
        subjects: bodies.subjects,
        scenes: vec![],
        quality: Quality { score: 0.0 },
        best_second: None,
    }
}
