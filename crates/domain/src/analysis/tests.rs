use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;
use crate::geometry::{Rect, Size};
use crate::media_info::Kind;

const SEASHORE: u16 = 978;
const BEAGLE: u16 = 162;
const MOUNTAIN_BIKE: u16 = 671;

fn info(duration: Option<f64>) -> MediaInfo {
    MediaInfo {
        kind: if duration.is_some() { Kind::Video } else { Kind::Photo },
        mime_type: String::new(),
        size: Size { width: 1000, height: 1000 },
        duration,
        dates: Default::default(),
        location: None,
        camera: None,
        origin: Default::default(),
        pair_id: None,
        damaged: false,
        plays_as_is: false,
        notes: Default::default(),
        orientation: None,
        pixels: Vec::new(),
        frames: Vec::new(),
    }
}

fn view() -> View {
    View { sharpness: 0.5, highlights: 0.9, ..View::default() }
}

fn face() -> Face {
    let rect = Rect([400.0, 100.0, 200.0, 200.0]);
    Face { rect, score: 0.9, eyes_open: 1.0, smile: 1.0, sharpness: 0.5, turn: 0.0, roll: None, at: None }
}

/// Someone standing with the top of their head at `top`.
fn person(top: f32) -> Bodies {
    let keypoints = (0..17u8).map(|index| [500.0, top + 50.0 * f32::from(index), 0.9]).collect();
    let rect = Rect([300.0, top, 400.0, 900.0]).within(info(None).size);
    Bodies { poses: vec![Pose { rect, score: 0.9, keypoints, at: None }], subjects: Vec::new() }
}

fn quality(view: View, faces: &[Face], bodies: Bodies) -> Quality {
    combine(&info(None), faces.to_vec(), bodies, &[view], None, Given::default()).quality
}

fn labels(classes: &[(u16, f32)], subjects: &[(&str, f32, f32)]) -> Vec<String> {
    let subject = |&(label, score, side): &(&str, f32, f32)| Subject {
        label: label.into(),
        rect: Rect([0.0, 0.0, side, side]),
        score,
        at: None,
    };
    let bodies = Bodies { subjects: subjects.iter().map(subject).collect(), poses: Vec::new() };
    let scenes = combine(
        &info(None),
        Vec::new(),
        bodies,
        &[View { classes: classes.to_vec(), ..view() }],
        None,
        Given::default(),
    )
    .scenes;
    scenes.into_iter().map(|scene| scene.label).collect()
}

#[test]
fn each_fault_lowers_the_score_and_shows_in_its_reason() {
    let good = quality(view(), &[face()], person(50.0));
    type Reason = fn(&Quality) -> Option<f32>;
    let faults: [(Quality, Reason); 7] = [
        (quality(View { sharpness: 0.4, ..view() }, &[face()], person(50.0)), |q| Some(q.sharpness)),
        (quality(view(), &[Face { sharpness: 0.3, ..face() }], person(50.0)), |q| Some(q.sharpness)),
        (quality(View { highlights: 0.3, ..view() }, &[face()], person(50.0)), |q| Some(q.exposure)),
        (quality(View { clipped: 0.2, ..view() }, &[face()], person(50.0)), |q| Some(q.exposure)),
        (quality(view(), &[Face { eyes_open: 0.0, ..face() }], person(50.0)), |q| q.eyes_open),
        (quality(view(), &[Face { smile: 0.0, ..face() }], person(50.0)), |q| q.smiles),
        (quality(view(), &[face()], person(-200.0)), |q| q.framing),
    ];
    for (faulty, reason) in faults {
        assert!(faulty.score < good.score && reason(&faulty) < reason(&good), "{faulty:?}");
    }
}

#[test]
fn a_face_that_cannot_be_read_neither_smiles_nor_fails_to() {
    let (unread, serious) =
        (Face { eyes_open: 0.499, smile: 0.503, ..face() }, Face { smile: 0.1, ..face() });
    let alone =
        combine(&info(None), vec![unread.clone()], Bodies::default(), &[view()], None, Given::default());
    assert_eq!((alone.shows_a_smile(), alone.quality.smiles, alone.quality.eyes_open), (false, None, None));
    let beside = |other: Face| quality(view(), &[other, serious.clone()], Bodies::default());
    let (worst, unknown, best) =
        (beside(Face { eyes_open: 0.0, smile: 0.0, ..face() }), beside(unread), beside(face()));
    assert_eq!((unknown.smiles, unknown.eyes_open), (Some(0.1), Some(1.0)));
    assert!(worst.score < unknown.score && unknown.score < best.score);
    assert!(unknown.score > alone.quality.score);
}

