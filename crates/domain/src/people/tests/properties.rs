use std::collections::{BTreeSet, HashMap, HashSet};

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;
use crate::people::repeats::pictures;
use crate::people::search::{Target, similar};

fn person() -> impl Strategy<Value = PersonId> {
    (1..5_u128).prop_map(|id| PersonId(Uuid::from_u128(id)))
}

/// Few media and close angles, so that the rules collide often.
fn album() -> impl Strategy<Value = Vec<Sighting>> {
    use proptest::option::weighted;
    let seen = (0..25_u32, 0..12_i32, 0..3_u32, proptest::bool::weighted(0.2));
    let said = (weighted(0.08, person()), weighted(0.1, person()), weighted(0.5, person()));
    proptest::collection::vec((seen, said), 0..60).prop_map(|faces| {
        let faces = faces.into_iter().enumerate();
        let sightings = faces.map(|(number, ((medium, step, second, blurred), (is, is_not, current)))| {
            let mut sighting =
                Sighting { is, is_not: Vec::from_iter(is_not), current, ..face(medium, 25 * step) };
            sighting.face.rect.0[0] = number as f32;
            sighting.face.at = (medium < 4).then_some(second.into());
            sighting.taken = (medium % 3 > 0).then(|| spring(2017 + medium as i16 % 7));
            if blurred { sighting.blurred() } else { sighting }
        });
        sightings.collect()
    })
}

/// Each group's members and exemplars, by where their boxes start.
fn partition(
    sightings: &[Sighting],
    births: &BTreeMap<PersonId, Date>,
) -> BTreeSet<(BTreeSet<u32>, Vec<u32>)> {
    let label = |&index: &usize| sightings[index].face.rect.0[0] as u32;
    let groups = regroup(sightings, births, THRESHOLDS).into_iter();
    groups
        .map(|it| (it.members.iter().map(label).collect(), it.exemplars.iter().map(label).collect()))
        .collect()
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 48,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn order_ids_and_current_people_make_no_difference(
        (sightings, shuffled) in album().prop_flat_map(|album| (Just(album.clone()), Just(album).prop_shuffle())),
        salt: u128,
    ) {
        let other = |id: Uuid| Uuid::from_u128(id.as_u128() ^ salt);
        let renamed = |person: PersonId| PersonId(other(person.0));
        let disguised: Vec<_> = shuffled.into_iter().map(|it| Sighting {
            medium: MediumId(other(it.medium.0)),
            is: it.is.map(renamed),
            is_not: it.is_not.iter().copied().map(renamed).collect(),
            current: None,
            ..it
        }).collect();
        let other_births = births().into_iter().map(|(person, born)| (renamed(person), born)).collect();
        prop_assert_eq!(partition(&sightings, &births()), partition(&disguised, &other_births));
    }

    #[test]
    fn every_rule_holds(sightings in album()) {
        let (mut person_of, mut ids) = (HashMap::new(), HashSet::new());
        let pictures = pictures(&Vec::from_iter(&sightings), THRESHOLDS);
        for group in regroup(&sightings, &births(), THRESHOLDS) {
            prop_assert!(group.id.is_none_or(|id| ids.insert(id)));
            prop_assert!(!group.exemplars.is_empty());
            prop_assert!(group.exemplars.iter().all(|index| group.members.contains(index)));
            let members: Vec<_> = group.members.iter().map(|&index| &sightings[index]).collect();
            let clear = members.iter().filter(|it| crate::people::is_clear(&it.face));
            if members.iter().any(|it| it.is.is_some()) {
                prop_assert!(group.exemplars.iter().any(|&index| sightings[index].is.is_some()));
            } else {
                prop_assert!(clear.map(|it| it.medium).collect::<HashSet<_>>().len() >= 2);
            }
            for guessed in members.iter().filter(|it| it.is.is_none()) {
                let picture = pictures.iter().find(|picture| picture.iter().any(|&it| std::ptr::eq(&sightings[it], *guessed)));
                prop_assert_eq!(picture.unwrap().iter().filter(|index| group.members.contains(index)).count(), 1);
                prop_assert!(group.id.is_none_or(|id| !guessed.is_not.contains(&id)));
                prop_assert!(group.id != Some(BEN) || guessed.taken.is_none_or(|day| day >= spring(2020)));
            }
            for index in group.members {
                prop_assert!(person_of.insert(index, group.id).is_none());
            }
        }
        for (index, sighting) in sightings.iter().enumerate().filter(|(_, it)| it.is.is_some()) {
            prop_assert_eq!(person_of.get(&index), Some(&sighting.is));
        }
    }

    #[test]
    fn confirmed_people_keep_every_face_that_nothing_rules_out(mut sightings in album()) {
        sightings.iter_mut().for_each(|it| it.confirmed = true);
        let groups = regroup(&sightings, &births(), THRESHOLDS);
        for (index, sighting) in sightings.iter().enumerate() {
            let unborn = sighting.current == Some(BEN) && sighting.taken.is_some_and(|day| day < spring(2020));
            if sighting.current.is_some() && sighting.is.is_none() && sighting.is_not.is_empty() && !unborn {
                prop_assert!(groups.iter().any(|group| group.id == sighting.current && group.members.contains(&index)));
            }
        }
    }

    #[test]
    fn a_second_regrouping_keeps_every_id(mut sightings in album()) {
        let mut groups = regroup(&sightings, &births(), THRESHOLDS);
        sightings.iter_mut().for_each(|it| it.current = None);
        for group in &mut groups {
            let id = *group.id.get_or_insert_with(PersonId::random);
            group.members.iter().for_each(|&index| sightings[index].current = Some(id));
        }
        prop_assert_eq!(regroup(&sightings, &births(), THRESHOLDS), groups);
    }
}

#[test]
fn the_search_finds_most_close_pairs_among_more_than_a_leaf_holds() {
    const PAIRS: usize = 700;
    let value = |seed: (usize, usize)| if hash(seed).is_multiple_of(2) { 0.25 } else { -0.25 };
    let vectors: Vec<Vec<f32>> =
        (0..PAIRS).map(|pair| (0..16).map(|axis| value((pair, axis))).collect()).collect();
    let partners: Vec<Vec<f32>> = vectors.iter().map(|it| [&[-it[0]], &it[1..]].concat()).collect();
    let targets: Vec<_> =
        vectors.iter().enumerate().map(|(owner, vector)| Target { owner, vector, weight: 1.0 }).collect();
    let queries: Vec<&[f32]> = partners.iter().map(Vec::as_slice).collect();
    let hits = similar(&queries, &targets, 0.8, 0);
    let found =
        hits.iter().enumerate().filter(|(pair, hits)| hits.iter().any(|hit| hit.owner == *pair)).count();
    assert!(found > PAIRS * 95 / 100, "{found}");
}
