use mekiki_domain::findings::Bodies;
use mekiki_domain::pipeline::PoseSettings;

use super::*;
use crate::pixels::distance;

fn settings() -> &'static PoseSettings {
    &standard().blazepose
}

#[test]
fn keypoints_are_in_cocos_order_and_in_pixels_of_the_original() {
    let frame = Frame::new(sample("astronaut"), Some(1.0), Size { width: 1024, height: 1024 });
    let bodies = ENGINE.pose(settings(), &frame, &[]).unwrap();
    let [pose] = &bodies.poses[..] else { panic!("{bodies:?}") };
    assert_eq!((pose.keypoints.len(), pose.at), (17, Some(1.0)));
    let nose_and_eyes = [[448.0, 252.0], [494.0, 206.0], [408.0, 202.0]];
    for (&[x, y, score], expected) in pose.keypoints.iter().zip(nose_and_eyes) {
        assert!(distance([x, y], expected) < 25.0 && score > 0.8, "{pose:?}");
    }
    let (left_shoulder, right_shoulder, ankle) = (pose.keypoints[5], pose.keypoints[6], pose.keypoints[16]);
    assert!(left_shoulder[0] > right_shoulder[0] + 200.0 && ankle[2] < 0.5, "{pose:?}");
}

#[test]
fn things_are_subjects_without_poses() {
    for (name, label) in [("cat", "cat"), ("coffee", "cup")] {
        let Bodies { subjects, poses } = ENGINE.pose(settings(), &photo(sample(name)), &[]).unwrap();
        assert!(subjects.iter().any(|subject| subject.label == label) && poses.is_empty(), "{subjects:?}");
    }
}

#[test]
fn people_past_the_cap_stay_subjects() {
    let frame = photo(side_by_side(&sample("astronaut"), &sample("grace-hopper")));
    let bodies = ENGINE.pose(&PoseSettings { max_poses: 1, ..settings().clone() }, &frame, &[]).unwrap();
    assert_eq!(bodies.subjects.iter().filter(|subject| subject.label == "person").count(), 2);
    assert_eq!(bodies.poses.len(), 1);
}

#[test]
fn someone_who_lies_gets_the_skeleton_that_they_have_upright() {
    let find = |picture| {
        let frame = photo(picture);
        let faces = Vec::from_iter(
            ENGINE.faces(&standard().checked_faces, &frame).unwrap().into_iter().map(|(face, _)| face),
        );
        let Bodies { subjects, mut poses } = ENGINE.pose(&standard().movenet, &frame, &faces).unwrap();
        assert_eq!(
            (poses.len(), subjects.iter().filter(|subject| subject.label == "person").count()),
            (1, 1)
        );
        poses.remove(0).keypoints.into_iter().map(|[x, y, _]| [x, y])
    };
    let upright = Vec::from_iter(find(sample("astronaut")));
    assert!(distance(upright[0], [225.0, 125.0]) < 15.0, "the nose is at {:?}", upright[0]);
    let (turned, back) = crate::pixels::quarter_turn(&sample("astronaut"));
    // The head and the shoulders; the legs are out of the picture.
    for (lying, upright) in find(turned).zip(upright).take(7) {
        assert!(distance(back.point(lying), upright) < 15.0, "{lying:?} {upright:?}");
    }
}
