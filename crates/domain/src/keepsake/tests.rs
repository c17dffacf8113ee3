use std::collections::BTreeSet;

use jiff::SignedDuration;
use jiff::civil::date;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use sha2::{Digest, Sha256};
use uuid::Uuid;

use super::*;
use crate::capture::Source;
use crate::findings::centred;
use crate::ids::{BurstId, PersonId};
use crate::media_info::Origin;
use crate::search::Signature;

mod books;

type Change = fn(&mut Candidate);

const HANA: PersonId = PersonId(Uuid::from_u128(1));
const TARO: PersonId = PersonId(Uuid::from_u128(2));

fn id(number: usize) -> MediumId {
    MediumId(Uuid::from_u128(number as u128))
}

/// Those of different numbers are unalike.
fn look(number: usize) -> Signature {
    let bits =
        Sha256::digest(number.to_le_bytes()).iter().map(|byte| format!("{byte:08b}")).collect::<String>();
    bits.into()
}

/// Taken so many hours into April 2024.
fn photo(number: usize, hour: usize) -> Candidate {
    Candidate {
        decided: Default::default(),
        is_of_a_new_place: false,
        is_wanted: true,
        id: id(number),
        kind: Kind::Photo,
        size: Size { width: 4000, height: 3000 },
        origin: Origin::Camera,
        damaged: false,
        names: vec![format!("IMG_{number}.jpg")],
        taken: date(2024, 4, 1).at(0, 0, 0, 0) + SignedDuration::from_hours(hour as i64),
        dated_by: Source::Exif,
        quality: 0.45,
        framing: None,
        smiling: false,
        favorite: false,
        hidden: false,
        missing: false,
        scene_version: "first".into(),
        layout: Vec::new(),
        burst: None,
        best: false,
        signature: look(number),
        duplicates: Duplicates { same_picture: 0.88, rescaled: 0.67, same_scene: 0.67 },
        scenes: Vec::new(),
        people: Vec::new(),
    }
}

fn pool(candidates: impl IntoIterator<Item = Candidate>) -> Pool {
    let children = BTreeSet::from([HANA, TARO]);
    Pool {
        candidates: Vec::from_iter(candidates),
        family: Family { named: children.clone(), children, birth_dates: Vec::new() },
    }
}

/// One a day at noon.
fn daily(days: usize) -> impl Iterator<Item = Candidate> {
    (0..days).map(|day| photo(day, day * 24 + 12))
}

fn april(kind: KeepsakeKind, pool: &Pool) -> Result<Keepsake, Refusal> {
    let mut keepsake =
        Keepsake::new(Uuid::nil().into(), Uuid::nil().into(), kind, "2024-04".parse().unwrap());
    keepsake.choose(pool).map(|()| keepsake)
}

fn ids(items: &[Item]) -> Vec<MediumId> {
    items.iter().map(|item| item.medium_id).collect()
}

#[test]
fn too_few_is_refused_with_the_number_that_counts() {
    let left_out: [Change; 14] = [
        |it| (it.favorite, it.decided.kept_out) = (true, vec!["safety:bath".into()]),
        |it| it.decided.unchecked = vec!["safety:bath".into()],
        |it| it.damaged = true,
        |it| it.hidden = true,
        |it| it.origin = Origin::Screen,
        |it| it.origin = Origin::Mekiki,
        |it| it.dated_by = Source::Upload,
        |it| it.names.push("Screen Shot 2024-04-10 at 12.00.00.png".into()),
        |it| it.names = vec!["スクリーンショット 2024-04-10.png".into()],
        |it| it.names = vec!["Capture d’e\u{301}cran.png".into()],
        |it| it.scenes = vec!["receipt".into()],
        |it| it.scenes = vec!["baby".into(), "bath".into()],
        |it| it.signature = look(0),
        |it| it.taken = date(2024, 5, 1).at(0, 0, 0, 0),
    ];
    assert_eq!(april(KeepsakeKind::Movie, &pool(daily(10))).unwrap().items.len(), 10);
    for spoil in left_out {
        let mut pool = pool(daily(10));
        spoil(&mut pool.candidates[9]);
        let refusal = april(KeepsakeKind::Movie, &pool).unwrap_err().to_string();
        assert!(refusal.starts_with("a movie needs 10 photos or videos, and 2024-04 has 9 "), "{refusal}");
    }
    let video = Candidate { kind: Kind::Video, ..photo(99, 0) };
    let refusal = april(KeepsakeKind::Photobook, &pool(daily(22).chain([video]))).unwrap_err();
    assert!(matches!(refusal, Refusal::TooFew { least: 23, found: 22, .. }));
}

