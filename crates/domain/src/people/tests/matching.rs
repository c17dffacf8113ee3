use super::*;
use crate::people::{Neighbour, match_faces};

fn like(person: PersonId, similarity: f32) -> Neighbour {
    Neighbour { person, born: births().get(&person).copied(), similarity, taken: None }
}

fn like_in(year: i16, person: PersonId, similarity: f32) -> Neighbour {
    Neighbour { taken: Some(spring(year)), ..like(person, similarity) }
}

fn matched(faces: &[(Sighting, Vec<Neighbour>)]) -> String {
    match_faces(faces, THRESHOLDS).into_iter().map(|person| person.map_or('.', initial)).collect()
}

#[test]
fn one_face_takes_the_person_that_it_plainly_resembles() {
    let new = || face(0, 0);
    let babies = || vec![like_in(2017, ANN, 0.7), like_in(2021, ANN, 0.3), like_in(2021, BEN, 0.68)];
    for (rule, sighting, neighbours, expected) in [
        ("no one known", new(), vec![], "."),
        ("a plain lead", new(), vec![like(BEN, 0.5), like(ANN, 0.7)], "A"),
        ("too unlike", new(), vec![like(ANN, 0.45)], "."),
        ("a near tie", new(), vec![like(ANN, 0.7), like(BEN, 0.67)], "."),
        ("one lucky exemplar", new(), vec![like(ANN, 0.6), like(ANN, 0.3), like(ANN, 0.3)], "."),
        ("an unclear face joins", new().blurred(), vec![like(ANN, 0.7)], "A"),
        ("the user's word", new().named(BEN), vec![like(ANN, 0.9)], "B"),
        ("not this person", new().not(ANN), vec![like(ANN, 0.9), like(BEN, 0.6)], "B"),
        ("before birth", new().in_year(2019), vec![like(BEN, 0.9)], "."),
        ("undated, so perhaps after birth", new(), vec![like(BEN, 0.9)], "B"),
        ("the baby of that year", new().in_year(2021), babies(), "B"),
    ] {
        assert_eq!(matched(&[(sighting, neighbours)]), expected, "{rule}");
    }
}

#[test]
fn an_undated_face_favours_no_year() {
    let neighbours = vec![like_in(2017, ANN, 0.7), like_in(2021, BEN, 0.68)];
    assert_eq!(matched(&[(face(0, 0), neighbours.clone())]), ".");
    assert_eq!(matched(&[(face(0, 0).in_year(2017), neighbours)]), "A");
}

#[test]
fn faces_of_one_frame_are_different_people() {
    let seen = |ann: f32, ben: f32| (face(0, (1000.0 * ann) as i32), vec![like(ANN, ann), like(BEN, ben)]);
    let at = |second: u32| (face(0, 0).at(second), vec![like(ANN, 0.8)]);
    let told = || (face(0, 0).named(ANN), vec![]);
    for (rule, mut faces, expected) in [
        ("the better one", [seen(0.8, 0.1), seen(0.6, 0.1)], "A."),
        ("neither is better", [seen(0.59, 0.1), seen(0.57, 0.1)], ".."),
        ("both are unmistakable", [seen(0.8, 0.1), seen(0.78, 0.1)], "A."),
        ("a sibling by elimination", [seen(0.8, 0.5), seen(0.62, 0.6)], "AB"),
        ("a reflection is not the sibling", [seen(0.9, 0.5), seen(0.75, 0.6)], "A."),
        ("taken by the user's word", [told(), seen(0.9, 0.1)], "A."),
        ("twice by the user's word", [told(), told()], "AA"),
        ("two frames of a video", [at(1), at(2)], "AA"),
        ("one frame of a video", [at(1), (face(0, 40).at(1), at(1).1)], ".."),
        ("the same photo twice", [at(1), at(1)], "AA"),
    ] {
        assert_eq!(matched(&faces), expected, "{rule}");
        faces.reverse();
        assert_eq!(matched(&faces), expected.chars().rev().collect::<String>(), "{rule}, reversed");
    }
}
