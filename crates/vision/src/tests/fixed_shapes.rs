//! The way in which CUDA runs models, on the CPU.

use std::thread;

use mekiki_domain::findings::{Bodies, Face, similarity};

use super::*;
use crate::pixels::{distance, quarter_turn, resized};
use crate::runtime::size;

fn people(engine: &Engine, frame: &Frame) -> (Vec<Face>, Vec<Embedding>, Bodies) {
    let (faces, embeddings): (Vec<_>, _) =
        engine.faces(&standard().checked_faces, frame).unwrap().into_iter().unzip();
    let bodies = engine.pose(&standard().movenet, frame, &faces).unwrap();
    (faces, embeddings, bodies)
}

#[test]
fn results_are_those_of_the_plain_path() {
    let (astronaut, hopper) = (sample("astronaut"), sample("grace-hopper"));
    for picture in [side_by_side(&astronaut, &hopper), quarter_turn(&hopper).0, astronaut, hopper] {
        let [(faces, embeddings, bodies), (fixed_faces, fixed_embeddings, fixed_bodies)] =
            [&ENGINE, &FIXED].map(|engine| people(engine, &photo(picture.clone())));
        assert!(!faces.is_empty());
        assert_eq!([faces.len(), bodies.poses.len()], [fixed_faces.len(), fixed_bodies.poses.len()]);
        // Padding moves the detectors' boxes a little.
        assert!(faces.iter().zip(fixed_faces).all(|(a, b)| a.rect.overlap(b.rect) > 0.95));
        assert!(embeddings.iter().zip(fixed_embeddings).all(|(a, b)| similarity(a, &b) > 0.98));
        for (pose, fixed) in bodies.poses.iter().zip(fixed_bodies.poses) {
            let [nose, fixed_nose] = [pose, &fixed].map(|pose| [pose.keypoints[0][0], pose.keypoints[0][1]]);
            assert!(
                pose.rect.overlap(fixed.rect) > 0.9 && distance(nose, fixed_nose) < 10.0,
                "{pose:?} {fixed:?}"
            );
        }
    }
}

#[test]
fn whatever_the_pictures_no_session_sees_a_second_shape() {
    let astronaut = sample("astronaut");
    for (width, height) in [(1, 1), (50, 70), (500, 500), (900, 600), (540, 960), (4000, 300), (3, 9000)] {
        let frame = photo(resized(&astronaut, size(width, height)).into_owned());
        people(&FIXED, &frame);
        FIXED.scene(&standard().resnet, &frame).unwrap();
    }
    let Defaults { checked_faces: faces, movenet: pose, resnet: scene, .. } = standard();
    // Large pictures come only in small batches.
    for (model, sessions) in [
        (&faces.detector, 12),
        (&faces.mesh, 3),
        (&faces.embedder, 3),
        (&pose.detector, 6),
        (&pose.landmarks, 3),
        (&scene.classifier, 9),
    ] {
        let usage = FIXED.usage().into_iter().find(|usage| usage.file == model.file).unwrap();
        assert_eq!((usage.sessions, usage.most_shapes), (sessions, 1), "{}", usage.file);
    }
}

#[test]
fn under_load_batches_are_large_and_more_than_half_full() {
    let engine = Engine::new(folders(), Device::OnnxRuntime).unwrap().with_fixed_shapes();
    let model = engine.model(&standard().faces.mesh, &crate::faces::MESH).unwrap();
    let face = resized(&sample("astronaut"), crate::faces::MESH.trial_size).into_owned();
    thread::scope(|scope| {
        for _ in 0..16 {
            scope.spawn(|| model.run(vec![face.clone(); 4]).unwrap());
        }
    });
    let usage = model.usage();
    assert!(usage.pictures == 64 && usage.runs <= 16 && usage.places < 2 * usage.pictures, "{usage:?}");
}