#[test]
fn each_virtue_wins_its_day_and_is_named() {
    let virtues: [(Change, Reason); 5] = [
        (|it| it.quality = 0.7, Reason::Quality),
        (|it| it.smiling = true, Reason::Smile),
        (|it| (it.favorite, it.quality) = (true, 0.01), Reason::Favorite),
        (|it| it.people = vec![Some(HANA)], Reason::NamedPerson),
        (|it| it.kind = Kind::Video, Reason::Video),
    ];
    for (improve, reason) in virtues {
        let mut rival = photo(99, 5 * 24 + 3);
        improve(&mut rival);
        let items = april(KeepsakeKind::Movie, &pool(daily(30).chain([rival]))).unwrap().items;
        assert_eq!((items.len(), items[5].medium_id, items[5].reasons.last()), (30, id(99), Some(&reason)));
    }
}

#[test]
fn an_item_that_gets_a_label_of_keep_out_is_replaced_unless_the_user_picked_it() {
    let mut pool = pool(daily(30).chain([photo(99, 0)]));
    pool.candidates[7].decided.rating = Some("own".into());
    let mut movie = april(KeepsakeKind::Movie, &pool).unwrap();
    assert_eq!(serde_json::json!(movie.items[7].reasons.last()), "rated_by:own");
    movie.items[4].reasons = vec![Reason::User];
    for labelled in [4, 5] {
        pool.candidates[labelled].decided.kept_out = vec!["safety:bath".into()];
    }
    let cast = ids(&movie.cast(&pool, &[]).unwrap());
    assert_eq!((cast.len(), cast.contains(&id(4)), cast.contains(&id(5))), (30, true, false));
}

#[test]
fn a_dark_or_tiny_picture_does_not_get_in_by_being_alone_on_its_day() {
    let spoilings: [Change; 2] = [|it| it.quality = 0.05, |it| it.size = Size { width: 320, height: 240 }];
    for spoil in spoilings {
        let mut pool = pool(daily(30));
        spoil(&mut pool.candidates[5]);
        assert_eq!(april(KeepsakeKind::Movie, &pool).unwrap().items.len(), 30);
        pool.candidates.push(photo(99, 0));
        assert!(!ids(&april(KeepsakeKind::Movie, &pool).unwrap().items).contains(&id(5)));
    }
}

#[test]
fn a_burst_gives_its_best_shot_and_the_next_if_that_is_unreadable() {
    let shot = |number, best, quality| Candidate {
        burst: Some(BurstId(Uuid::nil())),
        best,
        quality,
        ..photo(number, 0)
    };
    let pool = pool(daily(10).chain([shot(20, false, 0.9), shot(21, true, 0.3), shot(22, false, 0.4)]));
    let movie = april(KeepsakeKind::Movie, &pool).unwrap();
    assert_eq!((movie.items.len(), movie.items[0].medium_id), (11, id(21)));
    assert_eq!(movie.cast(&pool, &[id(21)]).unwrap()[0].medium_id, id(20));
    assert!(matches!(movie.cast(&pool, &[id(0), id(1)]), Err(Refusal::TooFew { found: 9, .. })));
}

#[test]
fn hiding_bars_a_pictures_copies_but_not_the_rest_of_its_burst() {
    let shot = |number, width| Candidate {
        burst: Some(BurstId(Uuid::nil())),
        signature: look(20),
        size: Size { width, height: 3000 },
        ..photo(number, 0)
    };
    for (width, items) in [(3000, 10), (4000, 11)] {
        let pool = pool(daily(10).chain([Candidate { hidden: true, ..shot(20, 4000) }, shot(21, width)]));
        assert_eq!(april(KeepsakeKind::Movie, &pool).unwrap().items.len(), items);
    }
}

