//! Where the heads are that a crop should keep, also of people who look away, and of pets.

use crate::findings::{Pose, Subject};
use crate::geometry::{Rect, Size, extent, union};

/// Hair, ears and chin, as shares of a face's box, which runs from the brow to the chin. A baby's head
/// is the largest for its face, and sets these.
const ABOVE: f32 = 0.5;
const BESIDE: f32 = 0.25;
const BELOW: f32 = 0.2;
/// By the end of a zoom these margins may have shrunk to this share, so that close-ups move too.
pub const CLOSEST_ROOM: f32 = 0.7;
/// In heights of the face. What reaches higher is a raised arm, or someone else.
const TALLEST_HAT: f32 = 1.5;
/// A head may be at any end of these, so they are kept whole.
const PETS: [&str; 2] = ["cat", "dog"];
/// Someone smaller than this share of the picture's short side is background.
const SMALLEST_SUBJECT: f32 = 0.1;
/// COCO's nose, eyes and ears, and its shoulders.
const HEAD_POINTS: std::ops::Range<usize> = 0..5;
const SHOULDERS: std::ops::Range<usize> = 5..7;
const LEAST_POINT_SCORE: f32 = 0.5;
/// From the middle of a head to its edge, in distances from there to the middle of the shoulders.
const HEAD_RADIUS: f32 = 0.8;
/// Someone whose box is at least this tall for its width stands or sits, with their head at its top.
const UPRIGHT: f32 = 0.9;
/// How far down their box the head reaches at most, in widths and in heights of the box.
const HEAD_DEPTH: [f32; 2] = [0.8, 0.5];

/// `faces`, and for every other head a box that represents its face. All are of the same moment.
pub fn faces_to_keep(picture: Size, faces: &[Rect], poses: &[&Pose], subjects: &[&Subject]) -> Vec<Rect> {
    let matters =
        |subject: &&&Subject| subject.rect.long_side() >= picture.short_side() as f32 * SMALLEST_SUBJECT;
    let (mut people, mut pets) = (Vec::new(), Vec::new());
    for Subject { label, rect, .. } in subjects.iter().filter(matters) {
        if label == "person" {
            people.push(head_of(*rect, poses.iter().copied().find(|pose| pose.rect == *rect)));
        } else if PETS.contains(&label.as_str()) {
            pets.push(*rect);
        }
    }
    // A face is exact where these are guesses, and it is the face of one person only.
    for &face in faces {
        let holders = people.iter().enumerate().filter(|(_, head)| head.holds(face.centre()));
        if let Some((owner, _)) = holders.max_by(|a, b| a.1.overlap(face).total_cmp(&b.1.overlap(face))) {
            people.remove(owner);
        }
    }
    faces.iter().copied().chain(people.into_iter().chain(pets).map(face_for)).collect()
}

/// For each hat, hood or hairdo, a box that represents a face under it. Only a person's box shows how high it reaches.
pub fn headwear(faces: &[Rect], subjects: &[&Subject]) -> Vec<Rect> {
    let above = |&Rect([x, y, width, height]): &Rect| {
        let people = subjects
            .iter()
            .filter(|it| it.label == "person" && it.rect.holds([x + width / 2.0, y + height / 2.0]));
        let Rect([_, top, ..]) =
            people.map(|person| person.rect).min_by(|a, b| a.area().total_cmp(&b.area()))?;
        let is_headwear = (ABOVE * CLOSEST_ROOM..=TALLEST_HAT).contains(&((y - top) / height));
        is_headwear.then(|| face_for(Rect([x - width * BESIDE, top, width * (1.0 + 2.0 * BESIDE), y - top])))
    };
    faces.iter().filter_map(above).collect()
}

/// What the picture has of each head. `room` scales the usual margins.
pub fn heads(faces: &[Rect], room: f32, picture: Size) -> Vec<Rect> {
    let head = |&Rect([x, y, width, height]): &Rect| {
        let (beside, above, below) = (width * BESIDE * room, height * ABOVE * room, height * BELOW * room);
        Rect::spanning([x - beside, y - above], [x + width + beside, y + height + below]).within(picture)
    };
    faces.iter().map(head).filter(|head| head.area() > 0.0).collect()
}

/// The face whose closest margins make this head.
fn face_for(Rect([x, y, width, height]): Rect) -> Rect {
    let [beside, above, below] = [BESIDE, ABOVE, BELOW].map(|margin| margin * CLOSEST_ROOM);
    let (width, height) = (width / (1.0 + 2.0 * beside), height / (1.0 + above + below));
    Rect([x + width * beside, y + height * above, width, height])
}

/// The part of a person's box that holds their head. Keypoints can be wrong, above all from behind, so
/// the top of an upright box is always in it.
fn head_of(person: Rect, pose: Option<&Pose>) -> Rect {
    let Rect([left, top, width, height]) = person;
    let posed = pose.and_then(around_keypoints).filter(|head| person.holds(head.centre()));
    let crown = Rect([left, top, width, (width * HEAD_DEPTH[0]).min(height * HEAD_DEPTH[1])]);
    match (posed, height >= width * UPRIGHT) {
        (Some(head), true) if crown.holds(head.centre()) => {
            Rect::spanning([head.0[0], head.0[1].min(top)], head.corners()[1])
        }
        (Some(head), true) => union(&[head, crown]).unwrap_or(person),
        (Some(head), false) => head,
        (None, true) => crown,
        (None, false) => person,
    }
}

fn around_keypoints(pose: &Pose) -> Option<Rect> {
    let spread = |joints| {
        let points = pose.keypoints.get::<std::ops::Range<usize>>(joints)?.iter();
        let seen = points.filter(|[.., score]| *score >= LEAST_POINT_SCORE);
        union(&Vec::from_iter(seen.map(|&[x, y, _]| Rect([x, y, 0.0, 0.0]))))
    };
    let (head, shoulders) = (spread(HEAD_POINTS)?, spread(SHOULDERS)?);
    let ([x, y], [neck_x, neck_y]) = (head.centre(), shoulders.centre());
    // A bowed head lies between the shoulders, and then only their width gives its size.
    let [across, down] = extent(shoulders);
    let radius =
        ((x - neck_x).hypot(y - neck_y) * HEAD_RADIUS).max(across.hypot(down) / 3.0).max(head.long_side());
    Some(Rect([x - radius, y - radius, 2.0 * radius, 2.0 * radius]))
}
