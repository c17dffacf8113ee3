use super::*;
use crate::people::is_clear;

#[track_caller]
fn check<const N: usize>(cases: [(&str, Vec<Sighting>, &str); N]) {
    for (rule, sightings, expected) in cases {
        assert_eq!(outcome(&sightings), expected, "{rule}");
    }
}

#[test]
fn a_clear_face_is_large_sharp_frontal_and_surely_a_face() {
    let clear = face(0, 0).face;
    assert!(is_clear(&clear));
    for spoiled in [
        Face { rect: Rect([0.0, 0.0, 20.0, 24.0]), ..clear },
        Face { sharpness: 0.2, ..clear },
        Face { turn: 0.8, ..clear },
        Face { score: 0.55, ..clear },
    ] {
        assert!(!is_clear(&spoiled), "{spoiled:?}");
    }
}

#[test]
fn a_burst_is_one_moment_and_founds_no_person() {
    let shot = |medium, burst| Sighting {
        burst: Some(crate::ids::BurstId(Uuid::from_u128(burst))),
        ..face(medium, 0)
    };
    check([
        ("one burst", vec![shot(0, 90), shot(1, 90), shot(2, 90)], "..."),
        ("two bursts", vec![shot(0, 90), shot(1, 91)], "xx"),
        ("a burst and a photo", vec![shot(0, 90), shot(1, 90), face(2, 0)], "xxx"),
    ]);
}

#[test]
fn clear_faces_in_two_media_found_a_person() {
    check([
        ("no faces", vec![], ""),
        (
            "two and a stranger",
            vec![face(0, 0), face(1, 120), face(2, 5), face(3, 125), face(4, 240)],
            "xyxy.",
        ),
        ("one video", (0..4).map(|second| face(0, 0).at(second)).collect(), "...."),
        ("a video and a photo", vec![face(0, 0).at(0), face(0, 1).at(1), face(1, 0)], "xxx"),
        ("unclear faces found no one", vec![face(0, 0).blurred(), face(1, 0).blurred(), face(2, 0)], "..."),
        ("an unclear face joins", vec![face(0, 0), face(1, 0), face(2, 20).blurred()], "xxx"),
        (
            "another model",
            vec![face(0, 0), face(1, 0), Sighting { embedding: vec![1.0], ..face(2, 0) }],
            "xx.",
        ),
    ]);
}

#[test]
fn doubtful_faces_neither_bridge_nor_guess() {
    let between = |more: Vec<Sighting>| faces(0..3, 0).chain(faces(3..6, 90)).chain(more).collect();
    let path = [15, 30, 60, 75].map(|degrees| face(degrees as u32, degrees).blurred());
    check([
        ("a path of unclear faces", between(path.to_vec()), "xxxyyyxxyy"),
        ("a near tie", between(vec![face(6, 45)]), "xxxyyy."),
        ("a plain lead", between(vec![face(6, 30)]), "xxxyyyx"),
    ]);
}

#[test]
fn two_faces_of_one_frame_are_two_people() {
    let with = |more: Vec<Sighting>| faces(0..12, 0).chain(more).collect();
    check([
        ("twins", faces(0..3, 0).chain(faces(0..3, 35)).collect(), "xxxyyy"),
        ("the better of two", with(vec![face(20, 0), face(20, 40)]), "xxxxxxxxxxxxx."),
        ("a collage", with(vec![face(20, 1), face(20, 2), face(20, 3)]), "xxxxxxxxxxxxxxx"),
        ("one frame of a video", with(vec![face(20, 0).at(1), face(20, 40).at(1)]), "xxxxxxxxxxxxx."),
        ("two frames", with(vec![face(20, 0).at(1), face(20, 40).at(2)]), "xxxxxxxxxxxxxx"),
        ("the user says otherwise", vec![face(0, 0).named(ANN), face(0, 1).named(ANN), face(1, 0)], "AAA"),
    ]);
}

#[test]
fn a_reflection_does_not_cut_a_person_in_two() {
    let sightings: Vec<_> = faces(0..12, 0).chain(faces(11..23, 25)).collect();
    let groups = regroup(&sightings, &births(), THRESHOLDS);
    assert_eq!(groups.len(), 1);
    assert!(groups[0].members.len() >= 22);
    assert!(!(groups[0].members.contains(&11) && groups[0].members.contains(&12)));
}

#[test]
fn collages_and_sheets_do_not_dissolve_a_person() {
    let parts = |media: std::ops::Range<u32>, angles: &'static [i32]| {
        media.flat_map(move |medium| angles.iter().map(move |&degrees| face(medium, degrees)))
    };
    let with = |more: Vec<Sighting>| faces(0..6, 0).chain(more).collect();
    check([
        ("two collages", with(parts(10..12, &[-15, -5, 5, 15]).collect()), &*"x".repeat(14)),
        ("three sheets", with(parts(10..13, &[10; 6]).collect()), &"x".repeat(24)),
        ("two pairs of photos", with(parts(10..12, &[0, 20]).collect()), "xxxxxxx.x."),
        ("one sheet is one moment", parts(0..1, &[0; 6]).collect(), "......"),
    ]);
}

