use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;
use crate::geometry::Rect;

fn shot(second: i64, degrees: f32) -> Shot {
    let (sin, cos) = degrees.to_radians().sin_cos();
    let noon = jiff::civil::date(2024, 4, 6).at(12, 0, 0, 0);
    Shot {
        taken: noon + SignedDuration::from_secs(second),
        likeness: vec![cos, sin],
        threshold: 0.58,
        same_person: 0.54,
        ..Shot::default()
    }
}

#[test]
fn one_moment_is_close_in_both_time_and_likeness() {
    assert!(same_burst(&shot(0, 0.0), &shot(10, 10.0)));
    assert!(!same_burst(&shot(11, 0.0), &shot(0, 0.0)));
    assert!(!same_burst(&shot(0, 0.0), &shot(1, 80.0)));
    assert!(!same_burst(&shot(0, 0.0), &Shot { threshold: 0.99, ..shot(1, 10.0) }));
    assert!(!same_burst(&shot(0, 0.0), &Shot { likeness: vec![1.0, 0.0, 0.0], ..shot(0, 0.0) }));
}

fn framed(second: i64, layout: [u8; 4]) -> Shot {
    Shot { layout: layout.repeat(9), ..shot(second, 0.0) }
}

/// Each face has this side, and looks like this angle.
fn showing(second: i64, faces: &[(f32, f32)]) -> Shot {
    let face = |&(side, degrees): &(f32, f32)| {
        let rect = Rect([0.0, 0.0, side, side]);
        let face = Face {
            rect,
            score: 0.9,
            eyes_open: 1.0,
            smile: 0.0,
            sharpness: 0.5,
            turn: 0.0,
            roll: None,
            at: None,
        };
        (face, shot(0, degrees).likeness)
    };
    Shot { faces: faces.iter().map(face).collect(), ..shot(second, 0.0) }
}

#[test]
fn shots_that_mean_the_same_but_are_framed_otherwise_are_two_moments() {
    assert!(same_burst(&framed(0, [200, 180, 40, 30]), &framed(1, [100, 95, 25, 10])));
    assert!(!same_burst(&framed(0, [200, 180, 40, 30]), &framed(1, [200, 40, 180, 30])));
}

#[test]
fn prints_that_were_given_one_time_stay_apart_but_a_cropped_copy_joins() {
    let (first, moved) = (framed(0, [200, 180, 40, 30]), framed(0, [200, 120, 80, 30]));
    let with_face =
        |degrees, shot: &Shot| Shot { faces: showing(0, &[(100.0, degrees)]).faces, ..shot.clone() };
    let (portrait, another_print) = (with_face(0.0, &first), with_face(35.0, &moved));
    assert!(!same_burst(&portrait, &another_print));
    let by_camera =
        |second, print: &Shot| Shot { taken: shot(second, 0.0).taken, has_camera: true, ..print.clone() };
    assert_eq!(
        [0, 7].map(|second| same_burst(&by_camera(second, &portrait), &by_camera(second, &another_print))),
        [false, true]
    );
    assert!(same_burst(&portrait, &Shot { taken: shot(1, 0.0).taken, ..another_print }));
    assert!(same_burst(&portrait, &with_face(35.0, &framed(0, [190, 180, 45, 30]))));
    assert!(same_burst(&portrait, &with_face(10.0, &moved)) && same_burst(&first, &moved));
    assert!(!same_burst(&first, &Shot { likeness: shot(0, 45.0).likeness, ..moved }));
}

#[test]
fn an_overexposed_shot_joins_with_less_of_its_layout_or_of_its_likeness() {
    let (plain, washed_out) = (framed(0, [200, 150, 120, 60]), framed(1, [250, 255, 240, 245]));
    let unlike = Shot { likeness: shot(0, 60.0).likeness, ..framed(1, [255, 250, 220, 130]) };
    for shot in [washed_out, unlike] {
        assert!(!same_burst(&plain, &shot));
        assert!(same_burst(&plain, &Shot { clipped: 0.6, ..shot }));
    }
    let on_white = Shot { clipped: 0.6, ..framed(1, [255, 30, 100, 90]) };
    assert!(!same_burst(&plain, &on_white), "much of it is darker");
    let with_face = |side, degrees, shot: &Shot| Shot {
        faces: showing(0, &[(side, degrees)]).faces,
        short_side: 400,
        ..shot.clone()
    };
    let bright = Shot { clipped: 0.6, ..framed(1, [255, 250, 220, 130]) };
    let joins = |side| same_burst(&with_face(side, 0.0, &plain), &with_face(side, 90.0, &bright));
    assert_eq!([100.0, 300.0].map(joins), [true, false], "only a close-up still shows who it is");
}

#[test]
fn different_people_are_two_moments() {
    let (mother, son, daughter) = ((100.0, 0.0), (90.0, 90.0), (90.0, 180.0));
    for (rule, before, after, expected) in [
        ("one child, then another", vec![son], vec![daughter], false),
        ("each with their mother", vec![mother, son], vec![mother, daughter], false),
        ("the same child", vec![son], vec![(90.0, 120.0)], true),
        ("a child steps in", vec![mother], vec![mother, son], true),
        ("a child turns away", vec![son], vec![], true),
        ("passers-by", vec![mother, (40.0, 90.0)], vec![mother, (40.0, 180.0)], true),
    ] {
        assert_eq!(same_burst(&showing(0, &before), &showing(2, &after)), expected, "{rule}");
    }
}

#[test]
fn a_page_joins_nothing() {
    let labelled = |label: &str, shot: Shot| Shot { scenes: vec![label.into()], ..shot };
    for label in ["document", "receipt", "screenshot"] {
        assert!(!same_burst(&labelled(label, shot(0, 0.0)), &shot(1, 0.0)), "{label}");
    }
    let portrait = |second| showing(second, &[(100.0, 0.0)]);
    assert!(same_burst(&labelled("screenshot", portrait(0)), &portrait(1)));
}

#[test]
fn a_shot_between_two_others_joins_them() {
    let shots = [shot(16, 0.0), shot(5, 90.0), shot(0, 0.0), shot(8, 0.0), shot(60, 0.0)];
    assert_eq!(group(&shots), [vec![0, 2, 3], vec![1], vec![4]]);
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::with_cases(64) })]

    #[test]
    fn the_order_of_arrival_changes_nothing(
        (specs, order) in vec((0..120i64, 0.0..180f32), 0..24)
            .prop_flat_map(|specs| (Just(specs.clone()), Just(Vec::from_iter(0..specs.len())).prop_shuffle()))
    ) {
        let shots: Vec<_> = specs.iter().map(|&(second, degrees)| shot(second, degrees)).collect();
        let shuffled: Vec<_> = order.iter().map(|&index| shots[index].clone()).collect();
        let mut groups = group(&shuffled);
        for members in &mut groups {
            members.iter_mut().for_each(|index| *index = order[*index]);
            members.sort_unstable();
        }
        groups.sort();
        prop_assert_eq!(groups, group(&shots));
    }
}
