//! Pages of several photos.

use super::*;

fn pages_of<'a>(items: &[Item], pool: &'a Pool) -> Vec<Vec<&'a Candidate>> {
    let photo = |item: &Item| pool.candidates.iter().find(|it| it.id == item.medium_id).unwrap();
    items.chunk_by(|a, b| a.page == b.page).map(|page| page.iter().map(photo).collect()).collect()
}

#[test]
fn small_photos_share_pages_unless_there_are_only_23() {
    let small_from = |first: usize, count: usize| {
        let mut pool = pool(daily(count));
        pool.candidates[first..].iter_mut().for_each(|it| it.size = Size { width: 1024, height: 768 });
        let items = april(KeepsakeKind::Photobook, &pool).unwrap().items;
        let stamps =
            pages_of(&items, &pool).iter().filter(|page| page.len() == 1 && page[0].is_small()).count();
        (items.iter().filter(|item| item.small).count(), stamps)
    };
    assert_eq!([small_from(16, 30), small_from(14, 23)], [(14, 0), (9, 9)]);
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::with_cases(32) })]

    #[test]
    fn a_book_has_23_pages_of_up_to_four_photos_of_one_day_also_after_an_edit(month in months(), edited in 0..23usize) {
        prop_assume!(month.len() > 23);
        let pool = pool(month.iter().cloned().chain([photo(999, 24 * 90)]));
        let mut book = april(KeepsakeKind::Photobook, &pool).unwrap();
        prop_assert!(month.len() < 60 || book.items.len() > 30);
        prop_assert_eq!(&book.cast(&pool, &[]).unwrap(), &book.items);
        let before = book.items.clone();
        book.swap(&pool, book.items[edited].medium_id, Some(id(999))).unwrap();
        prop_assert!(book.has(id(999)));
        for items in [before, book.cast(&pool, &[]).unwrap()] {
            let pages = pages_of(&items, &pool);
            prop_assert_eq!((pages.len(), pages[0].len()), (23, 1));
            prop_assert!(pages.iter().all(|page| page.len() <= 4 && page.iter().all(|it| it.taken.date() == page[0].taken.date())));
        }
    }
}