#[test]
fn a_small_cluster_does_not_unsettle_a_large_one() {
    // The last face is about as like the pair as it is like the rest of its own person.
    let sightings: Vec<_> = faces(0..2, 70).chain(faces(2..30, 0)).chain([face(30, 34)]).collect();
    assert_eq!(outcome(&sightings), format!("xx{}", "y".repeat(29)));
}

#[test]
fn a_small_group_joins_a_large_one_unless_something_tells_them_apart() {
    // At 58°, they are 0.48 alike.
    let (child, in_a_hat) = (|| faces(0..30, 0), || faces(40..43, 58));
    let ending = |sightings: Vec<Sighting>| outcome(&sightings).split_off(sightings.len() - 4);
    let elder = child().map(|it| it.kept_by(BEN)).chain(in_a_hat().map(|it| it.in_year(2019)));
    for (rule, sightings, expected) in [
        ("a hat", child().chain(in_a_hat()).collect(), "xxxx"),
        ("too unlike", child().chain(faces(40..43, 66)).collect(), "xyyy"),
        ("too few to be sure", faces(0..15, 0).chain(in_a_hat()).collect(), "xyyy"),
        ("too many for a hat", child().chain(faces(40..50, 58)).collect(), "yyyy"),
        ("one photo together", child().chain(faces(29..32, 58)).collect(), "xyyy"),
        ("like two children", faces(50..80, 116).chain(child()).chain(in_a_hat()).collect(), "yzzz"),
        ("a twin who is never alone", child().chain(faces(25..30, 35)).collect(), "yyyy"),
        ("named", child().chain(in_a_hat().map(|it| it.kept_by(ANN))).collect(), "xAAA"),
        ("before the birth", elder.collect(), "Bxxx"),
    ] {
        assert_eq!(ending(sightings), expected, "{rule}");
    }
}

#[test]
fn a_face_returns_to_whom_it_left_and_a_deleted_persons_goes_to_nobody() {
    let ann = |more: Vec<Sighting>| faces(0..3, 0).map(|it| it.kept_by(ANN)).chain(more).collect();
    let was = |person, sighting| Sighting { was: vec![person], ..sighting };
    let orphaned = |sighting| Sighting { was_someone_else: true, ..sighting };
    check([
        ("however unlike", ann(vec![was(ANN, face(3, 150))]), "AAAA"),
        ("from a sibling", ann(vec![was(BEN, face(3, 0).kept_by(ANN).in_year(2021))]), "AAAB"),
        ("not before the birth", ann(vec![was(BEN, face(3, 0).in_year(2019))]), "AAAA"),
        ("not against the user's word", ann(vec![was(BEN, face(3, 0).named(ANN))]), "AAAA"),
        ("a deleted sibling", ann(faces(3..6, 10).map(orphaned).collect()), "AAAxxx"),
        ("their only photo", ann(vec![orphaned(face(3, 10))]), "AAA."),
        ("merged afterwards", ann(vec![orphaned(face(3, 10).kept_by(ANN))]), "AAAA"),
    ]);
}

#[test]
fn a_pair_that_stands_clear_of_the_crowd_needs_less_likeness() {
    // Faces share only their first axis. The pair is 0.52 alike.
    let seen = |medium: u32, embedding: Vec<f32>| Sighting { embedding, ..face(medium, 0) };
    let among_strangers = |count: usize, resemblance: f32| {
        let vector = |first: f32, axis: usize| {
            let mut vector = vec![0.0; 16];
            (vector[0], vector[axis]) = (first, (1.0 - first * first).sqrt());
            vector
        };
        let pair = [vector(0.52_f32.sqrt(), 1), vector(0.52_f32.sqrt(), 2)];
        let strangers = (0..count).map(|stranger| vector(resemblance, 3 + stranger));
        let sightings: Vec<_> =
            (0..).zip(pair.into_iter().chain(strangers)).map(|(medium, it)| seen(medium, it)).collect();
        outcome(&sightings)
    };
    assert_eq!(among_strangers(8, 0.2), "xx........");
    assert_eq!(among_strangers(8, 0.5), "..........");
    assert_eq!(among_strangers(2, 0.2), "....");
}

