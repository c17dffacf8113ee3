//! The converted graphs against the makers' own runtimes, and batches against single inputs.

use mekiki_domain::pipeline::ModelFile;

use super::*;
use crate::runtime::{Input, Role};

/// A pattern that any language can repeat exactly, from 0 to `top`.
fn pattern(shape: [usize; 3], top: f32, seed: usize) -> Input {
    let values =
        (seed..seed + shape.iter().product::<usize>()).map(|index| (index * 7 % 251) as f32 / 250.0 * top);
    Input { shape, values: values.collect() }
}

fn models() -> [(&'static ModelFile, &'static Role, f32); 6] {
    let (pipeline, pose) = (standard(), standard().pose.as_ref().unwrap());
    [
        (&pipeline.faces.embedder, &crate::faces::EMBEDDER, 255.0),
        (&pipeline.faces.mesh, &crate::faces::MESH, 1.0),
        (&pose.landmarks, &crate::pose::LANDMARKS, 1.0),
        (&pipeline.scene.classifier, &crate::scene::CLASSIFIER, 1.0),
        (&pipeline.faces.detector, &crate::faces::DETECTOR, 255.0),
        (&pose.detector, &crate::pose::DETECTOR, 255.0),
    ]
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
        let outputs = ENGINE.model(file, role).unwrap().run_one(pattern(role.trial_input, top, 0)).unwrap();
        let error = crate::pixels::distance(*outputs[0].first_chunk().unwrap(), reference);
        assert!(error < 0.005, "{}: {:?}", file.file, &outputs[0][..4]);
    }
}

#[test]
fn a_batch_gives_exactly_what_its_inputs_give_alone() {
    for (file, role, top) in models() {
        let model = ENGINE.model(file, role).unwrap();
        let inputs = [0, 50, 100].map(|seed| pattern(role.trial_input, top, seed));
        let together = model.run_as_one_batch(&inputs.each_ref()).unwrap();
        let alone = inputs.map(|input| model.run_one(input).unwrap());
        assert!(together == alone && alone[0] != alone[1], "{}", file.file);
    }
}
