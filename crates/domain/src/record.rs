//! The record of a medium, as the API returns it and the CLI prints it.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::analysis::{Quality, Scene};
use crate::capture::Captured;
use crate::decisions::Decided;
use crate::findings::{Embedding, Face, Pose, Subject};
use crate::geometry::{Rect, Size, union};
use crate::heads::{faces_to_keep, heads, headwear};
use crate::ids::{AlbumId, BurstId, MediumId, PersonId, UploadId};
use crate::media_info::{Cause, Kind, Location};
use crate::places::PlaceName;

/// With this on either side, a second spans the default gap between two samples.
const SAMPLE_REACH_SECONDS: f64 = 0.5;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Record {
    pub id: MediumId,
    /// That of the first upload which has one.
    pub external_id: Option<String>,
    pub album_id: AlbumId,
    pub album_external_id: Option<String>,
    /// All that resolve to it, in the order of arrival, with the video of a Live Photo last.
    pub uploads: Vec<UploadIds>,
    /// Of its bytes. Null for a reference or a presigned upload until a worker has read it.
    pub sha256: Option<String>,
    /// When the analysis that it shows was published.
    pub analyzed_at: Option<Timestamp>,
    pub file: String,
    pub status: Status,
    pub error: Option<Cause>,
    pub pipeline: String,
    pub favorite: bool,
    pub hidden: bool,
    /// Every file that it refers to is gone from a folder that is still there. Searches and keepsakes leave it out.
    #[serde(default)]
    #[schema(required)]
    pub missing: bool,
    #[serde(flatten)]
    pub content: Content,
    /// Only where they were asked for.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub embeddings: Option<Vec<StepEmbeddings>>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct UploadIds {
    pub id: UploadId,
    pub external_id: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct StepEmbeddings {
    pub step: String,
    /// The SHA-256 of the model. Only one model's vectors can be compared.
    pub model: String,
    /// For `faces`, one for each face, in their order.
    #[schema(value_type = Vec<Vec<f32>>)]
    pub vectors: Vec<Embedding>,
}

/// All null or empty until the medium is analysed.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Content {
    pub kind: Option<Kind>,
    pub width: Option<u32>,
    pub height: Option<u32>,
    /// Seconds.
    pub duration: Option<f64>,
    pub captured: Option<Captured>,
    /// Null for a read key without `originals`.
    pub location: Option<Location>,
    /// Null without a position, and more than 50 km from any town.
    pub place: Option<PlaceName>,
    pub camera: Option<String>,
    /// Whether the photo's file is cut short, so that part of the picture is missing.
    #[serde(default)]
    #[schema(required)]
    pub damaged: bool,
    /// Whether the photo has the video half of a Live Photo.
    pub live: bool,
    pub faces: Vec<SeenFace>,
    /// Those that the models missed, and a user drew.
    #[serde(default)]
    #[schema(required)]
    pub drawn_faces: Vec<DrawnFace>,
    pub poses: Vec<Pose>,
    pub subjects: Vec<Subject>,
    pub scenes: Vec<Scene>,
    /// What a crop should keep: the heads of people and pets. Null where there are none.
    pub focal_box: Option<Rect>,
    pub quality: Option<Quality>,
    /// Where a video's best second starts.
    pub best_second: Option<f64>,
    pub burst: Option<BurstPlace>,
    /// The results of the steps that an operator added, by the step's name.
    pub outputs: BTreeMap<String, serde_json::Value>,
    /// Only where the pipeline has `[decisions]`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub decisions: Option<Decided>,
}

impl Content {
    pub fn size(&self) -> Option<Size> {
        Some(Size { width: self.width?, height: self.height? })
    }

    /// In a video, those of its best second.
    pub fn faces_to_keep(&self, with_headwear: bool) -> Option<Vec<Rect>> {
        // A second that a step chose may lie between two samples.
        let is_given = self.decisions.as_ref().is_some_and(|decided| decided.best_second.is_some());
        let reach = if is_given { SAMPLE_REACH_SECONDS } else { 0.0 };
        let is_shown = |at: Option<f64>| {
            at.zip(self.best_second)
                .is_none_or(|(at, start)| (start - reach..=start + 1.0 + reach).contains(&at))
        };
        let faces = self.faces.iter().filter(|seen| is_shown(seen.face.at)).map(|seen| seen.face.rect);
        let faces = Vec::from_iter(faces.chain(self.drawn_faces.iter().map(|drawn| drawn.rect)));
        let poses = Vec::from_iter(self.poses.iter().filter(|pose| is_shown(pose.at)));
        let subjects = Vec::from_iter(self.subjects.iter().filter(|subject| is_shown(subject.at)));
        let hats = if with_headwear { headwear(&faces, &subjects) } else { Vec::new() };
        Some([faces_to_keep(self.size()?, &faces, &poses, &subjects), hats].concat())
    }

    /// Moves the results of these steps from `outputs` to the faces that they are of.
    pub fn with_face_outputs(mut self, steps: &[String]) -> Self {
        for step in steps {
            if let Some(serde_json::Value::Array(results)) = self.outputs.remove(step) {
                for (face, result) in self.faces.iter_mut().zip(results) {
                    face.outputs.insert(step.clone(), result);
                }
            }
        }
        self
    }

    pub fn with_focal_box(self) -> Self {
        let around_heads = || {
            let [start, end] = union(&heads(&self.faces_to_keep(false)?, 1.0, self.size()?))?.corners();
            Some(Rect::spanning(start.map(f32::floor), end.map(f32::ceil)).within(self.size()?))
        };
        Self { focal_box: around_heads(), ..self }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Pending,
    Analyzed,
    /// The file is at fault.
    Rejected,
    /// The system is at fault.
    Failed,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct SeenFace {
    #[serde(flatten)]
    pub face: Face,
    pub person: Option<PersonId>,
    /// Known where the person has a birth date and the day of capture is known.
    pub age_months: Option<u32>,
    /// The results of an operator's steps with `each = "face"`, by the step's name. Left out where there are none.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub outputs: BTreeMap<String, serde_json::Value>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct DrawnFace {
    #[serde(rename = "box")]
    pub rect: Rect,
    pub person: PersonId,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct BurstPlace {
    pub id: BurstId,
    pub best: bool,
    /// Whether a user chose this shot as the best.
    pub pinned: bool,
    /// From another program: 5 puts the shot first, and -1, a rejection, last. Left out for any other.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub stars: Option<i8>,
    pub size: u32,
    /// How many of those are hidden. To a read key, none.
    #[serde(default)]
    #[schema(required)]
    pub hidden: u32,
}

/// A medium that failed, or that waits for an original which is out of reach.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Failure {
    pub album_id: AlbumId,
    pub album_external_id: Option<String>,
    pub medium_id: MediumId,
    /// Of its uploads.
    pub external_ids: Vec<String>,
    pub file: String,
    pub state: FailureState,
    pub error: Cause,
    pub failures: i32,
    pub retry_at: Option<Timestamp>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum FailureState {
    /// Its folder is not mounted, or it fails and no other medium has succeeded meanwhile. This costs no attempts.
    Waiting,
    /// It runs again at `retry_at`.
    Retrying,
    /// It runs again only when asked.
    Parked,
}

/// One page of a list.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Page<T> {
    pub items: Vec<T>,
    /// The `cursor` of the next page; null after the last.
    pub next: Option<String>,
}