#[test]
fn a_hidden_copy_of_any_date_bars_an_item_that_was_already_chosen() {
    let mut movie = april(KeepsakeKind::Movie, &pool(daily(12))).unwrap();
    let copy = Candidate { id: id(99), hidden: true, ..photo(3, 24 * 200) };
    let pool = pool(daily(12).chain([copy]));
    assert!(ids(&movie.items).contains(&id(3)) && !ids(&movie.cast(&pool, &[]).unwrap()).contains(&id(3)));
    movie.forget(id(3));
    assert_eq!(movie.swap(&pool, id(4), Some(id(3))), Err(Refusal::UnfitReplacement));
}

#[test]
fn a_mirrored_copy_is_the_same_picture_also_when_it_is_hidden() {
    let laid_out = |number: usize, cell: fn(usize) -> usize| Candidate {
        layout: centred(&Vec::from_iter((0..36).map(|index| (cell(index) * cell(index) % 11) as f32))),
        ..photo(number, number * 24)
    };
    let (original, mirrored) =
        (laid_out(20, |index| index), laid_out(21, |index| index / 6 * 6 + 5 - index % 6));
    let upside_down = laid_out(22, |index| 35 - index);
    let chosen = |more: [&Candidate; 2]| {
        april(KeepsakeKind::Movie, &pool(daily(10).chain(more.map(Clone::clone)))).unwrap().items.len() - 10
    };
    assert_eq!([chosen([&original, &mirrored]), chosen([&original, &upside_down])], [1, 2]);
    assert_eq!(chosen([&original, &Candidate { hidden: true, ..mirrored }]), 0);
}

#[test]
fn a_book_takes_headless_people_only_when_nothing_else_is_left() {
    let headless = Candidate { framing: Some(0.0), quality: 0.9, ..photo(99, 29 * 24) };
    let has_it = |others: usize, candidate: Candidate| {
        ids(&april(KeepsakeKind::Photobook, &pool(daily(others).chain([candidate]))).unwrap().items)
            .contains(&id(99))
    };
    assert_eq!([23, 22].map(|others| has_it(others, headless.clone())), [false, true]);
    assert!(has_it(23, Candidate { people: vec![Some(HANA)], ..headless }), "a child beside a parent's legs");
}

#[test]
fn a_movie_that_was_shortened_below_ten_can_be_chosen_again() {
    let pool = pool(daily(10));
    let mut movie = april(KeepsakeKind::Movie, &pool).unwrap();
    movie.drop_item(&pool, id(0)).unwrap();
    movie.choose(&pool).unwrap();
    assert_eq!(movie.items.len(), 9);
}

#[test]
fn a_render_waits_for_a_folder_if_nobody_waits_for_it_or_the_user_picked_the_item() {
    let mut movie = Keepsake { revision: 1, ..april(KeepsakeKind::Movie, &pool(daily(10))).unwrap() };
    movie.items[0].reasons = vec![Reason::User];
    assert_eq!([0, 1].map(|number| movie.waits_for(id(number))), [true, false]);
    let scheduled = |failures| Keepsake { automatic: true, failures, ..movie.clone() }.waits_for(id(1));
    assert_eq!([0, 3, 4].map(scheduled), [true, true, false]);
}

