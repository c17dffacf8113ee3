use std::time::Duration;
use std::{fs, thread};

use mekiki_domain::findings::{Bodies, Face};
use mekiki_domain::pipeline::{FACES, FacesSettings, Pipeline, SCENE, Table, Tables};

use super::*;

type Results = (Vec<(Face, Embedding)>, Bodies, (View, Embedding));

fn all_steps(frame: &Frame) -> Result<Results, VisionError> {
    let Defaults { checked_faces: faces, movenet: pose, resnet: scene, .. } = standard();
    Ok((ENGINE.faces(faces, frame)?, ENGINE.pose(pose, frame, &[])?, scene_of(scene, frame)?))
}

#[test]
fn results_do_not_depend_on_who_else_is_calling() {
    let frames = ["astronaut", "grace-hopper", "cat"].map(|name| photo(sample(name)));
    let alone = frames.each_ref().map(|frame| all_steps(frame).unwrap());
    thread::scope(|scope| {
        for (frame, expected) in frames.iter().zip(&alone).cycle().take(9) {
            scope.spawn(move || assert!(all_steps(frame).unwrap() == *expected));
        }
    });
}

#[test]
fn pictures_of_extreme_shapes_give_empty_and_finite_results() {
    for (width, height) in [(1, 1), (2, 5), (1, 9000), (9000, 1), (24000, 1000)] {
        let picture = Picture { size: Size { width, height }, rgb: vec![90; 3 * (width * height) as usize] };
        let (faces, bodies, (view, likeness)) = all_steps(&photo(picture)).unwrap();
        assert!(faces.is_empty() && bodies.poses.is_empty());
        assert_eq!((view.sharpness, view.clipped), (0.0, 0.0));
        assert!((mekiki_domain::findings::similarity(&likeness, &likeness) - 1.0).abs() < 1e-4);
    }
}

#[test]
fn a_malformed_frame_is_its_own_fault() {
    for (width, bytes) in [(0, 0), (2, 5), (2, 7), (u32::MAX, 3)] {
        let frame = photo(Picture { size: Size { width, height: 1 }, rgb: vec![0; bytes] });
        assert!(!all_steps(&frame).unwrap_err().is_outage());
    }
}

#[test]
fn a_model_with_another_digest_or_in_the_wrong_role_is_an_outage() {
    let (frame, faces) = (photo(sample("cat")), &standard().faces);
    let unknown = ModelFile { sha256: "0".repeat(64), ..standard().resnet.classifier.clone() };
    let missing =
        scene_of(&SceneSettings { classifier: unknown, ..standard().resnet.clone() }, &frame).unwrap_err();
    assert!(matches!(missing, VisionError::ModelMissing { .. }) && missing.is_outage(), "{missing}");
    let misfit =
        ENGINE.faces(&FacesSettings { mesh: faces.detector.clone(), ..faces.clone() }, &frame).unwrap_err();
    assert!(matches!(misfit, VisionError::ModelUnusable { .. }) && misfit.is_outage(), "{misfit}");
}

#[test]
fn a_graph_is_converted_once_and_again_if_its_cached_copy_is_damaged() {
    let (root, mesh) = (tempfile::tempdir().unwrap(), &standard().faces.mesh);
    let (source, cache) = (root.path().join(&mesh.file), root.path().join("cache"));
    fs::write(&source, folders().read(mesh).unwrap()).unwrap();
    let load = || {
        let folders = ModelFolders { given: Some(root.path().into()), cache: cache.clone() };
        Engine::new(folders, Device::Cpu).unwrap().model(mesh, &crate::faces::MESH).unwrap();
    };
    let graph = cache.join(crate::convert::cached_name(mesh, crate::faces::MESH.recipe(mesh, false)));
    load();
    let converted = fs::read(&graph).unwrap();
    fs::write(&graph, &converted[..converted.len() / 2]).unwrap();
    load();
    assert!(fs::read(&graph).unwrap() == converted);
    let written = || fs::metadata(&graph).unwrap().modified().unwrap();
    let before = written();
    load();
    assert_eq!(written(), before);
}

#[test]
fn models_that_no_pipeline_has_are_unloaded_once_they_are_idle() {
    let (engine, frame) = (Engine::new(folders(), Device::OnnxRuntime).unwrap(), photo(sample("coffee")));
    let Defaults { faces, light_faces, siglip, fast_siglip, .. } = standard();
    let steps = [(FACES, Table::of(faces)), (SCENE, Table::of(fast_siglip))];
    let steps = steps.into_iter().map(|(name, table)| (name.to_owned(), Some(table))).collect();
    let stable =
        Pipeline::try_from(Tables { name: "stable".into(), prepare: Default::default(), steps }).unwrap();
    for (faces, scene) in [(faces, fast_siglip), (light_faces, siglip)] {
        engine.faces(faces, &frame).unwrap();
        scene_by(&engine, scene, &frame).unwrap();
    }
    let loaded = || Vec::from_iter(engine.usage().into_iter().map(|usage| usage.file));
    engine.unload_all_but(&[&stable], Duration::from_secs(3600));
    assert_eq!(loaded().len(), 6);
    engine.unload_all_but(&[&stable], Duration::ZERO);
    assert_eq!(
        loaded(),
        [&faces.detector, &faces.embedder, &faces.mesh, &siglip.classifier].map(|it| &*it.file)
    );
    scene_by(&engine, fast_siglip, &frame).unwrap();
    assert_eq!(loaded().len(), 4, "the tower that stayed is the stable pipeline's");
    engine.faces(light_faces, &frame).unwrap();
}

#[test]
fn a_frames_steps_share_one_search_for_subjects() {
    let (engine, frame) = (Engine::new(folders(), Device::OnnxRuntime).unwrap(), photo(sample("astronaut")));
    let Defaults { fast_faces: faces, movenet: pose, .. } = standard();
    engine.faces(faces, &frame).unwrap();
    let shared = engine.pose(pose, &frame, &[]).unwrap();
    assert_eq!(engine.usage().into_iter().find(|it| it.file == pose.detector.file).unwrap().pictures, 1);
    assert_eq!(shared, engine.pose(pose, &photo(sample("astronaut")), &[]).unwrap());
}