#[test]
fn legs_that_leave_by_the_bottom_are_no_fault() {
    assert_eq!(quality(view(), &[], person(600.0)).framing, Some(1.0));
}

#[test]
fn someone_whose_head_is_outside_is_not_framed_at_all() {
    let rect = Rect([300.0, 0.0, 400.0, 900.0]);
    let unposed = |rect| Bodies {
        subjects: vec![Subject { label: "person".into(), rect, score: 0.9, at: None }],
        poses: Vec::new(),
    };
    let guessed = Bodies {
        poses: vec![Pose { rect, score: 0.9, keypoints: vec![[500.0, 10.0, 0.3]; 17], at: None }],
        ..unposed(rect)
    };
    let framing = |faces: &[Face], bodies| quality(view(), faces, bodies).framing;
    assert_eq!([framing(&[], guessed), framing(&[], unposed(rect))], [Some(0.0); 2]);
    assert_eq!(framing(&[face()], unposed(rect)), Some(1.0), "only the hair is cut");
    assert_eq!(framing(&[], unposed(Rect([0.0, 0.0, 100.0, 100.0]))), Some(0.9), "a passer-by's legs");
}

/// The fit's own model, and an embedding that it rates so much above a plain one.
fn rated(lead: f32) -> (String, Vec<f32>) {
    let fit: serde_json::Value = serde_json::from_str(include_str!("rating.json")).unwrap();
    let weights: Vec<f32> = serde_json::from_value(fit["weights"].clone()).unwrap();
    let scale = lead / crate::findings::similarity(&weights, &weights);
    (fit["model"].as_str().unwrap().into(), weights.iter().map(|weight| weight * scale).collect())
}

#[test]
fn a_rating_leads_the_score_but_focus_and_open_eyes_outweigh_its_drift() {
    let quality = |lead, sharpness, eyes_open| {
        let ((model, embedding), views) = (rated(lead), [View { embedding: Some(0), sharpness, ..view() }]);
        let (faces, rater) =
            (vec![Face { eyes_open, sharpness, ..face() }], Rater::new(&model, &views, &[embedding]));
        combine(&info(None), faces, Bodies::default(), &views, rater.as_ref(), Given::default()).quality
    };
    let plain = quality(0.0, 0.65, 1.0);
    assert!(quality(0.2, 0.6, 1.0).score > plain.score);
    assert!(quality(0.05, 0.6, 1.0).score < plain.score);
    assert!(quality(0.1, 0.65, 0.0).score < plain.score);
    assert_eq!([-2.0, 2.0].map(|lead| quality(lead, 0.65, 1.0).rating), [Some(0.0), Some(1.0)]);
    assert!(quality(-2.0, 0.65, 1.0).score > quality(-2.0, 0.65, 0.0).score);
    assert!(Rater::new("another model", &[], &[]).is_none());
}

#[test]
fn a_videos_frame_is_rated_like_the_one_that_it_resembles() {
    let frame = |at: f64, level: u8, embedding, sharpness| View {
        at: Some(at),
        layout: vec![level; 36],
        embedding,
        sharpness,
        ..view()
    };
    let views = [frame(1.0, 40, Some(0), 0.65), frame(3.0, 200, Some(1), 0.6), frame(5.0, 190, None, 0.62)];
    let ((model, poor), (_, good)) = (rated(-0.2), rated(0.2));
    let rater = Rater::new(&model, &views, &[poor, good]);
    assert_eq!(
        combine(&info(Some(8.0)), Vec::new(), Bodies::default(), &views, rater.as_ref(), Given::default())
            .best_second,
        Some(4.5)
    );
}

#[test]
fn a_blink_outweighs_a_little_more_sharpness_unless_it_is_a_bystanders() {
    let (sharper, blink) = (View { sharpness: 0.55, ..view() }, Face { eyes_open: 0.0, ..face() });
    let plain = quality(view(), &[face()], Bodies::default()).score;
    let bystander = Face { rect: Rect([0.0, 0.0, 30.0, 30.0]), ..blink.clone() };
    assert!(quality(sharper.clone(), &[blink], Bodies::default()).score < plain);
    assert!(quality(sharper, &[face(), bystander], Bodies::default()).score > plain);
}

#[test]
fn a_white_backdrop_beats_the_same_photo_taken_too_dark() {
    let score =
        |highlights, clipped| quality(View { highlights, clipped, ..view() }, &[], Bodies::default()).score;
    assert!(score(1.0, 0.6) > score(0.4, 0.0));
}