#[test]
fn an_edit_changes_one_item_and_outlives_a_new_choice() {
    let spares = [(40, 3), (41, 4), (42, 5)]
        .map(|(number, day)| Candidate { quality: 0.2, ..photo(number, day * 24) });
    let twin_of_dropped = Candidate { signature: look(3), quality: 0.4, ..photo(43, 3 * 24 + 1) };
    let pool = pool(daily(30).chain(spares).chain([twin_of_dropped]));
    let mut movie = april(KeepsakeKind::Movie, &pool).unwrap();
    let mut expected = ids(&movie.items);

    movie.swap(&pool, id(3), None).unwrap();
    movie.swap(&pool, id(4), Some(id(41))).unwrap();
    movie.drop_item(&pool, id(29)).unwrap();
    expected.splice(3..5, [id(40), id(41)]);
    expected.pop();
    assert_eq!(ids(&movie.cast(&pool, &[]).unwrap()), expected);
    assert_eq!(movie.swap(&pool, id(3), None), Err(Refusal::NotAnItem));
    assert_eq!(movie.swap(&pool, id(5), Some(id(6))), Err(Refusal::UnfitReplacement));

    movie.choose(&pool).unwrap();
    assert_eq!(movie.items[4], Item::new(id(41), vec![Reason::User]));
    assert!([3, 4, 29, 43].iter().all(|&number| !ids(&movie.items).contains(&id(number))));
}

#[test]
fn a_book_keeps_its_pages_and_has_its_best_photo_as_cover() {
    let mut pool = pool(daily(24));
    pool.candidates[7].favorite = true;
    let mut book = april(KeepsakeKind::Photobook, &pool).unwrap();
    assert_eq!(book.items[0].medium_id, id(7));
    assert!(ids(&book.items)[1..].is_sorted());
    book.drop_item(&pool, id(7)).unwrap();
    assert_eq!(book.items.len(), 23);
    assert_eq!(book.drop_item(&pool, book.items[5].medium_id), Err(Refusal::NoReplacement));
}

#[test]
fn a_books_cover_is_the_one_that_the_user_put_there() {
    let mut pool = pool(daily(26));
    pool.candidates[7].favorite = true;
    let mut book = april(KeepsakeKind::Photobook, &pool).unwrap();
    let spares = Vec::from_iter((0..26).map(id).filter(|&medium| !book.has(medium)));
    pool.candidates.iter_mut().find(|it| it.id == spares[1]).unwrap().favorite = true;
    let cover = |book: &Keepsake| book.cast(&pool, &[]).unwrap()[0].medium_id;

    book.swap(&pool, id(7), Some(spares[0])).unwrap();
    assert_eq!(cover(&book), spares[0]);
    book.swap(&pool, book.items[5].medium_id, Some(spares[1])).unwrap();
    assert_eq!(cover(&book), spares[0], "a better page does not take the cover");
    let page = book.items[9].medium_id;
    book.swap(&pool, spares[0], Some(page)).unwrap();
    assert!(cover(&book) == page && book.has(spares[0]) && ids(&book.items)[1..].is_sorted());
}

#[test]
fn a_removal_can_be_undone_and_a_medium_of_any_date_added() {
    let pool = pool(daily(25).chain([photo(99, 24 * 60)]));
    for kind in [KeepsakeKind::Movie, KeepsakeKind::Photobook] {
        let mut keepsake = april(kind, &pool).unwrap();
        let before = ids(&keepsake.items);
        keepsake.drop_item(&pool, before[0]).unwrap();
        let stand_in = ids(&keepsake.items).into_iter().find(|medium| !before.contains(medium));
        keepsake.add(&pool, before[0], stand_in).unwrap();
        assert_eq!((ids(&keepsake.cast(&pool, &[]).unwrap()), keepsake.dropped.len()), (before.clone(), 0));

        keepsake.add(&pool, id(99), None).unwrap();
        assert_eq!(keepsake.items.len(), if kind == KeepsakeKind::Movie { 26 } else { 23 });
        assert_eq!(keepsake.add(&pool, id(99), None), Err(Refusal::UnfitReplacement));
        keepsake.choose(&pool).unwrap();
        assert_eq!(keepsake.items.last().unwrap().medium_id, id(99));
    }
}

#[test]
fn too_few_says_what_keeps_each_medium_out() {
    let others = [
        Candidate { hidden: true, ..photo(50, 1) },
        Candidate { kind: Kind::Video, ..photo(51, 2) },
        Candidate { kind: Kind::Video, ..photo(52, 3) },
        Candidate { signature: look(0), ..photo(53, 4) },
    ];
    let mut message = april(KeepsakeKind::Photobook, &pool(daily(20).chain(others))).unwrap_err().to_string();
    let counted = "a photobook needs 23 photos, and 2024-04 has 20 that can be used";
    assert_eq!(message, format!("{counted} (left out: 1 hidden; 1 too like another; 2 videos)"));
    LeftOut::remove_from(&mut message);
    assert_eq!(message, counted);
}

