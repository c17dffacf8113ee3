use mekiki_domain::geometry::Rect;
use mekiki_domain::media_info::Kind;
use mekiki_media::render::framing::{Framing, ZOOM};
use proptest::prelude::*;
use proptest::sample::select;

use crate::rendering::*;

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn heads_stay_whole_and_nothing_is_stretched(
        (picture, faces) in pictures(),
        frame in select(vec![LANDSCAPE, PORTRAIT]),
        kind in select(vec![Kind::Photo, Kind::Video]),
        progress in 0.0..=1.0f32,
    ) {
        let framing = Framing::new(picture, &faces, frame, kind);
        let (window, Rect(target)) = (framing.window(progress), framing.target);
        prop_assert!(holds(whole(picture), window, 0.01) && holds(whole(frame), framing.target, 0.0));
        prop_assert!(target.iter().all(|length| length % 2.0 == 0.0) && framing.target.area() > 0.0);
        for head in faces.iter().map(|&face| head(face, picture)).filter(|head| head.area() > 0.0) {
            prop_assert!(holds(window, head, 1.0), "{framing:?}");
        }
        let scale = framing.target.long_side() / window.long_side();
        prop_assert!((window.0[2] * scale - target[2]).abs() <= 2.0 && (window.0[3] * scale - target[3]).abs() <= 2.0);
        prop_assert!(framing.first.area() >= picture.area() * 0.6);
        prop_assert!(holds(framing.first, framing.last, 0.01) && framing.first.0[2] <= framing.last.0[2] * ZOOM + 0.01);
        prop_assert!(kind == Kind::Photo || framing.first == framing.last);
    }

    #[test]
    fn the_date_never_hides_a_lone_face((picture, faces) in pictures(), progress in 0.0..=1.0f32) {
        let faces = &faces[..faces.len().min(1)];
        let framing = Framing::new(picture, faces, LANDSCAPE, Kind::Photo);
        let date = framing.caption([360.0, 84.0], picture, faces, LANDSCAPE);
        prop_assert!(holds(whole(LANDSCAPE), date, -50.0));
        for face in faces {
            let seen = seen_at(face.within(picture), framing.window(progress), framing.target);
            prop_assert_eq!(date.overlap(seen), 0.0);
        }
    }
}

#[test]
fn a_picture_fills_the_frame_unless_that_costs_a_face_or_too_much() {
    let (top, bottom) = (Rect([1000.0, 250.0, 400.0, 480.0]), Rect([2500.0, 2450.0, 400.0, 480.0]));
    for (picture, faces, frame, fills) in [
        (size(4032, 3024), vec![], LANDSCAPE, true),
        (size(4032, 3024), vec![top], LANDSCAPE, true),
        (size(4032, 3024), vec![bottom], LANDSCAPE, true),
        (size(4032, 3024), vec![top, bottom], LANDSCAPE, false),
        (size(4032, 3024), vec![top], PORTRAIT, false),
        (size(3024, 4032), vec![top], PORTRAIT, true),
        (size(3024, 4032), vec![top], LANDSCAPE, false),
        (size(12000, 3000), vec![], LANDSCAPE, false),
    ] {
        let framing = Framing::new(picture, &faces, frame, Kind::Photo);
        assert_eq!(framing.target == whole(frame), fills, "{picture:?} {faces:?} {frame:?}");
    }
}

#[test]
fn a_photo_moves_toward_its_face() {
    let face = Rect([3000.0, 900.0, 300.0, 360.0]);
    let Framing { first, last, .. } = Framing::new(size(4032, 3024), &[face], LANDSCAPE, Kind::Photo);
    assert!((first.0[2] / last.0[2] - ZOOM).abs() < 1e-3);
    assert!(first.centre()[0] + 40.0 < last.centre()[0] && last.centre()[0] < face.centre()[0]);
}
