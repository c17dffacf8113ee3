//! Whether the edge of a frame cuts people off. Legs that leave by the bottom are ordinary framing.

use super::FrameFindings;
use crate::findings::Pose;
use crate::geometry::{Rect, Size};

/// A box this near to an edge, as a share of the picture's side, touches it.
const EDGE_MARGIN: f32 = 0.01;

/// COCO's keypoints begin with the nose, eyes and ears.
const HEAD_POINTS: usize = 5;

/// The head's part in a person being whole.
const HEAD_SHARE: f32 = 0.7;

/// The model puts a head that it cannot see anywhere. In 60 photos with the heads cropped off, it was surer than this of two.
const SEEN_HEAD: f32 = 0.5;

/// Someone without a head who fills this share of the frame spoils it. Smaller ones are passing by.
const PROMINENT: f32 = 0.1;

/// How whole each person is, from 0 to 1, with their area.
pub(super) fn of_each_person<'a>(
    moment: &'a FrameFindings,
    size: Size,
) -> impl Iterator<Item = (f32, f32)> + 'a {
    let posed = moment.poses.iter().map(|&pose| (pose.rect, Some(pose)));
    let is_unposed = |rect: &Rect| moment.poses.iter().all(|pose| pose.rect != *rect);
    let people =
        moment.subjects.iter().filter(|subject| subject.label == "person").map(|subject| subject.rect);
    posed.chain(people.filter(is_unposed).map(|rect| (rect, None))).map(move |(rect, pose)| {
        let has_face = moment.faces.iter().any(|face| rect.holds(face.rect.centre()));
        let touches_top = rect.0[1] <= EDGE_MARGIN * size.height as f32;
        let whole = match touches_top && !has_face && pose.is_none_or(|pose| head_score(pose) < SEEN_HEAD) {
            true => 1.0 - (rect.area() / size.area() / PROMINENT).min(1.0),
            false => pose.map_or(1.0, |pose| wholeness(pose, size)),
        };
        (whole, rect.area())
    })
}

/// 1 unless the top or a side cuts the person.
fn wholeness(pose: &Pose, size: Size) -> f32 {
    let (width, height) = (size.width as f32, size.height as f32);
    let [[left, top], [right, _]] = pose.rect.corners();
    let clear = (left / width).min(top / height).min(1.0 - right / width) > EDGE_MARGIN;
    let Some((head, body)) = pose.keypoints.split_at_checked(HEAD_POINTS).filter(|_| !clear) else {
        return 1.0;
    };
    let share_inside = |points: &[[f32; 3]]| {
        let inside = points.iter().filter(|[x, y, _]| (0.0..=width).contains(x) && *y >= 0.0);
        inside.count() as f32 / points.len().max(1) as f32
    };
    HEAD_SHARE * head_score(pose) * share_inside(head) + (1.0 - HEAD_SHARE) * share_inside(body)
}

/// Of the surest keypoint of the head that is not above the frame.
fn head_score(pose: &Pose) -> f32 {
    let head = pose.keypoints.iter().take(HEAD_POINTS).filter(|[_, y, _]| *y >= 0.0);
    head.map(|[.., score]| *score).fold(0.0, f32::max)
}