#[test]
fn a_shortened_movie_that_lost_every_item_is_filled_again() {
    let mut movie = april(KeepsakeKind::Movie, &pool(daily(10))).unwrap();
    movie.drop_item(&pool(daily(10)), id(0)).unwrap();
    (1..10).for_each(|number| movie.forget(id(number)));
    assert_eq!(movie.cast(&pool(daily(30).skip(10)), &[]).unwrap().len(), 9);
}

#[test]
fn a_day_that_stands_out_gets_an_item_although_its_neighbours_are_better() {
    let occasions: [fn(&mut Pool); 4] = [
        |pool| {
            (pool.candidates[24].scenes, pool.candidates[24].size) =
                (vec!["christmas".into()], Size { width: 640, height: 480 })
        },
        |pool| pool.candidates[24].is_of_a_new_place = true,
        |pool| pool.family.birth_dates = vec![date(2021, 4, 25)],
        |pool| {
            pool.candidates
                .extend((50..56).map(|number| Candidate { quality: 0.15, ..photo(number, 24 * 24 + 12) }))
        },
    ];
    let on_the_25th = |pool: &Pool| {
        let items = april(KeepsakeKind::Photobook, pool).unwrap().items;
        items.into_iter().find(|item| item.medium_id == id(24)).map(|item| item.reasons[0].clone())
    };
    let mut usual = pool(daily(30));
    usual.candidates[24].quality = 0.2;
    assert_eq!(on_the_25th(&usual), None);
    for occasion in occasions {
        let mut pool = usual.clone();
        occasion(&mut pool);
        assert_eq!(on_the_25th(&pool), Some(Reason::SpecialDay));
    }
}

#[test]
fn strangers_alone_come_last_where_the_album_has_names() {
    let mut pool = pool(daily(30).chain([Candidate { quality: 0.2, ..photo(99, 0) }]));
    (pool.candidates[5].people, pool.candidates[5].quality) = (vec![None], 0.9);
    let has_them = |pool: &Pool| april(KeepsakeKind::Movie, pool).unwrap().has(id(5));
    assert!(!has_them(&pool) && has_them(&Pool { family: Family::default(), ..pool }));
}

#[test]
fn what_was_hidden_and_shown_again_returns_and_taking_one_out_shortens_the_movie() {
    let all = pool(daily(30));
    let mut movie = april(KeepsakeKind::Movie, &all).unwrap();
    (0..8).for_each(|number| movie.put_aside(id(number)));
    let mut shortened = movie.clone();
    shortened.drop_item(&all, id(20)).unwrap();
    assert_eq!(shortened.cast(&all, &[]).unwrap().len(), 21);
    movie.take_back(|_| true);
    movie.drop_item(&all, id(20)).unwrap();
    assert_eq!((movie.cast(&all, &[]).unwrap().len(), movie.set_aside.len()), (29, 0));

    let mut book = april(KeepsakeKind::Photobook, &all).unwrap();
    let own = (0..30).map(id).find(|&medium| !book.has(medium)).unwrap();
    book.swap(&all, book.items[0].medium_id, Some(own)).unwrap();
    book.put_aside(own);
    book.items = book.cast(&all, &[own]).unwrap();
    book.take_back(|_| true);
    let items = book.cast(&all, &[]).unwrap();
    assert_eq!((items.len(), items[0].medium_id, items[0].is_users_own()), (23, own, true));
}

#[test]
fn a_day_or_years_make_a_movie_of_what_the_search_finds() {
    let hourly = (0..24).map(|hour| Candidate { is_wanted: hour % 2 == 0, ..photo(hour, hour) });
    let yearly = (100..400).map(|number| photo(number, number * 24 * 3));
    let pool = pool(hourly.chain(yearly));
    let count = |period: &str| {
        let movie = Keepsake::new(
            Uuid::nil().into(),
            Uuid::nil().into(),
            KeepsakeKind::Movie,
            period.parse().unwrap(),
        );
        movie.would_choose(&pool).len()
    };
    assert_eq!(["2024-04-01", "2024..2027"].map(count), [12, 120]);
}

