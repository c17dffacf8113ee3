use mekiki_domain::geometry::Rect;
use mekiki_media::render::layout::*;
use proptest::prelude::*;

use crate::rendering::*;

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn no_head_is_trimmed_bound_in_or_covered(
        (picture, faces) in pictures(),
        caption in [0.0..=CAPTION[0], 0.0..=CAPTION[1]],
        place in 0..23usize,
    ) {
        let layout = Layout::new(picture, &faces, caption, place);
        let is_left_hand = place > 0 && place % 2 == 0;
        let [left, right] = if is_left_hand { [TRIM_MARGIN, GUTTER_MARGIN] } else { [GUTTER_MARGIN, TRIM_MARGIN] };
        let safe = Rect::spanning([left, TRIM_MARGIN], [PAGE - right, PAGE - TRIM_MARGIN]);
        for head in faces.iter().map(|&face| head(face, picture)).filter(|head| head.area() > 0.0) {
            let printed = seen_at(head, layout.crop, layout.photo);
            prop_assert!(holds(layout.crop, head, 1.0) && holds(safe, printed, 0.05), "{layout:?}");
            prop_assert_eq!(printed.overlap(layout.text), 0.0);
        }
        prop_assert!(holds(safe, layout.text, 0.01));
        prop_assert!(layout.style == Style::FullBleed || layout.text.overlap(layout.photo) == 0.0);
    }

    #[test]
    fn a_photo_has_200_dpi_and_either_bleeds_or_keeps_clear_of_the_trim(
        (picture, faces) in pictures(),
        place in 0..23usize,
    ) {
        let Layout { crop, photo, .. } = Layout::new(picture, &faces, [40.0, 10.0], place);
        let least = if photo.0[0] < 0.0 { 299.99 } else { 199.99 };
        prop_assert!(holds(whole(picture), crop, 0.01) && crop.area() >= picture.area() * 0.66);
        let [across, down] = [2, 3].map(|side| crop.0[side] / photo.0[side] * 25.4);
        prop_assert!(across >= least && (across / down - 1.0).abs() < 1e-3, "{across} × {down} dpi");
        for edge in photo.corners().as_flattened() {
            let inset = edge.min(PAGE - edge);
            prop_assert!((inset + BLEED).abs() < 0.01 || inset >= TRIM_MARGIN, "{photo:?}");
        }
    }

    #[test]
    fn photos_that_share_a_page_are_whole_sharp_apart_and_safe(
        photos in proptest::collection::vec(pictures(), 2..=4),
        caption in [0.0..=CAPTION[0], 0.0..=CAPTION[1]],
    ) {
        let sizes = Vec::from_iter(photos.iter().map(|(size, _)| *size));
        let layouts = Vec::from_iter((0..sizes.len()).map(|index| Layout::shared(&sizes, index, sizes[index], caption)));
        let safe = Rect::spanning([GUTTER_MARGIN, TRIM_MARGIN], [PAGE - GUTTER_MARGIN, PAGE - TRIM_MARGIN]);
        for (index, Layout { crop, photo, text, .. }) in layouts.iter().enumerate() {
            prop_assert!(*crop == whole(sizes[index]) && holds(safe, *photo, 0.1), "{photo:?}");
            prop_assert!(crop.0[2] / photo.0[2] * 25.4 >= 199.9);
            prop_assert!(layouts[..index].iter().map(|other| other.photo).chain([*text]).all(|other| other.overlap(*photo) == 0.0));
        }
    }
}

#[test]
fn the_layout_suits_the_photo_and_the_page() {
    let at_the_left = Rect([130.0, 900.0, 120.0, 140.0]);
    for (picture, faces, place, style) in [
        (size(4032, 3024), vec![], 0, Style::Cover),
        (size(4032, 3024), vec![], 1, Style::FullBleed),
        (size(3024, 4032), vec![], 4, Style::FullBleed),
        (size(4032, 3024), vec![], 2, Style::Framed),
        (size(3000, 3000), vec![], 2, Style::FullBleed),
        (size(1600, 1200), vec![], 1, Style::Framed),
        (size(12000, 3000), vec![], 1, Style::Panorama),
        (size(4032, 2268), vec![], 2, Style::Panorama),
        // The same face is near the spine of a right-hand page, and near the outer edge of a left-hand one.
        (size(2500, 2500), vec![at_the_left], 1, Style::Framed),
        (size(2500, 2500), vec![at_the_left], 2, Style::FullBleed),
    ] {
        assert_eq!(Layout::new(picture, &faces, [40.0, 10.0], place).style, style, "{picture:?} on {place}");
    }
}
