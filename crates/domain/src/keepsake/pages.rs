//! Which of a book's photos share a page.

use super::{BOOK_PHOTOS, Candidate};

const PAGES: usize = BOOK_PHOTOS - 1;
/// Of a page with one, two, three and four photos. These give a mix of all.
const SIZE_COSTS: [f32; 4] = [0.0, 0.1, 0.3, 0.6];
/// A small photo alone is a stamp on a blank page.
const STAMP_COST: f32 = 3.0;
/// The best photos get pages of their own.
const SHRINKING_COST: f32 = 0.25;
/// For each hour between a page's first photo and its last, up to a day.
const HOUR_COST: f32 = 0.02;

/// How many photos each page takes, of those after the cover, which are in the order of time and each with its merit.
/// Photos share a page only if they are of one day, or small. `None` if they then do not fit.
pub(super) fn sizes(photos: &[(&Candidate, f32)]) -> Option<Vec<usize>> {
    // By how many photos the pages so far hold.
    let mut best = vec![None; photos.len() + 1];
    best[0] = Some((0.0, Vec::new()));
    for _ in 0..PAGES.min(photos.len()) {
        let with_one_more = |end: usize| {
            let ways = (1..=SIZE_COSTS.len().min(end)).filter_map(|size| {
                let (before, sizes): &(f32, Vec<usize>) = best[end - size].as_ref()?;
                Some((before + cost(&photos[end - size..end])?, sizes, size))
            });
            ways.min_by(|a, b| a.0.total_cmp(&b.0))
                .map(|(cost, sizes, size)| (cost, [sizes, &[size][..]].concat()))
        };
        best = (0..=photos.len()).map(with_one_more).collect();
    }
    best.pop()?.map(|(_, sizes)| sizes)
}

fn cost(page: &[(&Candidate, f32)]) -> Option<f32> {
    let (first, last) = (page[0].0, page[page.len() - 1].0);
    if page.len() == 1 {
        return Some(if first.is_small() { STAMP_COST } else { 0.0 });
    }
    let may_share = first.taken.date() == last.taken.date() || page.iter().all(|(photo, _)| photo.is_small());
    let shrunk: f32 = page.iter().filter(|(photo, _)| !photo.is_small()).map(|(_, merit)| merit).sum();
    let hours = (last.taken.duration_since(first.taken).as_secs_f32() / 3600.0).min(24.0);
    may_share.then_some(SIZE_COSTS[page.len() - 1] + SHRINKING_COST * shrunk + HOUR_COST * hours)
}