#[test]
fn children_are_known_by_birth_date_and_else_by_name() {
    let children = |people: &[_]| Vec::from_iter(Family::on(date(2024, 4, 1), people).children);
    assert_eq!(children(&[(HANA, false, Some(date(2024, 4, 20))), (TARO, true, None)]), [HANA]);
    assert_eq!(children(&[(HANA, true, Some(date(1990, 1, 1))), (TARO, true, None)]), [TARO]);
}

/// Hana is in most photos, and Taro in few and only early in the month.
fn months() -> impl Strategy<Value = Vec<Candidate>> {
    vec((0..720usize, 0.1..1f32, 0..10u8, any::<bool>()), 10..120).prop_map(|specs| {
        let candidate =
            |(number, (hour, quality, who, smiling)): (usize, (usize, f32, u8, bool))| Candidate {
                // Coarse, so that there are ties to break.
                quality: (quality * 4.0).ceil() / 4.0,
                smiling,
                people: match who {
                    0..5 => vec![Some(HANA)],
                    5..8 if hour < 100 => vec![Some(TARO)],
                    _ => Vec::new(),
                },
                ..photo(number, hour)
            };
        specs.into_iter().enumerate().map(candidate).collect()
    })
}

fn chosen(candidates: &[Candidate], family: Family) -> Vec<Candidate> {
    let (kind, period) = (KeepsakeKind::Movie, "2024-04".parse().unwrap());
    let wanted = Wanted { kind, period, cover: None, count: 30, kept: &[], dropped: &[], unreadable: &[] };
    let items = choosing::choose(&Pool { candidates: candidates.to_vec(), family }, &wanted);
    assert!(items.iter().all(|item| !item.reasons.is_empty()));
    items.iter().map(|item| candidates.iter().find(|it| it.id == item.medium_id).unwrap().clone()).collect()
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::with_cases(64) })]

    #[test]
    fn the_same_media_in_any_order_give_the_same_choice(
        (month, shuffled) in months().prop_flat_map(|month| (Just(month.clone()), Just(month).prop_shuffle()))
    ) {
        let movie = april(KeepsakeKind::Movie, &pool(month.clone())).unwrap();
        prop_assert_eq!(movie.items.len(), month.len().min(30));
        prop_assert_eq!(movie, april(KeepsakeKind::Movie, &pool(shuffled)).unwrap());
    }

    #[test]
    fn no_day_gets_two_more_than_one_that_had_more_to_give(month in months()) {
        let items = chosen(&month, Family::default());
        prop_assert!(items.is_sorted_by_key(|item| item.taken));
        let on = |media: &[Candidate], day| media.iter().filter(|it| it.taken.day() == day).count();
        let fullest = (1..=30).map(|day| on(&items, day)).max().unwrap();
        for day in 1..=30 {
            prop_assert!(on(&items, day) >= on(&month, day).min(fullest - 1));
        }
    }

    #[test]
    fn each_child_gets_their_share_as_far_as_there_are_pictures(month in months()) {
        let items = chosen(&month, pool([]).family);
        for child in [HANA, TARO] {
            let showing = |media: &[Candidate]| media.iter().filter(|it| it.shows(child)).count();
            prop_assert!(showing(&items) >= showing(&month).min(7));
        }
    }

    #[test]
    fn nothing_is_shown_twice(mut month in months(), kinships in vec((0..40usize, 0..30u128), 120)) {
        for (candidate, (picture, burst)) in month.iter_mut().zip(kinships) {
            candidate.signature = look(picture);
            candidate.burst = (burst < 10).then(|| BurstId(Uuid::from_u128(burst)));
        }
        let items = chosen(&month, pool([]).family);
        for (index, one) in items.iter().enumerate() {
            for other in &items[..index] {
                prop_assert!(one.signature != other.signature && (one.burst.is_none() || one.burst != other.burst));
            }
        }
    }
}
