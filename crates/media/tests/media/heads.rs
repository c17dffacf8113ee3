//! Heads that show no face are kept as faces are.

use mekiki_domain::findings::{Pose, Subject};
use mekiki_domain::geometry::{Rect, Size};
use mekiki_domain::heads::{faces_to_keep, headwear};
use mekiki_domain::media_info::Kind;
use mekiki_media::render::framing::Framing;
use mekiki_media::render::layout::Layout;

use crate::rendering::*;

const PICTURE: Size = Size { width: 4032, height: 3024 };
const STANDING: Rect = Rect([150.0, 100.0, 900.0, 2800.0]);
const STANDINGS_HEAD: Rect = Rect([420.0, 100.0, 360.0, 440.0]);

fn subject(label: &str, rect: Rect) -> Subject {
    Subject { label: label.into(), rect, score: 0.9, at: None }
}

fn pose(rect: Rect, [x, y]: [f32; 2], shoulders: [[f32; 2]; 2], score: f32) -> Pose {
    let points = [0.0, -30.0, 30.0, -90.0, 90.0].map(|aside| [x + aside, y]).into_iter().chain(shoulders);
    let mut keypoints = Vec::from_iter(points.map(|[x, y]| [x, y, score]));
    keypoints.resize(17, [0.0; 3]);
    Pose { rect, score: 0.9, keypoints, at: None }
}

fn standing_pose(score: f32) -> Pose {
    pose(STANDING, [600.0, 350.0], [[330.0, 680.0], [870.0, 680.0]], score)
}

/// What the first and last frames of movies, and every page of a book, show of the picture.
fn windows(faces: &[Rect]) -> Vec<Rect> {
    let framings = [Kind::Photo, Kind::Video].map(|kind| Framing::new(PICTURE, faces, LANDSCAPE, kind));
    let pages = (0..23).map(|place| Layout::new(PICTURE, faces, [40.0, 10.0], place).crop);
    framings.iter().flat_map(|framing| [framing.first, framing.last]).chain(pages).collect()
}

#[test]
fn no_movie_or_page_cuts_a_head_that_shows_no_face() {
    let lying = Rect([100.0, 2300.0, 2800.0, 700.0]);
    let lying_pose = pose(lying, [330.0, 2780.0], [[650.0, 2550.0], [650.0, 2950.0]], 0.9);
    let lying_head = Rect([100.0, 2610.0, 430.0, 350.0]);
    let upside_down = pose(STANDING, [600.0, 2600.0], [[330.0, 2300.0], [870.0, 2300.0]], 0.9);
    for (case, seen, pose, head) in [
        ("with a pose", subject("person", STANDING), Some(standing_pose(0.9)), STANDINGS_HEAD),
        ("with an unsure pose", subject("person", STANDING), Some(standing_pose(0.1)), STANDINGS_HEAD),
        ("with a wrong pose", subject("person", STANDING), Some(upside_down), STANDINGS_HEAD),
        ("with no pose", subject("person", STANDING), None, STANDINGS_HEAD),
        ("lying", subject("person", lying), Some(lying_pose), lying_head),
        ("lying with no pose", subject("person", lying), None, lying_head),
        ("a dog", subject("dog", lying), None, lying_head),
    ] {
        assert!(!windows(&[]).iter().all(|&window| holds(window, head, 1.0)), "{case} needs no care");
        for window in windows(&faces_to_keep(PICTURE, &[], &Vec::from_iter(&pose), &[&seen])) {
            assert!(holds(window, head, 1.0), "{case}: {window:?}");
        }
    }
}

#[test]
fn a_hood_is_kept_as_high_as_the_persons_box_reaches_and_a_raised_arm_is_not() {
    let (face, hood) = (Rect([1700.0, 900.0, 700.0, 800.0]), Rect([1700.0, 200.0, 700.0, 700.0]));
    let hats = headwear(&[face], &[&subject("person", Rect([1200.0, 200.0, 1700.0, 2800.0]))]);
    let keeps_it = |faces: &[Rect]| windows(faces).iter().all(|&window| holds(window, hood, 1.0));
    assert!(!keeps_it(&[face]) && keeps_it(&[&[face][..], &hats].concat()));
    assert_eq!(headwear(&[Rect([480.0, 700.0, 240.0, 290.0])], &[&subject("person", STANDING)]), []);
}

#[test]
fn someone_who_stands_still_fills_the_frame() {
    let faces = faces_to_keep(PICTURE, &[], &[&standing_pose(0.9)], &[&subject("person", STANDING)]);
    assert_eq!(Framing::new(PICTURE, &faces, LANDSCAPE, Kind::Photo).target, whole(LANDSCAPE));
}

#[test]
fn a_face_stands_for_one_person_and_things_and_far_people_do_not_count() {
    let (face, person) = (Rect([480.0, 230.0, 240.0, 290.0]), subject("person", STANDING));
    let (chair, far) = (subject("chair", STANDING), subject("person", Rect([3000.0, 10.0, 60.0, 180.0])));
    assert_eq!(faces_to_keep(PICTURE, &[face], &[&standing_pose(0.9)], &[&person, &chair, &far]), [face]);
    let behind = subject("person", Rect([300.0, 20.0, 1200.0, 2900.0]));
    assert_eq!(faces_to_keep(PICTURE, &[face], &[], &[&person, &behind]).len(), 2);
}