#[test]
fn the_user_has_the_last_word() {
    let two_looks = |first: Sighting, second: Sighting| {
        [first, second].into_iter().chain(faces(2..4, 0)).chain(faces(4..6, 150)).collect()
    };
    let corrected = faces(0..4, 0).map(|it| it.named(ANN)).chain(faces(4..8, 120).map(|it| it.named(BEN)));
    check([
        ("one named face is a person", vec![face(0, 0).named(ANN).blurred()], "A"),
        ("a name spreads", vec![face(0, 0).named(ANN), face(1, 0), face(2, 0)], "AAA"),
        ("from an unclear face too", vec![face(0, 0).named(ANN).blurred(), face(1, 0), face(2, 0)], "AAA"),
        ("a split", vec![face(0, 0).named(ANN), face(1, 0).named(BEN), face(2, 0)], "AB."),
        ("a merge", two_looks(face(0, 0).named(ANN), face(1, 150).named(ANN)), "AAAAAA"),
        ("no unclear bridge", two_looks(face(0, 0).named(ANN), face(1, 150).named(ANN).blurred()), "AAAAxx"),
        (
            "a correction moves one face",
            corrected.chain([face(8, 0).named(BEN), face(9, 0)]).collect(),
            "AAAABBBBBA",
        ),
        ("not this person", vec![face(0, 0).named(ANN), face(1, 20), face(2, 21).not(ANN)], "AA."),
        ("someone else", vec![face(0, 0).named(ANN), face(1, 30).not(ANN), face(2, 30).not(ANN)], "Axx"),
        ("a name outranks a birth date", vec![face(0, 0).named(BEN).in_year(2010)], "B"),
    ]);
}

#[test]
fn a_birth_date_rules_out_earlier_photos() {
    let with_ben =
        |more: Vec<Sighting>| [face(0, 0).named(BEN).in_year(2020)].into_iter().chain(more).collect();
    check([
        ("on the day, and undated", with_ben(vec![face(1, 0).in_year(2020), face(2, 0)]), "BBB"),
        ("before", with_ben(vec![face(1, 0).in_year(2019)]), "B."),
        ("an elder sibling", with_ben(faces(1..4, 20).map(|it| it.in_year(2017)).collect()), "Bxxx"),
    ]);
}

#[test]
fn a_child_is_followed_through_the_years() {
    let childhood =
        (0..24).map(|photo| face(photo, 20 * (photo as i32 / 4)).in_year(2010 + photo as i16 / 4));
    let dated: Vec<_> = childhood.collect();
    assert_eq!(outcome(&dated), "x".repeat(24));

    let with_undated: Vec<_> =
        dated.iter().cloned().chain(faces(30..32, 0)).chain(faces(32..34, 100)).collect();
    assert_eq!(outcome(&with_undated), "x".repeat(28));

    let undated: Vec<_> = dated.into_iter().map(|it| Sighting { taken: None, ..it }).collect();
    assert!(outcome(&undated).contains('y'));
}

#[test]
fn a_long_video_counts_as_one_photo() {
    // By head count, the video would pull the person away from the last face.
    let video = (0..200).map(|second| face(9, 40).at(second));
    let sightings: Vec<_> = faces(0..6, 0).chain(video).chain([face(10, -40).blurred()]).collect();
    assert_eq!(outcome(&sightings), "x".repeat(207));
}

#[test]
fn ids_stay_where_most_of_their_faces_are() {
    let pair = |first: Sighting| vec![first, face(1, 0).now(BEN)];
    let apart = faces(0..2, 0).chain(faces(2..5, 120)).map(|it| it.now(ANN));
    check([
        ("the majority", vec![face(0, 0).now(ANN), face(1, 0).now(BEN), face(2, 0).now(BEN)], "BBB"),
        ("each id once", apart.clone().collect(), "xxAAA"),
        ("the user's word first", apart.chain([face(5, 0).named(ANN)]).collect(), "AAxxxA"),
        ("never against a denial", pair(face(0, 0).not(BEN)), "xx"),
        ("never against a birth date", pair(face(0, 0).in_year(2019)), "xx"),
    ]);
}

#[test]
fn a_confirmed_person_loses_a_face_only_at_the_users_word() {
    let ann = |more: Vec<Sighting>| faces(0..3, 0).map(|it| it.kept_by(ANN)).chain(more).collect();
    check([
        (
            "to no new cluster",
            ann([face(3, 70).kept_by(ANN)].into_iter().chain(faces(4..6, 110)).collect()),
            "AAAAxx",
        ),
        ("to no other person", ann(vec![face(3, 120).kept_by(ANN), face(4, 120).named(BEN)]), "AAAAB"),
        ("a merge of unlike faces", ann(faces(3..6, 180).map(|it| it.kept_by(ANN)).collect()), "AAAAAA"),
        ("a second face in a photo", ann(vec![face(0, 120).named(ANN), face(3, 0)]), "AAAAA"),
        ("a denial", ann(vec![face(3, 0).kept_by(ANN).not(ANN)]), "AAA."),
        ("another name", ann(vec![face(3, 0).kept_by(ANN).named(BEN)]), "AAAB"),
        ("a birth date", vec![face(0, 0).kept_by(BEN), face(1, 0).kept_by(BEN).in_year(2019)], "B."),
    ]);
}
