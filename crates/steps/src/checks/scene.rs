//! Scene labels, likeness and bursts.

use mekiki_domain::analysis::has_cues;
use mekiki_domain::bursts::{Shot, same_burst};
use mekiki_domain::comparison::{Basis, Check, Pair, Rule, Share, neighbours};
use mekiki_domain::findings::View;
use mekiki_domain::pipeline::{SCENE, SceneSettings};

use super::labels;

const SURE_CLASS: f32 = 0.5;

const CLASSES: Rule = Rule {
    topic: "scenes",
    name: "classes",
    meaning: "the share of one model's sure ImageNet classes that the other also lists",
    basis: Basis::Agreement,
    tolerance: 0.25,
};
const CROWDING: Rule = Rule {
    name: "few labels",
    meaning: "the share of media that get no more than three scene labels beyond the other pipeline's",
    tolerance: 0.1,
    ..CLASSES
};
const NEIGHBOURS: Rule = Rule {
    topic: "likeness",
    name: "neighbours",
    meaning: "how high one model ranks the other's most alike picture, where chance gives 0.5,",
    basis: Basis::Agreement,
    tolerance: 0.4,
};
const BURSTS: Rule = Rule {
    topic: "bursts",
    name: "moments",
    meaning: "the share of photos within ten seconds that are joined or kept apart as before",
    basis: Basis::Agreement,
    tolerance: 0.3,
};

pub fn checks(settings: [&SceneSettings; 2], pairs: &[Pair]) -> Vec<Check> {
    let is_switched_off =
        |label: &str| settings[1].labels.get(label).is_some_and(|label| label.shows.is_empty());
    // ImageNet's classes cannot show the labels that only sentences give.
    let is_possible =
        |label: &&str| !is_switched_off(label) && (!settings[1].labels.is_empty() || has_cues(label));
    let given = Vec::from_iter(pairs.iter().map(|pair| {
        pair.sides.each_ref().map(|side| {
            side.analysis.scene_labels().into_iter().filter(is_possible).map(str::to_owned).collect()
        })
    }));
    let mut checks = labels::kept(CLASSES.topic, &given);
    checks.extend(CROWDING.of_agreement(
        given.iter().map(|[before, after]| Share::from_iter([after.len() <= before.len() + 3])),
    ));
    let [before, after] = settings.map(|scene| (&scene.classifier, scene.merge_tokens));
    if before != after {
        let embeddings = pairs.iter().filter_map(|Pair { sides: [before, after], .. }| {
            Some([before.embedding(SCENE, 0)?, after.embedding(SCENE, 0)?])
        });
        checks.extend(NEIGHBOURS.of_agreement(neighbours::agreement(&Vec::from_iter(embeddings))));
        checks.extend(
            CLASSES.of_agreement(pairs.iter().filter_map(|pair| Some(classes_alike(pair.outputs(SCENE)?)))),
        );
    }
    checks.extend(BURSTS.of_agreement(moments_alike(settings, pairs)));
    checks
}

fn classes_alike([before, after]: [Vec<View>; 2]) -> Share {
    let frames =
        before.iter().zip(&after).filter(|(one, other)| !one.classes.is_empty() && !other.classes.is_empty());
    let marks = frames.flat_map(|(one, other)| [(one, other), (other, one)]).filter_map(|(one, other)| {
        let (class, _) = one.classes.first().filter(|(_, chance)| *chance >= SURE_CLASS)?;
        Some(other.classes.iter().any(|(listed, _)| listed == class))
    });
    marks.collect()
}

/// Each photo is held against the next one of its album.
fn moments_alike(settings: [&SceneSettings; 2], pairs: &[Pair]) -> Vec<Share> {
    let shots = |pair: &Pair| {
        let (taken, views) = (pair.medium.taken?, pair.outputs::<Vec<View>>(SCENE)?);
        let [before, after] = [0, 1].map(|side| {
            let (own, view) = (&pair.sides[side], views[side].first()?);
            Some(Shot {
                taken,
                likeness: own.embedding(SCENE, 0)?.to_vec(),
                layout: view.layout.clone(),
                clipped: view.clipped,
                threshold: settings[side].burst_similarity,
                scenes: own.analysis.scene_labels().into_iter().map(str::to_owned).collect(),
                // The rest is from other steps, whose checks judge it.
                ..Shot::default()
            })
        });
        Some((pair.medium.album_id, [before?, after?]))
    };
    let mut shots = Vec::from_iter(pairs.iter().filter_map(shots));
    shots.sort_by_key(|(album, [shot, _])| (*album, shot.taken));
    let near = shots
        .array_windows()
        .filter(|[(album, one), (next, other)]| album == next && one[0].is_near(&other[0]));
    near.map(|[(_, one), (_, other)]| {
        Share::from_iter([same_burst(&one[0], &other[0]) == same_burst(&one[1], &other[1])])
    })
    .collect()
}
