use mekiki_domain::findings::{Embedding, Face, similarity};
use mekiki_domain::geometry::Rect;
use mekiki_domain::pipeline::FacesSettings;

use super::*;
use crate::pixels::{Beyond, Pyramid, Square, quarter_turn, resized, scaled};

const ASTRONAUT_FACE: Rect = Rect([178.0, 62.0, 92.0, 115.0]);

fn faces(picture: Picture) -> Vec<(Face, Embedding)> {
    ENGINE.faces(&standard().faces, &photo(picture)).unwrap()
}

fn only_face(picture: Picture) -> (Face, Embedding) {
    let mut found = faces(picture);
    assert_eq!(found.len(), 1, "{:?}", Vec::from_iter(found.iter().map(|(face, _)| face)));
    found.remove(0)
}

fn cut(picture: &Picture, margin: f32, degrees: f32) -> Picture {
    let square = Square::around(ASTRONAUT_FACE, margin, degrees.to_radians());
    Pyramid::new(picture, picture.size).patch(square, 560, Beyond::NearestPixel)
}

#[test]
fn a_portrait_gives_a_box_an_expression_and_an_identity() {
    let ((smiling, astronaut), (serious, admiral)) =
        (only_face(sample("astronaut")), only_face(sample("grace-hopper")));
    assert!(smiling.rect.overlap(ASTRONAUT_FACE) > 0.8, "{smiling:?}");
    assert!(smiling.smile > 0.8 && smiling.eyes_open > 0.5 && smiling.turn < 0.25, "{smiling:?}");
    assert!(serious.smile < 0.3, "{serious:?}");
    assert!((similarity(&astronaut, &astronaut) - 1.0).abs() < 1e-4);
    assert!(similarity(&astronaut, &admiral) < 0.35);
}

#[test]
fn a_cats_ear_is_no_face_and_a_blurred_or_turned_face_still_is() {
    let count = |settings: &FacesSettings, picture: &Picture| {
        let eager = FacesSettings { min_score: 0.3, ..settings.clone() };
        ENGINE.faces(&eager, &photo(picture.clone())).unwrap().len()
    };
    let turns = |picture| std::iter::successors(Some(picture), |it| Some(quarter_turn(it).0)).take(4);
    let cats = Vec::from_iter(turns(sample("cat")));
    assert!(cats.iter().any(|cat| count(&standard().faces, cat) > 0), "the detector alone is fooled");
    assert!(cats.iter().all(|cat| count(&standard().checked_faces, cat) == 0));
    let astronaut = sample("astronaut");
    let blurred = resized(&resized(&astronaut, scaled(astronaut.size, 0.15)), astronaut.size).into_owned();
    assert!(turns(blurred).all(|picture| count(&standard().checked_faces, &picture) >= 1));
}

#[test]
fn small_faces_are_found_once_anywhere_in_a_360_photo_and_an_ordinary_one_gets_no_tiles() {
    // Each face is 16 pixels wide here, and 64 in the original. The places cross the tiles' edges.
    let person = resized(&sample("astronaut"), Size { width: 90, height: 90 }).into_owned();
    let places = Vec::from_iter((0..12).map(|step| [50 + 230 * step, 20 + 112 * step]));
    let picture = painted(2752, 1376, |x, y| {
        let within = |&[left, top]: &[u32; 2]| {
            Some([x.checked_sub(left)?, y.checked_sub(top)?]).filter(|it| it[0].max(it[1]) < 90)
        };
        places.iter().find_map(within).map_or([110, 130, 90], |[x, y]| pixel(&person, x, y))
    });
    let count = |width| {
        let frame = Frame::new(picture.clone(), None, Size { width, height: width / 2 });
        ENGINE.faces(&standard().fast_faces, &frame).unwrap().len()
    };
    assert_eq!([count(11008), count(2752)], [12, 0]);
}

#[test]
fn things_have_no_faces() {
    assert!(faces(sample("coffee")).is_empty() && faces(sample("rocket")).is_empty());
}

