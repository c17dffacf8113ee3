//! The converted graphs against the makers' own runtimes, integers against floats, and batches against
//! single inputs.

use mekiki_domain::findings::{similarity, unit_vector};

use super::*;
use crate::pixels::{Planes, resized};
use crate::runtime::{Outputs, size};

/// A pattern that any language can repeat exactly, from 0 to `top`.
fn pattern(size: Size, top: f32) -> Planes {
    let shape = [3, size.height as usize, size.width as usize];
    let values = (0..shape.iter().product::<usize>()).map(|index| (index * 7 % 251) as f32 / 250.0 * top);
    Planes { shape, values: values.collect() }
}

fn sample_for(role: &Role, name: &str) -> Picture {
    resized(&sample(name), role.trial_size).into_owned()
}

fn models() -> [(&'static ModelFile, &'static Role, f32); 7] {
    let (pipeline, pose) = (standard(), &standard().blazepose);
    [
        (&pipeline.faces.embedder, &crate::faces::EMBEDDER, 255.0),
        (&pipeline.faces.mesh, &crate::faces::MESH, 1.0),
        (&pose.landmarks, crate::pose::role(pose.family), 1.0),
        (&pipeline.resnet.classifier, &crate::scene::imagenet::CLASSIFIER, 1.0),
        (&pipeline.faces.detector, &crate::faces::DETECTOR, 255.0),
        (&pose.detector, &crate::subjects::DETECTOR, 255.0),
        (&pipeline.movenet.landmarks, crate::pose::role(pipeline.movenet.family), 255.0),
    ]
}

fn in_floats(file: &ModelFile, role: &Role) -> impl Fn(&Planes) -> Outputs {
    let session = open(&converted(file, role, Numbers::Floats));
    move |input| session.run(&[input]).unwrap().remove(0)
}

#[test]
fn rewritten_and_translated_models_match_their_originals() {
    // The first values that each unchanged file gives: in LiteRT 2.4 for the two TFLite models,
    // else in ONNX Runtime 1.32, with ResNet-18's batch normalisation as nodes of its own.
    let references: [[f32; 4]; 4] = [
        [0.354, 0.214, -0.559, -0.444],
        [104.034, 122.258, -10.584, 109.931],
        [146.87, 54.206, -44.498, 2.177],
        [-13.106, -10.265, -12.181, -11.135],
    ];
    for ((file, role, top), reference) in models().into_iter().zip(references) {
        let size = if role == &crate::scene::imagenet::CLASSIFIER { size(32, 32) } else { role.trial_size };
        let outputs = in_floats(file, role)(&pattern(size, top));
        let error = crate::pixels::distance(*outputs[0].first_chunk().unwrap(), reference);
        assert!(error < 0.005, "{}: {:?}", file.file, &outputs[0][..4]);
    }
}

#[test]
fn embeddings_in_integers_are_close_to_those_in_floats() {
    let [embedder, _, _, classifier, ..] = models();
    for ((file, role, _), least) in [(embedder, 0.999), (classifier, 0.98)] {
        let (integers, floats) = (ENGINE.model(file, role).unwrap(), in_floats(file, role));
        for name in ["astronaut", "grace-hopper", "cat", "coffee", "rocket"] {
            let input = sample_for(role, name);
            let [exact, found] = [floats(&role.encoding.planes(&input)), integers.run_one(input).unwrap()]
                .map(|mut outputs| unit_vector(outputs.pop().unwrap()));
            let cosine = similarity(&exact, &found);
            assert!(cosine > least && exact != found, "{} on {name}: {cosine}", file.file);
        }
    }
}

#[test]
fn a_classifier_with_another_digest_runs_in_floats() {
    let (default, role) = (&standard().resnet.classifier, &crate::scene::imagenet::CLASSIFIER);
    let mut bytes = folders().read(default).unwrap();
    // The lowest bit of the last weight.
    *bytes.iter_mut().nth_back(3).unwrap() ^= 1;
    let own = ModelFile { sha256: mekiki_domain::ids::sha256_hex(&bytes), ..default.clone() };
    ENGINE.folders.install(&own, &bytes).unwrap();
    let input = sample_for(role, "cat");
    let (exact, found) = (
        in_floats(default, role)(&role.encoding.planes(&input)),
        ENGINE.model(&own, role).unwrap().run_one(input).unwrap(),
    );
    assert!(exact[0].iter().zip(&found[0]).all(|(a, b)| (a - b).abs() < 1e-3));
}

#[test]
fn a_batch_of_bytes_gives_what_its_pictures_give_alone_as_floats() {
    for (file, role, _) in models() {
        let size = if role == &crate::faces::DETECTOR { size(448, 448) } else { role.trial_size };
        let pictures = ["astronaut", "cat", "coffee"].map(|name| resized(&sample(name), size).into_owned());
        let (together, floats) =
            (FIXED.model(file, role).unwrap().run(pictures.clone()).unwrap(), in_floats(file, role));
        let alone = pictures.map(|picture| floats(&role.encoding.planes(&picture)));
        assert_ne!(alone[0], alone[1]);
        for (found, whole) in together.iter().zip(alone) {
            let (expected, count) =
                (best_cells(role, &whole, found), |outputs: &Outputs| outputs.concat().len());
            let values = found.iter().flatten().zip(expected.iter().flatten());
            let error = values.map(|(a, b)| (a - b).abs() / b.abs().max(1.0)).fold(0.0, f32::max);
            assert!(error < 1e-3, "{}: {error}", file.file);
            assert!(role.grids.is_empty() || 2 * count(found) < count(&whole), "{}", file.file);
        }
    }
}

/// What a device should give of the `whole` outputs, for the cells that it says it has kept.
fn best_cells(role: &Role, whole: &Outputs, found: &Outputs) -> Outputs {
    let mut expected = whole.clone();
    for (grid, kept) in role.grids.iter().zip(&found[whole.len()..]) {
        for &(output, channels) in grid.outputs {
            let cells = whole[output].len() / channels;
            let value = |index: usize| match grid.is_planar {
                true => whole[output][index / kept.len() * cells + kept[index % kept.len()] as usize],
                false => whole[output][kept[index / channels] as usize * channels + index % channels],
            };
            expected[output] = (0..kept.len() * channels).map(value).collect();
        }
    }
    expected
}
