//! The pipelines that every installation has.

use mekiki_domain::media_info::PrepareSettings;
use mekiki_domain::pipeline::{BUILT_IN_PIPELINES, FACES, POSE, Registered, SCENE, Table, Tables};
use mekiki_vision::{Defaults, ModelFolders};

use crate::Kinds;

/// With the digest of the local subject detector.
pub fn built_in_pipelines(folders: &ModelFolders) -> Vec<Registered> {
    let Defaults {
        faces,
        light_faces,
        checked_faces,
        fast_faces,
        blazepose,
        movenet,
        resnet,
        siglip,
        fast_siglip,
    } = Defaults::with(folders);
    let after_faces = Table { needs: vec![FACES.into()], ..Table::of(&movenet) };
    let steps = [
        vec![(FACES, Table::of(&faces)), (POSE, Table::of(&blazepose)), (SCENE, Table::of(&resnet))],
        vec![(FACES, Table::of(&light_faces)), (SCENE, Table::of(&resnet))],
        vec![(FACES, Table::of(&checked_faces)), (POSE, after_faces.clone()), (SCENE, Table::of(&siglip))],
        vec![(FACES, Table::of(&checked_faces)), (POSE, after_faces.clone()), (SCENE, Table::of(&resnet))],
        vec![(FACES, Table::of(&fast_faces)), (POSE, after_faces), (SCENE, Table::of(&fast_siglip))],
    ];
    let pipelines = BUILT_IN_PIPELINES.into_iter().zip(steps).map(|(name, steps)| {
        let steps = steps.into_iter().map(|(name, step)| (name.to_owned(), Some(step))).collect();
        let tables = Tables { name: name.to_owned(), prepare: PrepareSettings::default(), steps };
        Kinds::default().define(tables).expect("the built-in pipelines are valid")
    });
    pipelines.collect()
}