#[test]
fn eyes_painted_over_with_lids_and_lashes_read_as_shut() {
    let open = sample("astronaut");
    let (lid, lashes) = (pixel(&open, 204, 118), [70, 50, 40]);
    let shut = painted(512, 512, |x, y| {
        let eye =
            [(204, 101), (247, 103)].into_iter().find(|&(u, v)| x.abs_diff(u) < 12 && y.abs_diff(v) < 6);
        eye.map_or(
            pixel(&open, x, y),
            |(u, v)| if y == v + 3 - x.abs_diff(u).pow(2) / 50 { lashes } else { lid },
        )
    });
    let (face, _) = only_face(shut);
    assert!(face.eyes_open < 0.3, "{face:?}");
}

#[test]
fn a_face_at_any_quarter_turn_is_found_and_is_the_same_person() {
    let mut picture = sample("astronaut");
    let (upright, identity) = only_face(picture.clone());
    let mut back = crate::pixels::Mapping::stretching(picture.size, picture.size);
    for _ in 0..3 {
        let (turned, step_back) = quarter_turn(&picture);
        (picture, back) = (turned, step_back.then(back));
        let (face, embedding) = only_face(picture.clone());
        assert!(back.rect(face.rect).overlap(upright.rect) > 0.7, "{face:?}");
        assert!(similarity(&embedding, &identity) > 0.85 && face.smile > 0.8, "{face:?}");
    }
}

#[test]
fn a_tilted_face_and_a_close_up_are_the_same_person() {
    let picture = sample("astronaut");
    let (_, identity) = only_face(picture.clone());
    for (margin, degrees) in [(4.0, 45.0), (4.0, -25.0), (4.0, -60.0), (4.0, 135.0), (0.9, 0.0)] {
        let likeness = similarity(&only_face(cut(&picture, margin, degrees)).1, &identity);
        assert!(likeness > 0.8, "{likeness} at {degrees}° with a margin of {margin}");
    }
}

#[test]
fn someone_lying_beside_someone_upright_is_found_and_the_cap_keeps_the_larger() {
    let lying = quarter_turn(&sample("astronaut")).0;
    let frame = photo(side_by_side(&sample("grace-hopper"), &lying));
    let both = ENGINE.faces(&standard().faces, &frame).unwrap();
    assert_eq!(Vec::from_iter(both.iter().map(|(face, _)| face.rect.centre()[0] < 512.0)), [true, false]);
    let capped = FacesSettings { max_faces: 1, ..standard().faces.clone() };
    assert_eq!(ENGINE.faces(&capped, &frame).unwrap(), both[..1]);
}

#[test]
fn the_frame_is_searched_rotated_only_for_someone_without_a_face() {
    let engine = Engine::new(folders(), Device::OnnxRuntime).unwrap();
    let detector_runs = || engine.usage().first().map_or(0, |detector| detector.pictures);
    let search = |settings, picture: &Picture| {
        let before = detector_runs();
        (engine.faces(settings, &photo(picture.clone())).unwrap().len(), detector_runs() - before)
    };
    let (Defaults { checked_faces, fast_faces, .. }, alone) = (standard(), sample("grace-hopper"));
    let ((found, runs), (fast_found, fewer_runs)) =
        (search(checked_faces, &alone), search(fast_faces, &alone));
    assert!([found, fast_found] == [1, 1] && fewer_runs + 2 <= runs, "{fewer_runs} of {runs}");
    let lying = quarter_turn(&sample("astronaut")).0;
    assert_eq!(search(fast_faces, &side_by_side(&alone, &lying)).0, 2);
    assert_eq!(search(fast_faces, &lying).0, 1);
}

#[test]
fn blurred_and_tiny_faces_are_less_sharp() {
    let picture = sample("astronaut");
    let sharp = only_face(picture.clone()).0.sharpness;
    assert!(only_face(blurred(&picture, [1, 0])).0.sharpness < 0.8 * sharp);
    assert!(only_face(resized(&picture, scaled(picture.size, 0.25)).into_owned()).0.sharpness < 0.8 * sharp);
}

#[test]
fn the_lite_pipeline_reports_in_pixels_of_the_original_and_at_the_frames_second() {
    let frame = Frame::new(sample("astronaut"), Some(2.5), Size { width: 2048, height: 1024 });
    let (face, _) = ENGINE.faces(&standard().light_faces, &frame).unwrap().remove(0);
    assert!(face.rect.overlap(Rect([712.0, 124.0, 368.0, 230.0])) > 0.75, "{face:?}");
    assert_eq!(face.at, Some(2.5));
}