#[test]
fn doubtful_cues_give_a_label_only_together() {
    assert_eq!(labels(&[(SEASHORE, 0.9)], &[]), ["beach"]);
    assert!(labels(&[(SEASHORE, 0.4)], &[]).is_empty());
    assert!(labels(&[(BEAGLE, 0.7)], &[]).is_empty());
    assert!(labels(&[], &[("dog", 0.7, 300.0)]).is_empty());
    assert_eq!(labels(&[(BEAGLE, 0.7), (SEASHORE, 0.99)], &[("dog", 0.7, 300.0)]), ["beach", "pets"]);
}

#[test]
fn a_curtain_is_no_bath() {
    const BATHTUB: u16 = 435;
    const SHOWER_CURTAIN: u16 = 794;
    assert_eq!([BATHTUB, SHOWER_CURTAIN].map(|class| labels(&[(class, 0.95)], &[]).len()), [1, 0]);
}

#[test]
fn a_printed_page_is_a_document_without_siglip() {
    // What ResNet-18 gives for a photographed letter: web site, book jacket, envelope, menu.
    assert_eq!(labels(&[(916, 0.5), (921, 0.47), (549, 0.42), (922, 0.32)], &[]), ["document"]);
    assert!(labels(&[(921, 0.6)], &[]).is_empty(), "a child with a picture book");
}

#[test]
fn a_distant_subject_is_not_the_scene() {
    assert_eq!(labels(&[(MOUNTAIN_BIKE, 0.3)], &[("bicycle", 0.9, 300.0)]), ["cycling"]);
    assert!(labels(&[(MOUNTAIN_BIKE, 0.3)], &[("bicycle", 0.9, 30.0)]).is_empty());
}

#[test]
fn a_video_is_labelled_by_what_lasts() {
    let scenes = |beach_frames: u8| {
        let frame = |at: u8| View {
            at: Some(at.into()),
            classes: vec![(SEASHORE, (at < beach_frames).into())],
            ..view()
        };
        combine(
            &info(Some(8.0)),
            Vec::new(),
            Bodies::default(),
            &Vec::from_iter((0..8).map(frame)),
            None,
            Given::default(),
        )
        .scenes
        .len()
    };
    assert_eq!([scenes(1), scenes(2)], [0, 1]);
}

#[test]
fn the_best_second_shows_a_face_and_stays_within_the_clip() {
    let best = |duration, face_at| {
        let views = [(0.0, 0.5), (2.0, 0.7), (4.0, 0.5)].map(|(at, sharpness)| View {
            at: Some(at),
            sharpness,
            ..view()
        });
        let faces = Option::into_iter(face_at).map(|at| Face { at: Some(at), ..face() }).collect();
        combine(&info(Some(duration)), faces, Bodies::default(), &views, None, Given::default()).best_second
    };
    assert_eq!(best(6.0, None), Some(1.5));
    assert_eq!(best(6.0, Some(4.0)), Some(3.5));
    assert_eq!(best(4.25, Some(4.0)), Some(3.25));
    assert_eq!(best(6.0, Some(0.0)), Some(0.0));
    assert_eq!(best(0.5, None), Some(0.0));
    assert_eq!(
        combine(&info(None), Vec::new(), Bodies::default(), &[view()], None, Given::default()).best_second,
        None
    );
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::with_cases(256) })]

    #[test]
    fn the_score_stays_from_zero_to_one(
        [sharpness, highlights, clipped, eyes_open, smile, score] in [const { 0.0..=1f32 }; 6],
        side in prop_oneof![Just(0f32), 0.0..2000f32],
        top in -2000.0..2000f32,
    ) {
        let face = Face { rect: Rect([0.0, 0.0, side, side]), eyes_open, smile, score, sharpness, ..face() };
        let quality = quality(View { sharpness, highlights, clipped, ..view() }, &[face], person(top));
        prop_assert!((0.0..=1.0).contains(&quality.score), "{quality:?}");
    }
}

#[test]
fn a_given_rating_replaces_sharpness_and_exposure_and_a_given_second_stays_within_the_clip() {
    let analyse = |view: View, duration, given| {
        combine(&info(duration), Vec::new(), Bodies::default(), &[view], None, given)
    };
    let rated = |view, rating| analyse(view, None, Given { rating: Some(rating), best_second: None }).quality;
    let dark_and_blurred = View { sharpness: 0.1, highlights: 0.1, ..view() };
    assert_eq!(rated(dark_and_blurred, 0.8).score, rated(view(), 0.8).score);
    assert!(rated(view(), 0.8).score > rated(view(), 0.7).score);
    assert_eq!(rated(view(), 0.8).rating, Some(0.8));
    let timed = |at| {
        analyse(View { at: Some(1.0), ..view() }, Some(8.0), Given { rating: None, best_second: Some(at) })
            .best_second
    };
    assert_eq!([timed(3.0), timed(7.5)], [Some(3.0), Some(7.0)]);
}
