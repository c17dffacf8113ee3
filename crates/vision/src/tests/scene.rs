use mekiki_domain::analysis::{Analysis, combine};
use mekiki_domain::bursts::{Shot, group};
use mekiki_domain::media_info::{Kind, MediaInfo};

use super::*;

fn analyze(picture: Picture) -> (Analysis, Shot) {
    let (frame, pipeline) = (photo(picture), standard());
    let faces = ENGINE.faces(&pipeline.faces, &frame).unwrap().into_iter().map(|(face, _)| face).collect();
    let bodies = ENGINE.pose(&pipeline.blazepose, &frame, &[]).unwrap();
    let (view, likeness) = scene_of(&pipeline.resnet, &frame).unwrap();
    let info = MediaInfo {
        kind: Kind::Photo,
        mime_type: "image/jpeg".into(),
        size: frame.original,
        duration: None,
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
        frames: vec![None],
    };
    (
        combine(&info, faces, bodies, &[view], None, Default::default()),
        Shot { likeness, threshold: pipeline.resnet.burst_similarity, ..Shot::default() },
    )
}

#[test]
fn the_samples_get_a_familys_labels_or_none() {
    for (name, labels) in [("cat", &["pets"][..]), ("coffee", &["mealtime"]), ("grace-hopper", &[])] {
        let scenes = analyze(sample(name)).0.scenes;
        assert_eq!(Vec::from_iter(scenes.iter().map(|scene| &scene.label)), labels, "{name}");
    }
}

#[test]
fn spoiled_shots_join_their_burst_and_lose_it() {
    let original = sample("astronaut");
    let shot = |shift: u32, gain: f32| {
        painted(470, 470, |x, y| {
            pixel(&original, x + shift, y + shift / 2).map(|value| (f32::from(value) * gain) as u8)
        })
    };
    let pictures =
        [shot(20, 1.0), blurred(&shot(0, 1.0), [1, 1]), shot(40, 0.4), shot(10, 2.0), sample("grace-hopper")];
    let (analyses, shots): (Vec<_>, Vec<_>) = pictures.into_iter().map(analyze).unzip();
    assert_eq!(group(&shots), [vec![0, 1, 2, 3], vec![4]]);
    for spoiled in &analyses[1..4] {
        assert!(spoiled.quality.score < 0.9 * analyses[0].quality.score, "{:?}", spoiled.quality);
    }
}
